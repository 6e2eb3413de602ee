"""What the agent knows of Hydra, MPICH's launcher.

With `-launcher manual`, mpiexec prints one proxy command for each host and waits for the proxies
to call it by IP address. Each proxy starts a `seat` in place of each rank.
"""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ebbtide.protocol import wire
from ebbtide.protocol.agents import Launch, Member

_PYTHON, _SEAT, _SEAT_SOCKET = "EBBTIDE_SEAT_PYTHON", "EBBTIDE_SEAT", "EBBTIDE_SEAT_SOCKET"
_LAUNCH_LINE = re.compile(r"HYDRA_LAUNCH: (.*?) (--.*)")
_WORLD_NAME = re.compile(r"--pmi-kvsname (\S+)")


def find_mpiexec(chosen: str | None) -> str | None:
    beside_python = shutil.which("mpiexec", path=Path(sys.executable).parent)
    found = shutil.which(chosen) if chosen else beside_python or shutil.which("mpiexec")
    return found and os.path.abspath(found)


def mpiexec_command(mpiexec: str, members: Sequence[Member]) -> list[str]:
    hosts = ",".join(f"worker{index}:{member.ranks}" for index, member in enumerate(members))
    return [
        mpiexec,
        "-verbose",  # for the world's name, which it tells no other way
        *("-launcher", "manual", "-localhost", wire.split_address(members[0].address)[0]),
        *("-genvnone", "-wdir", "/", "-hosts", hosts, "-n", str(sum(member.ranks for member in members))),
        # Each worker fills in its own paths: pools can have different images.
        *("/bin/sh", "-c", f'exec "${_PYTHON}" -I -S "${_SEAT}" "${_SEAT_SOCKET}"'),
    ]


def seat_environment(seat_socket: Path) -> dict[str, str]:
    seat = Path(__file__).with_name("seat.py")
    return {_PYTHON: sys.executable, _SEAT: str(seat), _SEAT_SOCKET: str(seat_socket)}


def variables_for_rank(seat: dict[str, str]) -> dict[str, str]:
    """A seat's environment, less what only starting the seat put there."""
    incidental = {_PYTHON, _SEAT, _SEAT_SOCKET, "PWD", "OLDPWD", "SHLVL", "_", "LC_CTYPE"}
    return {name: value for name, value in seat.items() if name not in incidental}


class LaunchReader:
    """Collects each member's `Launch` from the lines that mpiexec prints."""

    def __init__(self) -> None:
        self.launches: list[Launch] = []
        self._world_name = ""

    def read(self, line: str) -> None:
        if named := _WORLD_NAME.search(line):
            self._world_name = named[1]
        elif launch := _LAUNCH_LINE.match(line):
            options = [option for option in launch[2].split() if option != "--debug"]
            self.launches.append(Launch((launch[1], *options), self._world_name))


def proxy_command(mpiexec: str, launch: Launch) -> list[str]:
    """The first member's proxy may lie elsewhere than this worker's."""
    theirs, *options = launch.proxy_command
    ours = shutil.which(Path(theirs).name, path=Path(mpiexec).resolve().parent)
    return [ours or theirs, *options]


def shared_memory_pattern(launch: Launch) -> str:
    """The files that killed ranks leave. MPICH names them by the 32-bit FNV-1a hash of the world's name."""
    digest = 0x811C9DC5
    for byte in launch.world_name.encode():
        digest = (digest ^ byte) * 0x01000193 & 0xFFFFFFFF
    return f"/dev/shm/mpich_*_{digest:x}_*"
