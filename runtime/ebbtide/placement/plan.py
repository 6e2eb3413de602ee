"""Owner computes: a task runs where the tile that it writes lives."""

from collections.abc import Sequence


class Plan:
    """The placement of one epoch. Nothing stored depends on it."""

    def __init__(self, devices_by_rank: Sequence[frozenset[str]]) -> None:
        self._devices_by_rank = devices_by_rank
        self._able: dict[frozenset[str], list[int]] = {}

    def home(self, tile: int, tiles: int) -> int:
        """Neighbouring tiles share a rank, and arrays of one grid line up tile for tile."""
        return tile * len(self._devices_by_rank) // tiles

    def runner(self, devices: frozenset[str], preferred: int | None, turn: int) -> int | None:
        """The rank for a task with bodies for `devices`, or None if no rank can run it.

        A task with no `preferred` rank is dealt out by its `turn`.
        """
        if devices not in self._able:
            self._able[devices] = [rank for rank, has in enumerate(self._devices_by_rank) if has & devices]
        able = self._able[devices]
        if not able:
            return None
        if preferred is None:
            return able[turn % len(able)]
        return preferred if self._devices_by_rank[preferred] & devices else able[preferred % len(able)]
