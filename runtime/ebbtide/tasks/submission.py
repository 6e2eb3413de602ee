"""Turns task calls into nodes, and the contributions to a `Sum` into a fixed tree of merges."""

from collections.abc import Sequence
from typing import Any

from ebbtide.checkpoint.format import Region
from ebbtide.errors import ReplayError, UsageError
from ebbtide.tasks import plain
from ebbtide.tasks.arrays import Handle, Tile, Versions
from ebbtide.tasks.binding import Binding
from ebbtide.tasks.definition import Task, task
from ebbtide.tasks.fingerprint import leaves_of
from ebbtide.tasks.flow import Flow, site_of_caller
from ebbtide.tasks.graph import ANYWHERE, Access, Run, Value
from ebbtide.tasks.guard import Site
from ebbtide.tasks.modes import In, InOut, Mode
from ebbtide.tasks.rank import Partials

# A parameter's index and mode, and the array and number of its tile.
Use = tuple[int, Mode, Versions, int]


@task
def merge(total: InOut, part: In) -> None:
    total += part


class Submission:
    def __init__(self, flow: Flow) -> None:
        self.flow, self.rank, self._plan = flow, flow.rank, flow.plan
        self._turn = -1
        self._merge = Binding(merge, flow.identity)
        self._latest: dict[tuple[str, int], Binding] = {}  # by name and code, for tasks defined in a loop

    def call(self, task: Task, given: Sequence[Any]) -> None:
        site = site_of_caller(2)
        arguments = list(given)
        uses: list[Use] = []
        leaves: list[Any] = []
        copied_bytes = 0
        for index, mode in enumerate(task.modes):
            argument = arguments[index]
            if mode:
                uses.append(self._use(task, index, mode, argument, uses))
                arguments[index] = None
            elif type(argument) is float or (type(argument) is int and argument.bit_length() < 64):
                leaves.append(argument)
            else:
                tree = _flatten_argument(task, index, argument)
                arguments[index] = plain.rebuild(tree)
                leaves += leaves_of(tree)
                copied_bytes += plain.size_of(tree)
        binding = task.binding
        if binding is None or binding.runtime is not self.flow.identity or not binding.is_current():
            binding = task.binding = Binding(task, self.flow.identity)
            copied_bytes += binding.copied_bytes
            self._latest[task.name, binding.print.bytecode] = binding
        rank, guard = self.rank, self.rank.guard
        with self.flow:
            guard.calls.append(
                (task.name, [(mode.value, array.id, number) for _, mode, array, number in uses])
            )
            guard.arguments += leaves
            guard.functions[binding.identity] = binding.print
            self._submit(binding, uses, arguments, copied_bytes, site)
            guard.passed(rank.position, site)

    def settle(self, site: Site) -> None:
        """Complete all open sums. Every call that marks a point in the program starts with this."""
        for array, number in list(self.rank.sums):
            self._complete_sum(array, number, site)

    def check_bindings(self) -> None:
        """At the end, for a change made after a task's last call."""
        with self.flow.fatally():
            for binding in self._latest.values():
                binding.check()

    def _use(self, task: Task, index: int, mode: Mode, argument: object, earlier: list[Use]) -> Use:
        if type(argument) is Tile and argument.versions.runtime is self.flow.identity:
            array, number = argument.versions, argument.number
        else:
            array, number = self.flow.owned(argument, _parameter(task, index)), 0
            if array.tiling.count > 1:
                raise UsageError(
                    f"{_parameter(task, index)} was given an array of {array.tiling.grid} tiles. "
                    "Pass them one at a time, as `array.tile(i, j)`."
                )
        for _, other_mode, other_array, other_number in earlier:
            if other_array is array and other_number == number and not (mode is other_mode is Mode.IN):
                raise UsageError(
                    f"{_parameter(task, index)} was given a tile that this call both writes and repeats"
                )
        for scope in self.flow.scopes if mode is not Mode.IN else ():
            if array.id < scope.entry and array.id not in scope.carried:
                raise ReplayError(
                    f"{_parameter(task, index)} writes to an array that the body of `iterate` captured. "
                    "A resume skips finished steps, so put that array in the state."
                )
        return index, mode, array, number

    def _submit(
        self, binding: Binding, uses: list[Use], arguments: list[Any], copied_bytes: int, site: Site
    ) -> None:
        sums = self.rank.sums
        for _, mode, array, number in uses if sums else ():
            if mode is not Mode.SUM and (array, number) in sums:
                self._complete_sum(array, number, site)
        wants = [
            (index, mode, array.region(number), None if mode is Mode.SUM else array.latest[number])
            for index, mode, array, number in uses
        ]
        outputs = self._add_run(binding, self._preferred_rank(uses), wants, arguments, copied_bytes, site)
        for (_, mode, array, number), value in zip(uses, outputs, strict=True):
            if value and mode is Mode.SUM:
                self._contribute(sums.setdefault((array, number), []), value, site)
            elif value:
                array.latest[number] = value

    def _preferred_rank(self, uses: list[Use]) -> int | None:
        read = None
        for _, mode, array, number in uses:
            if mode is Mode.OUT or mode is Mode.INOUT:
                return self._plan.home(number, array.tiling.count)
            if read is None and mode is Mode.IN and array.tiling.count > 1:
                read = self._plan.home(number, array.tiling.count)
        return read

    def _add_run(
        self,
        binding: Binding,
        preferred: int | None,
        wants: list[tuple[int, Mode, Region, Value | None]],
        arguments: list[Any],
        copied_bytes: int,
        site: Site,
    ) -> list[Value | None]:
        """The new value of each tile in `wants`, or None if it is only read."""
        op, rank = self.flow.reserve(), self.rank
        if self.flow.restored(op):
            return [
                None if mode is Mode.IN else self.flow.stored_value((op, index), region)
                for index, mode, region, _ in wants
            ]
        self._turn += preferred is None
        runner = self._plan.runner(binding.devices, preferred, self._turn)
        if runner is None:
            raise UsageError(f"Task `{binding.task.name}` has only a CUDA body, and no rank has a GPU")
        accesses: list[Access] = []
        replaced: list[Value] = []
        for index, mode, region, old in wants:
            if old and mode is not Mode.IN:
                replaced.append(old)
            if old and mode is not Mode.OUT:
                self.flow.bring(op, old, runner, site)
            new = None if mode is Mode.IN else Value((op, index), region, runner)
            if new and mode is Mode.SUM and runner == rank.number:
                new.unmerged = new.nbytes
            accesses.append((index, mode, region, None if mode is Mode.OUT else old, new))
        if runner == rank.number:
            run = Run(
                op,
                [old for *_, old, _ in accesses if old],
                [new for *_, new in accesses if new],
                copied_bytes,
            )
            run.accesses, run.arguments, run.binding, run.site = accesses, arguments, binding, site
            run.device = "cuda" if "cuda" in binding.devices & rank.devices else "cpu"
            rank.graph.add(run, replaced)
        return [new for *_, new in accesses]

    def _contribute(self, partials: Partials, value: Value, site: Site) -> None:
        """Parts of equal count merge, like carries in a binary counter, so call order fixes the tree."""
        count = 1
        while partials and partials[-1][0] == count:
            value = self._merged(partials.pop()[1], value, None, site)
            count *= 2
        partials.append((count, value))

    def _complete_sum(self, array: Versions, number: int, site: Site) -> None:
        partials = self.rank.sums.pop((array, number))
        total = partials.pop()[1]
        while partials:
            total = self._merged(partials.pop()[1], total, None, site)
        home = self._plan.home(number, array.tiling.count)
        array.latest[number] = self._merged(array.latest[number], total, home, site)

    def _merged(self, left: Value | None, right: Value, preferred: int | None, site: Site) -> Value:
        if preferred is None:
            preferred = next((part.owner for part in (left, right) if part and part.owner != ANYWHERE), None)
        wants = [(0, Mode.INOUT, right.region, left), (1, Mode.IN, right.region, right)]
        total = self._add_run(self._merge, preferred, wants, [None, None], 0, site)[0]
        assert total
        return total


def _parameter(task: Task, index: int) -> str:
    return f"Parameter `{task.parameters[index]}` of task `{task.name}`"


def _flatten_argument(task: Task, index: int, argument: object) -> plain.Tree:
    if isinstance(argument, Handle):
        raise UsageError(
            f"{_parameter(task, index)} was given a tile, so annotate it: et.In, et.Out, et.InOut or et.Sum"
        )
    try:
        return plain.flatten(argument)
    except plain.NotPlainError as error:
        raise ReplayError(error.explained(_parameter(task, index))) from None
