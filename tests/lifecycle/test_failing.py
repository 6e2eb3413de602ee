import pytest

from ebbtide_operator.lifecycle import Rules, WorkerState
from tests.lifecycle.scene import Scene

TRACEBACK = (
    'Traceback (most recent call last):\n  File "heat.py", line 7\nZeroDivisionError: division by zero'
)


@pytest.mark.parametrize(("kind", "reason"), [("Application", "ProgramRaised"), ("Replay", "ReplayRefused")])
def test_error_that_would_recur_ends_the_job_at_once(kind, reason):
    scene = Scene().settle()
    scene.exit("w2", 15)
    scene.pass_time(0.01)
    scene.exit("w1", 1, failure=(kind, TRACEBACK))
    scene.settle()
    failure = scene.status.failure
    assert (scene.status.phase, scene.status.epoch) == ("Failed", 1)
    assert (failure.reason, failure.rank, failure.message) == (reason, 1, TRACEBACK)
    assert scene.condition("Failed").message == "rank 1 raised ZeroDivisionError: division by zero"


def test_crashes_are_retried_after_a_growing_pause_up_to_the_limit():
    scene = Scene(backoffLimit=2).settle()
    for pause in (1, 2):
        scene.exit("w1", -11)
        scene.settle()
        scene.run(pause - 0.5, every=0.5)
        assert scene.members == []
        scene.run(0.5, every=0.5)
        assert scene.epochs[-1] == (3, "Crash")
    scene.exit("w1", -11)
    failure = scene.settle().status.failure
    assert (scene.status.phase, scene.created) == ("Failed", ["w0", "w1", "w2"])
    assert (failure.rank, failure.exit_code, failure.last_lines) == (1, 139, ["last words"])
    assert "SIGSEGV" in failure.message


@pytest.mark.parametrize("failure", [None, ("Application", TRACEBACK), ("Transport", "connection reset")])
def test_exit_is_not_the_programs_fault_if_a_peer_then_proves_dead(failure):
    scene = Scene(backoffLimit=0).settle()
    scene.exit("w0", 1, failure)
    scene.step(actions_taken=0)  # w2's answer in this pass may be older than the exit
    scene.power_off("w2")
    scene.run(5)
    assert (scene.status.phase, scene.status.failures, scene.epochs[1][1]) == ("Running", 0, "Lost")


def test_ranks_killed_by_a_node_that_shuts_down_are_no_crash():
    scene = Scene(backoffLimit=0).settle()
    scene.exit("w0", -9)
    scene.step()
    scene.notice("w0")
    scene.settle()
    assert (scene.status.failures, scene.epochs[1][1]) == (0, "Notice")


def test_any_number_of_losses_never_fails_the_job():
    scene = Scene(backoffLimit=0).settle()
    for _ in range(20):
        scene.pods[scene.members[0]].become(state=WorkerState.LOST)
        scene.run(100, every=50)
    assert (scene.status.phase, scene.status.failures) == ("Running", 0)


def test_mpi_error_with_all_peers_alive_restarts_without_counting():
    scene = Scene(backoffLimit=0).settle()
    scene.exit("w1", 1, ("Transport", "connection reset"))
    scene.run(3)
    assert (scene.epochs[1:], scene.status.failures) == ([(3, "Restart")], 0)


@pytest.mark.parametrize(("code", "phase"), [(3, "Failed"), (75, "Failed"), (-11, "Failed"), (-9, "Running")])
def test_on_a_laptop_only_a_rank_killed_from_outside_is_tried_again(code, phase):
    scene = Scene(rules=Rules(retry_exit_codes=False)).settle()
    scene.exit("w1", code)
    scene.run(3)
    assert scene.status.phase == phase


