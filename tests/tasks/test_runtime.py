"""The API on one rank, in this process."""

import functools
import gc
import queue
import random
import threading
import time
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest

import ebbtide as et

OFFSET = 0


@et.task
def add(tile: et.InOut, amount=1, *, times=1):
    tile += np.sum(amount) * times


@et.task
def copy(target: et.Out, source: "et.In"):
    target += source


@et.task
def contribute(total: et.Sum, amount):
    total += amount


@dataclass
class Box:
    content: object


@pytest.mark.parametrize("dtype", [bool, "i1", ">i4", "f2", "f4", "c16"])
@pytest.mark.parametrize(
    ("shape", "tile"), [((), None), ((0, 3), None), ((7,), 3), ((5, 7), (2, 3)), ((3, 4, 5), (2, 9, 1))]
)
def test_get_returns_what_put_was_given(shape, tile, dtype):
    data = np.asfortranarray(np.arange(np.prod(shape)).astype(dtype)).reshape(shape, order="F")
    with et.Runtime() as rt:
        result = rt.get(rt.put(data, tile))
    np.testing.assert_array_equal(result, data)
    assert (result.shape, result.dtype) == (shape, np.dtype(dtype).newbyteorder("="))


def test_edge_tile_knows_its_shape_and_place():
    with et.Runtime() as rt:
        tile = rt.put(np.arange(35).reshape(5, 7), tile=(2, 3)).tile(-1, 1)
        assert (tile.shape, tile.offset, rt.get(tile).tolist()) == ((1, 3), (4, 3), [[31, 32, 33]])


def test_calls_see_data_and_arguments_as_they_were_at_the_call():
    data, amounts = np.zeros(2), [1, 2]
    with et.Runtime() as rt:
        x, y = rt.put(data), rt.put([5.0, 5.0])
        data += 100
        add(x, amounts, times=2)
        amounts.append(100)
        copy(y, x)
        add(tile=x)
        rt.get(x)[:] = -1
        assert (rt.get(x).tolist(), rt.get(y).tolist()) == ([7, 7], [6, 6])


def test_task_sees_outer_variables_as_they_were_at_the_call(monkeypatch):
    gate = threading.Event()

    def offset():
        return OFFSET

    @et.task
    def shift(tile: et.InOut):
        gate.wait()
        tile += offset() + local

    with et.Runtime() as rt:
        x = rt.zeros((1,))
        for local in (1, 2, 3):
            monkeypatch.setitem(globals(), "OFFSET", 10 * local)
            shift(x)
        gate.set()
        assert rt.get(x)[0] == 66


def test_task_sees_a_named_array_as_it_was_at_the_call():
    gate, weights, mesh = threading.Event(), np.ones(3), Mesh()

    @et.task
    def weigh(tile: et.Out):
        gate.wait()
        tile += weights @ [1, 10, 100] * mesh.area

    with et.Runtime() as rt:
        x = rt.zeros((3,), tile=(1,))
        for index in range(3):
            weights[index] += 1
            weigh(x.tile(index))
            weights[index] -= 1
        gate.set()
        assert rt.get(x).tolist() == [112, 121, 211]


def test_large_arguments_count_against_how_far_the_script_runs_ahead(monkeypatch):
    monkeypatch.setattr("ebbtide.tasks.graph.MAX_PENDING_BYTES", 4 << 20)
    finished = queue.SimpleQueue()

    @et.task
    def slow(mebibyte):
        time.sleep(0.005)
        finished.put(None)

    with et.Runtime():
        for called in range(40):
            slow(np.ones(1 << 17))
            assert called - finished.qsize() <= 4


def test_sum_merges_in_a_binary_tree_onto_the_old_value():
    a, b, c, d, e = parts = [1e16, 1.0, -1e16, 3.0, 0.5]
    with et.Runtime(cpu_executors=3) as rt:
        total = rt.put([0.25])
        for part in parts:
            contribute(total, part)
        assert rt.get(total)[0] == 0.25 + (((a + b) + (c + d)) + e) != 0.25 + (a + b + c + d + e)


