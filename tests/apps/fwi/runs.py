"""Runs of the whole inversion, and the log that programs/watched.py keeps of them."""

from pathlib import Path
from typing import NamedTuple

WATCHED = Path(__file__).parent / "programs" / "watched.py"


def small_inversion():
    return ["--shots=4", "--iterations=4", "--out=out"]


class Entry(NamedTuple):
    epoch: int
    library: str
    work: tuple[str, str]  # which model, and which shot


class Log:
    def __init__(self, folder):
        self._path = folder / "shots.log"

    def finished(self):
        return self._entries("finished")

    def held(self, epoch):
        return [entry for entry in self._entries("held") if entry.epoch == epoch]

    def _entries(self, what):
        lines = [line.split() for line in self._path.read_text().splitlines()] if self._path.exists() else []
        return [Entry(int(words[1]), words[2], tuple(words[3:])) for words in lines if words[0] == what]
