import pytest

from ebbtide_operator.lifecycle import CreateWorker, Signal, WorkerState
from tests.lifecycle.scene import Scene


def test_notice_asks_for_a_replacement_in_the_same_decision_as_the_stop():
    scene = Scene().settle()
    scene.notice("w1")
    assert CreateWorker("w3", None) in scene.step().actions
    assert scene.status.phase == "Reshaping"
    scene.settle()
    assert (scene.members, scene.epochs[-1]) == (["w0", "w2", "w3"], (3, "Notice"))
    assert "w1" not in scene.pods


def test_late_replacement_is_not_waited_for_and_no_work_is_lost():
    scene = Scene(places={None: 3}).settle()
    scene.run(5)
    scene.notice("w0")
    scene.step()
    scene.pass_time(0.25)
    scene.settle()
    record = scene.status.history[-1]
    assert (record.ranks, record.stall_seconds, record.lost_work_seconds) == (2, 0.25, 0)
    scene.places[None] += 1
    scene.settle()
    assert scene.epochs == [(3, "Start"), (2, "Notice"), (3, "Growth")]
    assert scene.created == ["w0", "w1", "w2", "w3"]


def test_withdrawn_notice_keeps_the_worker_and_drops_its_replacement():
    scene = Scene(places={None: 3}).settle()
    scene.stops_hang = True
    scene.notice("w1")
    scene.settle()
    scene.signal("w1", None)
    scene.stops_hang = False
    scene.settle()
    assert scene.members == list(scene.pods) == ["w0", "w1", "w2"]


def test_notices_that_come_together_make_one_epoch():
    scene = Scene(places={None: 3}).settle()
    scene.notice("w0")
    scene.step()
    scene.notice("w1")
    scene.settle()
    assert scene.epochs == [(3, "Start"), (1, "Notice")]


@pytest.mark.parametrize("worker", ["w0", "w2"])
def test_drain_while_the_driver_is_down_loses_no_work(worker):
    scene = Scene().settle()
    scene.pass_time(50)
    scene.drain(worker)
    assert worker not in scene.pods
    scene.pass_time(1000)
    scene.settle()
    record = scene.status.history[1]
    assert (record.reason, record.lost_work_seconds, record.stall_seconds) == ("Notice", 0, 1000)
    assert scene.status.last_checkpoint is not None


def test_job_that_ends_while_the_driver_is_down_succeeds():
    scene = Scene()
    scene.step()
    scene.step()
    scene.finish()
    scene.pass_time(1000)
    assert scene.settle().status.phase == "Succeeded"


def test_program_that_finishes_during_a_stop_succeeds():
    scene = Scene().settle()
    scene.stops_hang = True
    scene.notice("w1")
    scene.step()
    scene.finish()
    assert (scene.settle().status.phase, scene.status.epoch) == ("Succeeded", 1)


def test_advisory_brings_one_checkpoint_and_a_spare_but_no_epoch():
    scene = Scene().settle()
    scene.signal("w1", Signal.ADVISORY)
    scene.run(60)
    assert (scene.status.epoch, scene.status.last_checkpoint.number, len(scene.pods)) == (1, 1, 4)
    scene.signal("w1", None)
    scene.settle()
    assert list(scene.pods) == ["w0", "w1", "w2"]


def test_lasting_advisory_moves_the_job_to_the_spare():
    scene = Scene().settle()
    scene.signal("w1", Signal.ADVISORY)
    scene.run(320, every=10)
    assert (scene.epochs[1:], list(scene.pods)) == ([(3, "Move")], ["w0", "w2", "w3"])


def test_spare_that_is_at_risk_too_brings_no_more_spares():
    scene = Scene(target=1).settle()
    for _ in range(10):
        for name in scene.pods:
            scene.signal(name, Signal.ADVISORY)
        scene.run(100, every=50)
    assert (scene.created, scene.status.epoch) == (["w0", "w1"], 1)


