"""Any run of bad luck, with a driver that dies at any instant. `Scene.step` checks each decision."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ebbtide_operator.lifecycle import Signal, WorkerState
from tests.lifecycle.scene import Scene

TO_A_WORKER = ["notice", "advise", "withdraw", "drain", "power off", "vanish", "lose"]
TO_THE_JOB = ["step", "step", "settle", "die", "wait", "sleep", "scale", "suspend", "places", "hang"]


def happen(scene, what, number):
    if what in TO_A_WORKER:
        running = [pod.name for pod in scene.pods.values() if pod.is_up]
        if running:
            happen_to_worker(scene, what, running[number % len(running)])
        return
    match what:
        case "step":
            scene.step()
        case "settle":
            scene.settle()
        case "die":
            scene.step(actions_taken=number % 4)
        case "wait":
            scene.run(1 + number)
        case "sleep":
            scene.pass_time(100 * number)
        case "scale":
            scene.job.spec.workers.target = scene.job.spec.workers.min + number % 4
        case "suspend":
            scene.job.spec.suspend = number < 3
        case "places":
            scene.places["spot"] = number
        case "hang":
            scene.stops_hang, scene.boots_hang = bool(number & 1), bool(number & 2)


def happen_to_worker(scene, what, name):
    match what:
        case "notice" | "advise" | "withdraw":
            scene.signal(name, {"notice": Signal.NOTICE, "advise": Signal.ADVISORY}.get(what))
        case "drain":
            scene.drain(name)
        case "power off":
            scene.power_off(name)
        case "vanish":
            del scene.pods[name]
        case "lose":
            scene.pods[name].become(state=WorkerState.LOST)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.integers(1, 2),
    st.booleans(),
    st.lists(
        st.tuples(st.sampled_from(TO_A_WORKER + TO_THE_JOB), st.integers(0, 7)), min_size=15, max_size=50
    ),
)
def test_job_survives_any_loss_of_capacity_and_then_releases_everything(minimum, has_runtime, story):
    scene = Scene(minimum=minimum, has_runtime=has_runtime, backoffLimit=0, pools=["spot", "on-demand"])
    scene.step()
    for what, number in story:
        happen(scene, what, number)

    scene.job.spec.suspend = scene.stops_hang = scene.boots_hang = False
    scene.run(1500, every=100)
    target = scene.job.spec.workers.target
    assert (scene.status.phase, scene.status.failures) == ("Running", 0)
    assert scene.status.ranks == target or not has_runtime
    assert all(scene.pods[name].is_computing for name in scene.members)
    assert all(record.lost_work_seconds >= 0 for record in scene.status.history)

    scene.finish()
    scene.run(60, every=20)
    assert scene.status.phase == "Succeeded"
    assert all(pod.worker.state is WorkerState.EXITED or pod.worker.deleting for pod in scene.pods.values())
