import pytest

from ebbtide.checkpoint.directory import Directory
from ebbtide.tasks.guard import Guard
from ebbtide.tasks.journal import Entrance, Journal

ENTRY, OPS_PER_STEP = 10, 10


def journal_of(steps):
    """A result before the loop, then a mark and a result in each step."""
    journal, guard = Journal(None), Guard(None, exactly=True, accept_changed_code=False)
    journal.add_result(3, memoryview(b"before"))
    journal.add_mark(guard.tail(ENTRY))
    for step in range(steps):
        start = ENTRY + step * OPS_PER_STEP
        journal.add_result(start + 5, memoryview(b"x"))
        journal.add_mark(guard.tail(start + OPS_PER_STEP))
        journal.offer(Entrance(ENTRY, step, start, b"state", start + OPS_PER_STEP))
    return journal


@pytest.mark.parametrize(("floor", "step"), [(59, 3), (60, 4)])
def test_loop_is_entered_at_the_last_step_that_all_ranks_have_finished(floor, step):
    journal = journal_of(steps=9)
    journal.forget_before(floor)
    draft = journal.draft(floor, finished={65}, position=80)

    start = ENTRY + step * OPS_PER_STEP
    assert [entrance.step for entrance in draft.entrances] == [step]
    assert [mark.position for mark in draft.marks] == [ENTRY, *range(start + OPS_PER_STEP, 81, OPS_PER_STEP)]
    assert [op for op, _ in draft.results] == [3, *range(start + 5, 66, OPS_PER_STEP)]


def test_draft_that_is_never_stored_takes_nothing_away(tmp_path):
    store = Directory(tmp_path)
    store.prepare("chunks")
    journal = journal_of(steps=2)
    failed = journal.draft(30, set(), 30)
    failed.write(store, (0, 1))

    assert journal.draft(30, set(), 30) == failed
    assert journal.result_bytes == len(b"before") + 2
