"""Reads an agent's command line and environment, and works out the environment of its ranks."""

import os
import socket
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ebbtide.agent import hydra
from ebbtide.protocol import environment, worker


class SettingsError(Exception):
    pass


@dataclass(frozen=True)
class Settings:
    name: str
    secret: str = field(repr=False)
    command: Sequence[str]
    listener: socket.socket
    lifeline: int | None
    mpiexec: str
    rank_environment: Mapping[str, str] = field(repr=False)


def read_settings(arguments: Sequence[str], variables: Mapping[str, str]) -> Settings:
    if len(arguments) < 2 or arguments[0] != "--":
        raise SettingsError("usage: python -m ebbtide.agent -- COMMAND...")
    command, mpiexec = arguments[1:], find_mpiexec(variables)
    if directory := variables.get(worker.WORKING_DIR):
        modules = os.pathsep.join(filter(None, (variables.get("PYTHONPATH"), os.getcwd().rstrip("/"))))
        command = _move_to(Path(directory), command)
        variables = {**variables, "PWD": os.getcwd(), **({"PYTHONPATH": modules} if modules else {})}
    return Settings(
        name=_required(variables, worker.NAME),
        secret=_required(variables, worker.SECRET),
        command=command,
        listener=_listener(variables),
        lifeline=_number(variables, worker.LIFELINE_FD),
        mpiexec=mpiexec,
        rank_environment=_rank_environment(variables),
    )


def find_mpiexec(variables: Mapping[str, str]) -> str:
    chosen = variables.get(worker.MPIEXEC)
    if found := hydra.find_mpiexec(chosen):
        return found
    if chosen:
        raise SettingsError(f"{worker.MPIEXEC} names {chosen}, which is not a program")
    raise SettingsError(f"mpiexec was not found; install the mpich package, or set {worker.MPIEXEC}")


def search_path(variables: Mapping[str, str]) -> str:
    """Where a rank's command is looked for: on PATH, and then where Ebbtide is installed."""
    folders = [*os.get_exec_path(variables), str(Path(sys.executable).parent)]
    return os.pathsep.join(dict.fromkeys(folders))


def _move_to(directory: Path, command: Sequence[str]) -> list[str]:
    """Returns the command, in which `python heat.py` still finds the script that the image holds here."""

    def found_from_there(word: str) -> str:
        option, equals, path = word.partition("=") if word.startswith("-") else ("", "", word)
        is_only_here = os.path.isfile(path) and not os.path.exists(directory / path)
        return option + equals + os.path.abspath(path) if is_only_here else word

    moved = [found_from_there(word) for word in command]
    try:
        directory.mkdir(parents=True, exist_ok=True)
        os.chdir(directory)
    except OSError as error:
        raise SettingsError(f"cannot use the working directory {directory}: {error.strerror}") from None
    return moved


def _rank_environment(variables: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in variables.items() if name not in worker.VARIABLES}
    result = {
        "PYTHONUNBUFFERED": "1",  # a killed rank cannot flush
        **environment.ONE_BLAS_THREAD,
        **({} if variables.get(worker.MPIEXEC) else environment.fabric_defaults(variables)),
        **inherited,
        "PATH": search_path(variables),
    }
    if not result.get("PYTHONHASHSEED", "").isdigit():
        result["PYTHONHASHSEED"] = "0"  # the order of a set must be the same in every rank and epoch
    return result


def _listener(variables: Mapping[str, str]) -> socket.socket:
    if (descriptor := _number(variables, worker.LISTEN_FD)) is not None:
        return socket.socket(fileno=descriptor)
    host = _required(variables, worker.HOST)
    port = _number(variables, worker.PORT) or worker.DEFAULT_PORT
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def _required(variables: Mapping[str, str], name: str) -> str:
    if not variables.get(name):
        raise SettingsError(f"{name} is not set")
    return variables[name]


def _number(variables: Mapping[str, str], name: str) -> int | None:
    if name not in variables:
        return None
    if not variables[name].isdecimal() or int(variables[name]) > 65535:
        raise SettingsError(f"{name} must be a number up to 65535, not {variables[name]!r}")
    return int(variables[name])
