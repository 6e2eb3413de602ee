"""`iterate`: a loop that a resume enters at a late step, instead of replaying it from the first."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ebbtide.checkpoint.chunks import read_chunk
from ebbtide.errors import ReplayError
from ebbtide.tasks import plain
from ebbtide.tasks.arrays import Array, Handle, Tile, Tiling, Versions
from ebbtide.tasks.fingerprint import leaves_of
from ebbtide.tasks.flow import Scope
from ebbtide.tasks.guard import Site, spell
from ebbtide.tasks.journal import Entrance
from ebbtide.tasks.pacer import Pacer
from ebbtide.tasks.submission import Submission
from ebbtide.tasks.survey import Survey, global_generators


class Loop:
    def __init__(
        self, submission: Submission, body: Callable[[int, Any], Any], site: Site, home: dict[str, Any]
    ) -> None:
        self._submission, self._body, self._site = submission, body, site
        self._flow, self._rank = submission.flow, submission.rank
        self._name = f"`iterate` at {spell(site)}"
        self._survey = Survey(home, body)
        self._carried: dict[int, Versions] = {}
        self._pacer = Pacer()

    def run(self, state: Any, steps: int) -> Any:
        flow, rank = self._flow, self._rank
        # A copy, or the caller's own objects would show whether the steps ran or were skipped.
        tree = self._flatten(state, self._carried)
        state = self._rebuild(tree, self._carried)
        entry = self._enter(tree, steps)
        first, state = self._skip_finished_steps(entry, state)
        flow.scopes.append(Scope(entry, self._carried, global_generators()))
        try:
            self._report(first, steps)
            for step in range(first, steps):
                start, stored = rank.position, None
                # Replay may enter only where the captured objects are known to be as they were.
                if rank.number == 0 and (step in (1, steps - 1) or self._pacer.due()):
                    with self._pacer, flow.fatally():
                        self._check_captures()
                        stored = self._encode(state)
                state = self._step(step, state)
                if rank.journal and stored and step > first:
                    with rank.lock:
                        rank.journal.offer(Entrance(entry, step, start, stored, rank.position))
                self._report(step + 1, steps)
            if rank.number == 0:
                with flow.fatally():
                    self._check_captures()
        finally:
            flow.scopes.pop()
        return state

    def _enter(self, tree: plain.Tree, steps: int) -> int:
        flow, guard = self._flow, self._rank.guard
        name = getattr(self._body, "__name__", "body")
        body = self._survey.print_of(name, _bulk_of)
        leaves = leaves_of([steps, tree])
        with flow:
            self._submission.settle(self._site)
            flow.end_segment(self._site)
            flow.reserve()
            guard.arguments += leaves
            guard.functions[0] = body
            guard.mark(self._rank.position, "iterate", self._site)
            return self._rank.position

    def _skip_finished_steps(self, entry: int, state: Any) -> tuple[int, Any]:
        flow = self._flow
        if not (flow.checkpoint and (loop := flow.checkpoint.loops.get(entry))):
            return 0, state
        tree, stored_arrays = plain.loads(read_chunk(flow.checkpoint.store, loop.state))
        arrays = dict(self._carried)
        with self._rank.lock:
            for identity, description, keys in stored_arrays:
                if identity not in arrays:
                    arrays[identity] = flow.new_array(identity, Tiling(*description))
                array = arrays[identity]
                array.latest = [
                    key and flow.stored_value((key[0], key[1]), array.region(number))
                    for number, key in enumerate(keys)
                ]
            self._rank.position = loop.position
            self._rank.guard.jump(loop.position)
        return loop.step, self._rebuild(tree, arrays)

    def _step(self, step: int, state: Any) -> Any:
        flow = self._flow
        after = self._body(step, state)
        if after is None and state is not None:
            raise ReplayError(f"The body of {self._name} returned None. It must return the next state.")
        with flow:
            self._submission.settle(self._site)
            flow.reserve()
            self._rank.guard.mark(self._rank.position, "step", self._site)
        return after

    def _report(self, done: int, steps: int) -> None:
        if len(self._flow.scopes) == 1 and not self._flow.own_progress:
            self._flow.report_progress(done, steps)

    def _check_captures(self) -> None:
        if name := self._survey.changed():
            raise ReplayError(
                f"The body of {self._name} changed `{name}`, which it captured. A resume skips finished "
                "steps, so all that one step passes to the next must be in the state."
            )
        if global_generators() != self._flow.scopes[-1].generators:
            raise ReplayError(
                f"The body of {self._name} used the global generator of `random` or `numpy.random`, or "
                "had a task use it. A resume skips finished steps, so keep a "
                "`numpy.random.default_rng(seed)` in the state instead."
            )

    def _encode(self, state: Any) -> bytes:
        # The first state's arrays are all stored, since the script may use them after the loop.
        arrays = dict(self._carried)
        tree = self._flatten(state, arrays)
        stored_arrays = [
            [array.id, array.tiling.description(), [value and value.key for value in array.latest]]
            for array in arrays.values()
        ]
        return plain.dumps([tree, stored_arrays])

    def _flatten(self, state: Any, arrays: dict[int, Versions]) -> plain.Tree:
        def name_handle(value: object, visit: Callable[[object], plain.Tree]) -> plain.Tree:
            if not isinstance(value, Handle):
                plain.refuse(value, visit)
            array = self._flow.owned(value, self._name)
            arrays[array.id] = array
            return ["handle", array.id, value.number if isinstance(value, Tile) else None]

        try:
            tree = plain.flatten(state, name_handle)
        except plain.NotPlainError as error:
            raise ReplayError(error.explained(f"The state of {self._name}")) from None
        if _has_views([branch[1] for branch in plain.branches(tree) if branch[0] == "array"]):
            raise ReplayError(
                f"The state of {self._name} holds a NumPy view that is strided, or shares memory with "
                "another of its arrays. A resume would not bring it back as a view, so keep a `.copy()`."
            )
        return tree

    @staticmethod
    def _rebuild(tree: plain.Tree, arrays: dict[int, Versions]) -> Any:
        def handle(named: list[Any]) -> Handle:
            _, identity, number = named
            return Array(arrays[identity]) if number is None else Tile(arrays[identity], number)

        return plain.rebuild(tree, handle)


def _bulk_of(captured: plain.Tree) -> plain.Tree:
    """A lone number may be a rank or a start time that is only printed. If it matters, the calls show it."""
    if type(captured) is not list:
        return None
    inner = captured[2] if captured[0] == "new" else captured
    if inner and inner[0] in ("tuple", *plain.MUTABLE_TAGS):
        return captured
    return [branch for branch in plain.branches(captured) if branch[0] in ("array", "list")] or None


def _has_views(arrays: list[np.ndarray]) -> bool:
    spans = sorted(byte_bounds(array) for array in arrays if array.size)
    overlap = any(start < end for (_, end), (start, _) in pairwise(spans))
    return overlap or not all(array.flags.forc for array in arrays)
