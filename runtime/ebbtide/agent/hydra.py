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
from ebbtide.protocol.agents import Member

_PYTHON, _SEAT, _SEAT_SOCKET = "EBBTIDE_SEAT_PYTHON", "EBBTIDE_SEAT", "EBBTIDE_SEAT_SOCKET"
_LAUNCH_LINE = re.compile(r"HYDRA_LAUNCH: (.*?) (--.*)")


def find_mpiexec(chosen: str | None) -> str | None:
    beside_python = shutil.which("mpiexec", path=Path(sys.executable).parent)
    found = shutil.which(chosen) if chosen else beside_python or shutil.which("mpiexec")
    return found and os.path.abspath(found)


def mpiexec_command(mpiexec: str, members: Sequence[Member]) -> list[str]:
    hosts = ",".join(f"worker{index}:{member.ranks}" for index, member in enumerate(members))
    return [
        mpiexec,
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


def proxy_commands(output: bytes) -> list[tuple[str, ...]]:
    """Those among some lines that mpiexec printed. They come in the order of members."""
    return [(proxy, *options.split()) for proxy, options in _LAUNCH_LINE.findall(os.fsdecode(output))]


def with_own_proxy(command: Sequence[str], mpiexec: str) -> list[str]:
    """The first member's proxy may lie elsewhere than this worker's."""
    theirs, *options = command
    ours = shutil.which(Path(theirs).name, path=Path(mpiexec).resolve().parent)
    return [ours or theirs, *options]