def test_memory_stays_flat_when_arrays_are_dropped():
    def peak(rounds):
        tracemalloc.start()
        with et.Runtime() as rt:
            for _ in range(rounds):
                x = rt.zeros((1 << 17,))
                contribute(x, 1.0)
                rt.get(x)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    gc.disable()
    try:
        assert peak(200) < peak(20) + (8 << 20)
    finally:
        gc.enable()


def test_closing_leaves_no_thread_and_save_leaves_no_draft(tmp_path):
    before = set(threading.enumerate())
    with et.Runtime(checkpoint_dir=tmp_path / "store") as rt:
        rt.save(rt.put([[1, 2], [3, 4]], tile=(1, 1)), tmp_path / "new" / "x.npy")
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["x.npy"]
    assert np.load(tmp_path / "new" / "x.npy").tolist() == [[1, 2], [3, 4]]


@et.task
def scribble(tile: et.In):
    tile += 1


@et.task
def answer(tile: et.In):
    return tile.sum()


@et.task
def nested(tile: et.InOut):
    add(tile)


@et.task
def count(tile: et.In):
    global OFFSET
    OFFSET += 1


def draw_in_once(rt, x):
    rng = np.random.default_rng(1)
    rt.once(lambda: rng.random())


class Mesh:
    def __init__(self):
        self.spacing = 1

    @functools.cached_property
    def area(self):
        return self.spacing**2

    @et.task
    def method(self, tile: et.In):
        pass


def change_named_object(rt, x):
    mesh = Mesh()

    @et.task
    def weigh(tile: et.InOut):
        tile *= mesh.spacing

    weigh(x)
    mesh.spacing = 2


def append_in_task(rt, x):
    seen = []
    et.task(lambda: seen.append(1))()


@et.task
def noisy(tile: et.InOut):
    tile += np.random.normal()


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda rt, x: scribble(x), et.TaskError, "read-only"),
        (lambda rt, x: answer(x), et.TaskError, "`answer`.* returned a value"),
        (lambda rt, x: nested(x), et.TaskError, "not from a task"),
        (lambda rt, x: count(x), et.ReplayError, "assigns to the outer variable `OFFSET`"),
        (change_named_object, et.ReplayError, "`mesh` changed after task `weigh`"),
        (append_in_task, et.ReplayError, "changed `seen`"),
        (
            lambda rt, x: noisy(x),
            et.ReplayError,
            "`noisy` uses a global generator, through `np.random.normal`",
        ),
        (lambda rt, x: Mesh().method(x), et.UsageError, "is a method"),
        (lambda rt, x: add(x, open), et.ReplayError, "`amount` of task `add` holds a `builtin"),
        (lambda rt, x: rt.once(object), et.ReplayError, "result of `once` holds a `object`"),
        (lambda rt, x: rt.once(lambda: rt.get(x)), et.UsageError, "function given to `once`"),
        (
            lambda rt, x: rt.once(functools.partial(list.append, [], 1)),
            et.ReplayError,
            "`once` at .* changed",
        ),
        (draw_in_once, et.ReplayError, "`once` at .* changed `rng`"),
        (lambda rt, x: rt.once(None), et.UsageError, "takes a function"),
        (lambda rt, x: add(np.ones(2)), et.UsageError, "`tile` of task `add` takes an array made by"),
        (lambda rt, x: rt.get([1]), et.UsageError, "`get` takes an array made by"),
        (lambda rt, x: add(x, x), et.UsageError, "`amount` of task `add` was given a tile, so annotate"),
        (lambda rt, x: copy(x, x), et.UsageError, "both writes and repeats"),
        (lambda rt, x: add(rt.zeros((4,), tile=(2,))), et.UsageError, r"array of \(2,\) tiles"),
        (lambda rt, x: np.asarray(x), et.UsageError, "rt.get"),
        (lambda rt, x: rt.put(["a"]), et.UsageError, "numbers or booleans"),
        (lambda rt, x: rt.zeros((4, 4), tile=(2,)), et.UsageError, "each dimension"),
        (lambda rt, x: rt.zeros((1e3,)), et.UsageError, "whole numbers"),
        (lambda rt, x: rt.zeros((10**6, 10**6), tile=(1, 1)), et.UsageError, "the limit is"),
        (lambda rt, x: x.tile(1), IndexError, r"outside a grid of \(1,\)"),
        (lambda rt, x: add(), TypeError, r"add\(\): missing"),
        (lambda rt, x: et.Runtime().__enter__(), et.UsageError, "only one is open"),
    ],
)
def test_mistake_is_an_error_that_names_its_cause(mistake, error, message):
    with pytest.raises(error, match=message), et.Runtime() as rt:
        mistake(rt, rt.zeros((2,)))


