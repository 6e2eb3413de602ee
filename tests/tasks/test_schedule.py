from ebbtide.tasks.schedule import MAX_UNSTORED_RESULT_BYTES, Schedule


def test_automatic_interval_grows_with_the_cost_of_a_checkpoint():
    schedule = Schedule(0, interval=None, stop_after=None)
    assert [schedule.due(now, 0) for now in (29, 30)] == [False, True]
    schedule.succeeded(100, seconds=10)
    assert [schedule.due(now, 0) for now in (599, 600)] == [False, True]


def test_request_or_a_pile_of_results_brings_a_checkpoint_forward():
    schedule = Schedule(0, interval=1000, stop_after=None)
    assert schedule.due(1, MAX_UNSTORED_RESULT_BYTES)
    schedule.request(1, stop=False)
    assert (schedule.due(1, 0), schedule.stop_due(1, drained=False)) == (True, False)
    schedule.began()
    assert not schedule.due(2, 0)


def test_stop_that_fails_is_tried_again_after_a_pause():
    schedule = Schedule(0, interval=None, stop_after=None)
    schedule.request(1, stop=True)
    schedule.began()
    schedule.failed(2)
    assert [schedule.stop_due(now, drained=False) for now in (3, 7)] == [False, True]


def test_planned_stop_comes_at_the_end_of_a_shorter_program():
    schedule = Schedule(0, interval=None, stop_after=5)
    assert (schedule.stop_due(1, drained=False), schedule.stop_due(1, drained=True)) == (False, True)
