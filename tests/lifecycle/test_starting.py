from ebbtide_operator.lifecycle import CreateWorker, WorkerState, decide
from tests.lifecycle.scene import Scene


def test_new_job_asks_for_its_workers_and_runs_on_them():
    scene = Scene(target=3, ranksPerWorker=2)
    assert scene.step().actions == tuple(CreateWorker(f"w{n}", None) for n in range(3))
    assert scene.status.phase == "Pending"
    scene.step()
    assert scene.status.phase == "Starting"
    scene.settle()
    assert (scene.status.phase, scene.status.ranks, scene.epochs) == ("Running", 6, [(6, "Start")])
    assert scene.condition("Running").status == "True"


def test_undisturbed_job_needs_no_writes_and_no_actions():
    scene = Scene().settle()
    before = scene.status
    scene.pass_time(3600)
    decision = scene.step()
    assert (decision.status, decision.actions, decision.events) == (before, (), ())


def test_first_epoch_waits_a_while_for_the_rest_then_goes_on_smaller_and_grows():
    scene = Scene(target=3, minimum=2, places={None: 2}).settle()
    scene.run(19)
    assert scene.epochs == []
    scene.run(1)
    assert scene.epochs == [(2, "Start")]
    scene.places[None] = 3
    scene.run(1)
    assert scene.epochs == [(2, "Start"), (3, "Growth")]


def test_below_min_the_job_waits_for_ever_at_no_cost_and_says_why():
    scene = Scene(target=3, minimum=2, places={None: 1}).settle()
    scene.run(7200, every=600)
    assert (scene.status.phase, scene.status.failures, scene.created) == ("Pending", 0, ["w0", "w1", "w2"])
    assert "0/3 nodes are available" in scene.condition("WorkersReady").message


def test_refused_worker_is_asked_for_again_under_the_same_name():
    scene = Scene(target=1)
    scene.refusal = "exceeded quota"
    scene.settle()
    assert "exceeded quota" in scene.condition("WorkersReady").message
    scene.refusal = None
    scene.settle()
    assert scene.members == ["w0"]


def test_agent_that_never_answers_is_replaced():
    scene = Scene(target=1)
    scene.step()
    scene.pods["w0"].hidden_from_driver = True
    scene.run(100, every=10)
    assert scene.created == ["w0"]
    scene.run(40, every=10)
    assert scene.members == ["w1"]


def test_launch_that_always_hangs_fails_the_job_without_blaming_the_program():
    scene = Scene()
    scene.launches_hang = True
    scene.run(500, every=5)
    assert (scene.status.phase, scene.status.failures, scene.status.epoch) == ("Failed", 0, 5)
    assert "did not start" in scene.status.failure.message


def test_stale_status_deletes_no_worker_that_a_newer_one_asked_for():
    scene = Scene(target=1).settle()
    stale = scene.job.model_copy(deep=True)
    scene.job.spec.workers.target = 2
    scene.step()
    assert decide(stale, scene.observe(), scene.now).actions == ()


def test_finished_job_dismisses_its_agents_and_deletes_what_never_ran():
    scene = Scene(target=3, places={None: 2})
    scene.run(25)
    scene.finish()
    scene.settle()
    assert (scene.status.phase, scene.condition("Succeeded").status) == ("Succeeded", "True")
    assert {name: pod.worker.state for name, pod in scene.pods.items()} == dict.fromkeys(
        ["w0", "w1"], WorkerState.EXITED
    )
    assert scene.step().look_again_at is None


def test_agent_that_cannot_be_dismissed_is_deleted():
    scene = Scene(target=1).settle()
    scene.finish()
    scene.step(actions_taken=0)
    scene.pods["w0"].hidden_from_driver = True
    scene.run(20)
    assert not scene.pods