def test_task_with_only_a_cuda_body_needs_a_gpu():
    from ebbtide.tasks.devices import find_gpu

    if find_gpu(0):
        pytest.skip("this machine has a GPU")
    with pytest.raises(et.UsageError, match="no rank has a GPU"), et.Runtime() as rt:
        et.task(devices="cuda")(add.__wrapped__)(rt.zeros((1,)))


def test_handles_and_tasks_do_not_outlive_their_runtime():
    with et.Runtime() as first:
        x = first.zeros((1,))
    with pytest.raises(et.UsageError, match="inside `with"):
        add(x)
    with pytest.raises(et.UsageError, match="another Runtime"), et.Runtime():
        add(x)


def test_caught_task_error_still_fails_the_runtime():
    def swallow(rt):
        scribble(x := rt.zeros((1,)))
        add(x)
        with pytest.raises(et.TaskError):
            rt.get(x)

    with pytest.raises(et.TaskError), et.Runtime() as rt:
        swallow(rt)


def define():
    global NEW
    NEW = object()


def bodies_that_change_a_capture(x):
    history, box, field, rng, counter = [], Box(0), np.zeros(3), np.random.default_rng(1), 0

    frames = iter(range(99))

    def rebind(step):
        nonlocal counter
        counter += 1

    def late(step):
        field[0] += step == 17

    return {
        "`history`": lambda step: history.append(step),
        "`box`": lambda step: setattr(box, "content", step + 1),
        "`field`": late,
        "`rng`": lambda step: rng.random(),
        "`counter`": rebind,
        "`frames`": lambda step: next(frames),
        "`NEW`": lambda step: define(),
        "global generator of `random`": lambda step: random.random(),
        "global generator of `random` or `numpy": lambda step: np.random.rand(),
        "`tile` of task `add` writes to an array that the body": lambda step: add(x),
    }


@pytest.mark.parametrize("named", bodies_that_change_a_capture(None))
def test_body_that_changes_what_it_captured_is_an_error(named):
    def run(rt):
        change = bodies_that_change_a_capture(rt.zeros((1,)))[named]
        rt.iterate(lambda step, state: (change(step), state)[1], 0, 20)

    with pytest.raises(et.ReplayError, match=named), et.Runtime() as rt:
        run(rt)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda step, state: None, "must return the next state"),
        (lambda step, state: time, "holds a `module`"),
        (lambda step, state: np.ones(4)[::2], "view"),
        (lambda step, state: [u := np.ones(4), u[1:]], "view"),
    ],
)
def test_state_that_cannot_be_resumed_is_an_error(body, message):
    with pytest.raises(et.ReplayError, match=message), et.Runtime() as rt:
        rt.iterate(body, 0, 3)


def test_steps_may_take_seeds_and_times_through_once():
    def body(step, state):
        return [*state, rt.once(random.random), rt.once(np.random.rand), rt.once(time.time_ns)]

    with et.Runtime() as rt:
        assert len(set(rt.iterate(body, [], 4))) == 12


def test_large_log_of_results_gets_one_hint(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("ebbtide.tasks.results.LARGE_LOG_BYTES", 100)
    with et.Runtime(checkpoint_dir=tmp_path) as rt:
        for _ in range(4):
            rt.get(rt.zeros((8,)))
    assert capsys.readouterr().err.count("`rt.iterate`") == 1


def test_iterate_works_on_a_copy_of_the_first_state():
    def body(step, state):
        add(state["x"])
        state["seen"].append(step)
        return state

    with et.Runtime() as rt:
        first = {"x": rt.zeros((1,)), "seen": []}
        last = rt.iterate(body, first, 3)
        assert (first["seen"], last["seen"], rt.get(first["x"])[0]) == ([], [0, 1, 2], 3)
