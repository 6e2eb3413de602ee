"""`Runtime`: the calls that a program makes."""

import operator
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ebbtide.errors import UsageError
from ebbtide.tasks.arrays import Array, ShapeLike, Tile, Tiling
from ebbtide.tasks.definition import current_submission, open_submission
from ebbtide.tasks.flow import Flow, site_of_caller
from ebbtide.tasks.loops import Loop
from ebbtide.tasks.results import Results
from ebbtide.tasks.settings import Settings

State = TypeVar("State")
Returned = TypeVar("Returned")


class Runtime:
    """Runs tasks on all ranks of the MPI world, and checkpoints them. Use it in a `with` statement.

    Under `ebbtide run` or an HPCJob, the job's own settings take the place of these:

    Args:
        checkpoint_dir: Where to keep checkpoints, and to resume from. With none, there are no checkpoints.
        checkpoint_interval: Seconds between checkpoints; automatic by default.
        accept_changed_code: Resume although a task's code, or a constant that it names, has changed.
        cpu_executors: The number of threads of each rank that run tasks.
    """

    def __init__(
        self,
        *,
        checkpoint_dir: str | os.PathLike[str] | None = None,
        checkpoint_interval: float | None = None,
        accept_changed_code: bool = False,
        cpu_executors: int = 1,
    ) -> None:
        self._settings = Settings.read(
            checkpoint_dir, checkpoint_interval, accept_changed_code, cpu_executors
        )
        self._entered = False

    def __enter__(self) -> Self:
        from ebbtide.tasks.session import Session  # starts MPI

        if self._entered or open_submission.get():
            raise UsageError("A Runtime is opened once, and only one is open at a time")
        self._entered = True
        self._session = Session(self._settings)
        self._results = Results(self._session.submission, self._session.store)
        open_submission.set(self._session.submission)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        open_submission.set(None)
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self._session.close(site_of_caller(1))
        else:
            self._session.fail(error)
            self._session.release()

    @property
    def rank(self) -> int:
        """For printing only: the calls must not depend on it."""
        return self._opened().rank.number

    @property
    def size(self) -> int:
        """The number of ranks in this epoch. For printing only."""
        return self._opened().rank.size

    @property
    def replaying(self) -> bool:
        """Whether the script is going through lines that an earlier epoch ran."""
        return self._opened().mute is not None

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = float, tile: ShapeLike | None = None) -> Array:
        """A new array. It takes no memory until a task writes to it."""
        return self._flow("zeros").zeros(Tiling(shape, dtype, tile), site_of_caller(1))

    def put(self, data: ArrayLike, tile: ShapeLike | None = None) -> Array:
        """A new array with a copy of `data`, which must be the same on every rank."""
        array = np.asarray(data)
        return self._flow("put").put(array, Tiling(array.shape, array.dtype, tile), site_of_caller(1))

    def get(self, array: Array | Tile) -> np.ndarray:
        """Wait for the tasks that write `array`, and return a copy of it on every rank."""
        self._flow("get")
        return self._results.get(array, site_of_caller(1))

    def once(self, function: Callable[[], Returned]) -> Returned:
        """Call `function` on one rank, and return its result on all. Replay returns it without a call."""
        self._flow("once")
        if not callable(function):
            raise UsageError(
                "`once` takes a function, as in `rt.once(lambda: ...)`, not the result of a call"
            )
        returned: Returned = self._results.once(function, site_of_caller(1), sys._getframe(1).f_globals)
        return returned

    def save(self, array: Array | Tile, path: str | os.PathLike[str]) -> None:
        """Write `array` to `path` in NumPy's .npy format, atomically. Replay skips it."""
        self._flow("save")
        self._results.save(array, Path(path), site_of_caller(1))

    def iterate(self, body: Callable[[int, State], State], state: State, steps: int) -> State:
        """Run `state = body(step, state)` for each step, and return the last state.

        A resume skips finished steps outright, so `state` must hold all that a step passes on.
        """
        self._flow("iterate")
        loop = Loop(self._session.submission, body, site_of_caller(1), sys._getframe(1).f_globals)
        last: State = loop.run(state, max(operator.index(steps), 0))
        return last

    def _opened(self) -> Flow:
        if not self._entered:
            raise UsageError("Open the Runtime first: `with ebbtide.Runtime() as rt:`")
        return self._session.flow

    def _flow(self, call: str) -> Flow:
        if (flow := current_submission(call).flow) is not self._opened():
            raise UsageError(f"`{call}` was called on a Runtime that has closed")
        return flow


def progress(done: float, total: float) -> None:
    """Say how far the program is, for the job's status. It is shown once the work called so far is done."""
    if submission := open_submission.get():
        submission.flow.own_progress = True
        submission.flow.report_progress(float(done), float(total))