def test_powered_off_worker_is_replaced_in_seconds_and_lost_work_is_counted():
    scene = Scene().settle()
    scene.run(10)
    scene.checkpoint()
    scene.run(7)
    scene.power_off("w0")
    scene.run(3)
    record = scene.status.history[-1]
    assert (record.reason, record.lost_work_seconds, record.stall_seconds) == ("Lost", 7, 10)
    assert scene.status.failures == 0
    assert "w0" not in scene.members


def test_checkpoint_that_the_driver_never_heard_of_shortens_the_lost_work():
    scene = Scene().settle()
    scene.pass_time(10)
    scene.checkpoint()
    scene.pass_time(2)
    scene.power_off("w0")
    scene.run(4)
    assert scene.status.history[-1].lost_work_seconds == 2


def test_suspicion_alone_or_failed_probes_alone_raise_no_alarm():
    scene = Scene().settle()
    scene.pods["w1"].hidden_from_peers_since = scene.clock
    scene.run(15)
    scene.pods["w1"].hidden_from_peers_since = None
    scene.pods["w2"].hidden_from_driver = True
    scene.run(15)
    scene.pods["w2"].hidden_from_driver = False
    scene.run(100)
    assert (scene.status.epoch, scene.created) == (1, ["w0", "w1", "w2"])


def test_lasting_partition_between_workers_replaces_the_one_cut_off():
    scene = Scene().settle()
    scene.pods["w1"].hidden_from_peers_since = scene.clock
    scene.run(61)
    assert scene.epochs[1][1] == "Lost"
    assert scene.members == ["w0", "w2", "w3"]


def test_loss_of_all_workers_at_once_is_found_without_peers():
    scene = Scene().settle()
    for name in scene.members:
        scene.power_off(name)
    scene.run(22)
    assert (scene.members, scene.epochs[1:]) == (["w3", "w4", "w5"], [(3, "Lost")])


def test_restarted_agent_counts_as_lost():
    scene = Scene().settle()
    scene.pods["w1"].incarnation, scene.pods["w1"].world = "second", None
    assert scene.settle().epochs[1][1] == "Lost"


def test_worker_that_dies_during_the_stop_costs_the_work_since_the_last_checkpoint():
    scene = Scene().settle()
    scene.run(8)
    scene.stops_hang = True
    scene.notice("w1")
    scene.step()
    scene.pods["w1"].become(state=WorkerState.LOST)
    scene.settle()
    assert (scene.epochs[1][1], scene.status.history[1].lost_work_seconds) == ("Notice", 8)


def test_stop_that_never_completes_is_aborted_at_its_deadline():
    scene = Scene().settle()
    scene.stops_hang = True
    scene.notice("w1")
    scene.run(590, every=10)
    assert scene.status.epoch == 1
    scene.run(30, every=10)
    assert (scene.status.epoch, scene.status.failures) == (2, 0)


def test_deadline_does_not_run_while_the_order_lies_with_a_dead_driver():
    scene = Scene().settle()
    scene.stops_hang = True
    scene.notice("w1")
    scene.step(actions_taken=0)
    scene.pass_time(5000)
    scene.settle()
    scene.stops_hang = False
    scene.settle()
    assert (scene.status.epoch, scene.status.history[-1].lost_work_seconds) == (2, 0)


def test_worker_whose_ranks_cannot_be_killed_is_given_up():
    scene = Scene().settle()
    scene.pods["w2"].unkillable = True
    scene.pods["w1"].become(state=WorkerState.LOST)
    scene.run(25)
    assert scene.members == ["w0", "w3", "w4"]


def test_lower_target_shrinks_the_job_onto_its_oldest_workers():
    scene = Scene().settle()
    scene.job.spec.workers.target = 2
    scene.settle()
    assert (scene.epochs[1:], list(scene.pods)) == ([(2, "Shrink")], ["w0", "w1"])


