from types import SimpleNamespace

from ebbtide.checkpoint.format import Region
from ebbtide.tasks import graph as graphs
from ebbtide.tasks.graph import Graph, Run, Value
from ebbtide.tasks.modes import Mode

REGION = Region(0, (1,), "<f8", (0,), (1,))


def new_graph():
    return Graph(0, frozenset({"cpu"}), wake=lambda node: None)


def ready_value():
    value = Value((0, 0), REGION, owner=0)
    value.ready = True
    return value


def add_run(graph, op, mode, old=None, long=False):
    new = None if mode is Mode.IN else Value((op, 0), REGION, owner=0)
    if mode is Mode.SUM:
        new.unmerged = graphs.MAX_UNMERGED_BYTES
    run = Run(op, [old] if old else [], [new] if new else [])
    run.accesses, run.device = [(0, mode, REGION, old, new)], "cpu"
    run.binding = SimpleNamespace(task=SimpleNamespace(is_long=lambda: long))
    graph.add(run, [old] if mode is Mode.INOUT else [])
    return run


def take(graph):
    return graph.take("cpu", abandonable=True)


def test_writer_waits_until_the_receiver_holds_the_old_value():
    graph, value = new_graph(), ready_value()
    graph.bring(1, value, rank=1)
    graph.bring(1, value, rank=1)
    writer = add_run(graph, 2, Mode.INOUT, value)
    (send,) = graph.transfers

    assert take(graph) is None
    graph.finish(send)
    assert take(graph) is writer
    assert writer.in_place


def test_writer_copies_what_a_checkpoint_is_writing_or_may_abandon():
    graph, pinned = new_graph(), ready_value()
    pinned.pinned = True
    add_run(graph, 1, Mode.INOUT, pinned)
    add_run(graph, 2, Mode.INOUT, ready_value(), long=True)

    assert [take(graph).in_place, take(graph).in_place, graph.running_in_place] == [False, False, 0]


def test_unmerged_contributions_hold_back_all_but_the_oldest_task():
    graph = new_graph()
    first, second, third = (add_run(graph, op, Mode.SUM) for op in (1, 2, 3))

    assert (take(graph), take(graph)) == (first, None)
    graph.finish(first)
    assert (take(graph), take(graph)) == (second, None)
    graph.finish(second)
    assert (take(graph), graph.floor(9)) == (third, 3)
