"""The replay guard: a record of what the script does, cut into marks.

Marks are compared with the checkpoint's here, during replay, and between ranks in `agreement`.
"""

import math
from collections.abc import Callable
from itertools import zip_longest
from os.path import basename
from typing import Any

from ebbtide.checkpoint.format import FunctionPrint, Mark
from ebbtide.checkpoint.reader import Checkpoint
from ebbtide.errors import ReplayError
from ebbtide.protocol.environment import ACCEPT_CHANGED_CODE
from ebbtide.tasks.fingerprint import agree, fingerprint, hash_of

CALLS_PER_MARK = 256
RULE = (
    "A program's calls may depend only on its inputs and on what `get` and `once` return; "
    "never on `rank`, `size`, the clock or an unseeded generator."
)

Site = tuple[str, int]


def spell(site: Site) -> str:
    return f"{basename(site[0])}:{site[1]}"


def difference(ours: Mark, theirs: Mark, exactly: bool, accept_changed_code: bool = False) -> str | None:
    """How two marks differ, if they do. `exactly` is False between CPU models."""
    where = f"{_named(ours.call)} at {ours.site}"
    if (ours.position, ours.call, ours.calls) != (theirs.position, theirs.call, theirs.calls):
        return f"the calls differ: one run reaches {where}, the other {_named(theirs.call)} at {theirs.site}"
    if not agree(ours.arguments, theirs.arguments, exactly):
        if ours.call == "put":
            return f"the data given to {where} differs"
        if ours.call == "iterate":
            return f"the first state or the number of steps given to {where} differs"
        return f"the arguments of a task differ, at or before {ours.site}"
    if accept_changed_code:
        return None
    for function, other in zip(ours.functions, theirs.functions, strict=False):
        if function.bytecode != other.bytecode and function.source != other.source:
            return f"the code of `{function.name}`, or of a function that it calls, differs"
        for own, others in zip_longest(function.named, other.named):
            if not (own and others and agree(own[1], others[1], exactly)):
                return (
                    f"`{(own or others)[0]}`, which `{function.name}` names, differs at or before {ours.site}"
                )
    if len(ours.functions) != len(theirs.functions):
        return f"the outer variables that tasks name differ, at or before {ours.site}"
    return None


def _named(call: str) -> str:
    return {"task": "a task", "step": "the end of a step", "close": "its end"}.get(call, f"`{call}`")


class Guard:
    """A call appends to `calls`, `arguments` and `functions`, then calls `passed` or `mark`."""

    def __init__(self, checkpoint: Checkpoint | None, exactly: bool, accept_changed_code: bool) -> None:
        self.calls: list[Any] = []
        self.arguments: list[Any] = []
        self.functions: dict[int, FunctionPrint] = {}
        self.marks: list[Mark] = []  # taken away by the background thread
        self.on_vouched: Callable[[], None] = lambda: None
        self._checkpoint = checkpoint  # None once replay has matched all of it
        self._exactly = exactly
        self._accept_changed_code = accept_changed_code
        self._marked = 0
        self._site: Site = ("the start", 0)
        self.passed(0, self._site)

    def passed(self, position: int, site: Site) -> None:
        self._site = site
        if len(self.calls) >= CALLS_PER_MARK:
            self.mark(position, "task", site)
        elif self._checkpoint and position >= self._checkpoint.manifest.tail.position:
            self._compare(self.tail(position))
            self._checkpoint = None
            self.on_vouched()

    def mark(self, position: int, call: str, site: Site) -> None:
        self._site = site
        mark = self._summary(position, call)
        self._compare(mark)
        self.marks.append(mark)
        self.calls, self.arguments, self.functions = [], [], {}
        self.jump(position)
        if self._checkpoint:
            self.on_vouched()
        self.passed(position, site)

    @property
    def vouched_until(self) -> float:
        """Ops from here on must not run yet: they might not be the ones that the checkpoint left undone."""
        return self._marked if self._checkpoint else math.inf

    def jump(self, position: int) -> None:
        """Go on from the mark at `position`."""
        self._marked = position

    def tail(self, position: int) -> Mark:
        """The mark that would end here."""
        return self._summary(position, "task")

    def _summary(self, position: int, call: str) -> Mark:
        functions = tuple(self.functions.values())
        return Mark(
            position, call, spell(self._site), hash_of(self.calls), fingerprint(self.arguments), functions
        )

    def _compare(self, mark: Mark) -> None:
        if self._checkpoint is None:
            return
        stored = self._checkpoint.mark_after(self._marked)
        if reason := difference(mark, stored, self._exactly, self._accept_changed_code):
            raise refusal(self._checkpoint, reason)


def refusal(checkpoint: Checkpoint, reason: str) -> ReplayError:
    return ReplayError(
        f"Cannot resume from the checkpoint in {checkpoint.store}: {reason}.\n"
        "The checkpoint is intact. If this is another program or other input, use another directory, or "
        "delete that one to start afresh. To resume with a fix to a task's code, "
        f"set {ACCEPT_CHANGED_CODE}=1.\n{RULE}"
    )