def test_more_ranks_per_worker_reuse_the_workers():
    scene = Scene().settle()
    scene.job.spec.ranks_per_worker = 2
    assert (scene.settle().epochs[1:], len(scene.created)) == ([(6, "Growth")], 3)


def test_workers_that_arrive_close_together_join_in_one_epoch():
    scene = Scene(target=1).settle()
    scene.boots_hang = True
    scene.job.spec.workers.target = 3
    scene.settle()
    scene.pods["w1"].become(state=WorkerState.RUNNING, address="w1:1")
    scene.run(3)
    scene.boots_hang = False
    scene.run(1)
    assert scene.epochs == [(1, "Start"), (3, "Growth")]


def test_program_without_checkpoints_is_not_restarted_just_to_grow():
    scene = Scene(target=1, has_runtime=False).settle()
    scene.job.spec.workers.target = 2
    scene.run(30)
    assert scene.status.epoch == 1
    assert "once the program can checkpoint" in scene.condition("Running").message
    scene.notice("w0")
    scene.settle()
    assert (scene.epochs[1][1], scene.status.history[1].lost_work_seconds) == ("Notice", 30)


def test_suspended_job_checkpoints_holds_nothing_and_resumes():
    scene = Scene().settle()
    scene.job.spec.suspend = True
    scene.settle()
    assert (scene.status.phase, scene.pods, scene.status.last_checkpoint.number) == ("Suspended", {}, 1)
    scene.job.spec.suspend = False
    assert scene.settle().epochs[1:] == [(3, "Resume")]


def test_history_keeps_only_the_latest_epochs():
    scene = Scene(target=1).settle()
    for _ in range(40):
        scene.pass_time(100)
        scene.notice(scene.members[0])
        scene.settle()
    assert [record.epoch for record in scene.status.history] == list(range(10, 42))


def test_job_does_not_stop_to_grow_while_its_checkpoints_fail():
    scene = Scene(target=2).settle()
    scene.pods["w0"].note(checkpoint_error="No space left on device")
    scene.job.spec.workers.target = 3
    scene.run(100, every=50)
    assert scene.status.phase == "Running"
    scene.pods["w0"].note(checkpoint_error=None)
    assert scene.settle().epochs[1:] == [(3, "Growth")]


def test_stop_is_not_aborted_while_the_ranks_compute_on_and_retry_their_checkpoint():
    scene = Scene(target=2).settle()
    scene.stops_hang = True
    scene.job.spec.workers.target = 3
    scene.settle().pods["w0"].note(checkpoint_error="No space left on device")
    scene.run(2000, every=200)
    assert (scene.status.epoch, scene.pods["w0"].is_computing) == (1, True)


def test_notice_during_a_growth_is_told():
    scene = Scene(target=2).settle()
    scene.stops_hang = True
    scene.job.spec.workers.target = 3
    scene.settle().notice("w0")
    assert [event.reason for event in scene.settle().events].count("Notice") == 1


def test_worker_that_its_peers_still_hear_outlasts_the_drivers_own_trouble():
    scene = Scene().settle()
    scene.pods["w1"].hidden_from_driver = True
    scene.run(100, every=10)
    assert scene.status.epoch == 1


def test_drivers_absence_does_not_count_as_a_workers_silence():
    scene = Scene(target=1).settle()
    scene.pods["w0"].hidden_from_driver = True
    scene.step()
    scene.pass_time(500)
    scene.step()
    scene.pods["w0"].hidden_from_driver = False
    assert (scene.settle().status.epoch, scene.created) == (1, ["w0"])


def test_ranks_whose_output_waits_for_its_reader_are_not_taken_for_unkillable():
    scene = Scene().settle()
    scene.pods["w2"].unkillable = True
    scene.pods["w2"].note(ranks_alive=False)
    scene.exit("w1", 3)
    scene.run(100, every=10)
    assert scene.created == ["w0", "w1", "w2"]
