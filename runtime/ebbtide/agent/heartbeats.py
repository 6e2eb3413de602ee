"""Watches the next workers in the ring of an epoch's members, since MPI says nothing of a dead peer.

It only suspects. The lifecycle rules, after a probe of its own.
"""

import asyncio
import time
from collections.abc import Callable, Sequence

from ebbtide.protocol import wire
from ebbtide.protocol.agents import Member, Probe, Request

_PERIOD_SECONDS = 0.5
_ANSWER_SECONDS = 1
_MISSES = 3  # a count and not a time, so that a pause of this agent blames nobody
_WATCHED = 2


class Heartbeats:
    def __init__(self, members: Sequence[Member], own: str, secret: str, tell: Callable[[], None]) -> None:
        index = [member.name for member in members].index(own)
        self._ring = [*members[index + 1 :], *members[:index]]
        self._secret, self._tell = secret, tell
        self._misses: dict[str, list[float]] = {}  # when the first unanswered beats were sent

    def suspects(self) -> dict[str, float]:
        now = time.monotonic()
        return {name: now - misses[0] for name, misses in self._misses.items() if len(misses) == _MISSES}

    async def run(self) -> None:
        while True:
            before = set(self.suspects())
            # Suspects do not count, so a row of dead workers is found to its end.
            trusted = [member for member in self._ring if member.name not in before][:_WATCHED]
            watched = trusted + [member for member in self._ring if member.name in before]
            self._misses = {member.name: self._misses.get(member.name, []) for member in watched}
            await asyncio.gather(asyncio.sleep(_PERIOD_SECONDS), *map(self._beat, watched))
            if set(self.suspects()) != before:
                self._tell()

    async def _beat(self, member: Member) -> None:
        sent_at = time.monotonic()
        try:
            await wire.ask(member.address, self._secret, Request(member.name, Probe()), _ANSWER_SECONDS)
        except wire.NoAnswer:
            self._misses[member.name] = [*self._misses[member.name], sent_at][:_MISSES]
        else:
            self._misses[member.name] = []