def test_workers_that_run_out_of_memory_together_are_one_failure():
    scene = Scene(backoffLimit=1).settle()
    for name in scene.members:
        scene.pods[name].become(state=WorkerState.CRASHED, detail="OOMKilled")
    scene.run(3)
    assert (scene.status.phase, scene.status.failures, scene.epochs[1][1]) == ("Running", 1, "Crash")
    scene.pods[scene.members[0]].become(state=WorkerState.CRASHED, detail="OOMKilled")
    assert scene.settle().status.phase == "Failed"
    assert "OOMKilled" in scene.status.failure.message


def test_wrapper_that_exits_zero_after_a_stop_is_no_success():
    scene = Scene(target=1).settle()
    scene.checkpoint()
    scene.pods["w0"].note(stopped=True)
    scene.exit("w0", 0)
    assert (scene.settle().status.phase, scene.status.epoch) == ("Running", 2)


def test_failed_checkpoint_is_a_condition_and_one_event():
    scene = Scene().settle()
    scene.pods["w0"].note(checkpoint_error="No space left on device")
    scene.run(5)
    assert (scene.status.phase, scene.condition("Checkpointing").message) == (
        "Running",
        "No space left on device",
    )
    assert [event.reason for event in scene.events].count("CheckpointFailed") == 1


def test_out_of_memory_counts_even_if_the_worker_was_first_taken_for_lost():
    scene = Scene(target=2, backoffLimit=1).settle()
    for _ in range(2):
        scene.power_off(name := scene.members[-1])
        scene.run(6)
        assert name not in scene.members
        scene.pods[name].become(state=WorkerState.CRASHED, detail="OOMKilled")
        scene.run(70, every=10)
    assert (scene.status.phase, scene.status.failure.reason) == ("Failed", "WorkerCrashed")


def crash_workers_in(scene, pool, seconds):
    for _ in range(seconds):
        for pod in scene.pods.values():
            if pod.worker.state is WorkerState.STARTING:
                state = WorkerState.CRASHED if pod.pool in pool else WorkerState.RUNNING
                pod.become(state=state, address=f"{pod.name}:1", detail="StartError")
        scene.run(1)


def test_pool_whose_workers_cannot_start_is_passed_over_and_harms_no_running_job():
    scene = Scene(target=2, pools=["gpu", "cpu"], backoffLimit=0)
    scene.boots_hang = True
    crash_workers_in(scene, ["gpu"], 600)
    assert (scene.status.phase, scene.epochs, scene.status.history[0].pools) == (
        "Running",
        [(2, "Start")],
        ["cpu"],
    )
    assert len(scene.created) < 20


def test_job_whose_workers_can_start_in_no_pool_fails():
    scene = Scene(target=2, pools=["gpu", "cpu"])
    scene.boots_hang = True
    crash_workers_in(scene, ["gpu", "cpu"], 300)
    assert (scene.status.phase, "StartError" in scene.status.failure.message) == ("Failed", True)


def test_wrapper_that_exits_zero_after_a_task_raised_is_no_success():
    scene = Scene(target=1).settle()
    scene.exit("w0", 0, ("Application", TRACEBACK))
    assert (scene.settle().status.phase, scene.status.failure.reason) == ("Failed", "ProgramRaised")


def test_program_that_keeps_stopping_with_no_checkpoint_fails():
    scene = Scene(target=1).settle()
    for _ in range(5):
        scene.pods["w0"].note(stopped=True)
        scene.exit("w0", 75)
        scene.run(20, every=10)
    assert scene.status.phase == "Failed"


def test_rare_mpi_errors_in_a_long_job_do_not_add_up():
    scene = Scene(has_runtime=False).settle()
    for _ in range(6):
        scene.run(3600, every=1200)
        scene.exit("w1", 1, ("Transport", "connection reset"))
        scene.run(2)
    assert (scene.status.phase, scene.status.epoch) == ("Running", 7)


def test_agents_are_dismissed_and_keep_their_logs_however_late_the_driver_is():
    scene = Scene().settle()
    scene.finish()
    scene.step(actions_taken=0)
    scene.pass_time(100)
    assert [action.order.succeeded for action in scene.step().actions] == [True] * 3
