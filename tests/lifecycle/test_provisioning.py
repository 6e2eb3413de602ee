from ebbtide_operator.lifecycle import Signal
from tests.lifecycle.scene import Scene


def pools_of(scene):
    return [record.pools for record in scene.status.history]


def test_notice_on_the_only_gpu_node_moves_the_job_to_cpus_and_a_new_one_moves_it_back():
    scene = Scene(target=1, pools=["gpu", "cpu"], places={"gpu": 1}, poolTimeout="10s").settle()
    scene.notice("w0")
    scene.run(9)
    assert scene.status.phase == "Pending"
    scene.run(3)
    assert pools_of(scene) == [["gpu"], ["cpu"]]
    scene.places["gpu"] = 1
    scene.run(1)
    assert (pools_of(scene)[2:], scene.epochs[2:]) == ([["gpu"]], [(1, "Move")])
    assert [pod.pool for pod in scene.pods.values()] == ["gpu"]


def test_each_pool_is_asked_only_for_what_those_before_it_cannot_place():
    scene = Scene(target=4, minimum=4, pools=["a", "b", "c"], places={"a": 1, "b": 2}, poolTimeout=5)
    scene.run(30)
    assert sorted(scene.pods[name].pool for name in scene.members) == ["a", "b", "b", "c"]
    assert len(scene.created) == 4 + 3 + 1


def test_missing_pool_is_skipped_and_named():
    scene = Scene(pools=["gpu-spto", "cpu"])
    scene.pools = set()
    scene.settle()
    assert (scene.condition("WorkersReady").reason, scene.created) == ("PoolMissing", [])
    scene.pools = {"cpu"}
    scene.settle()
    assert pools_of(scene) == [["cpu"]]
    assert "gpu-spto" in scene.condition("WorkersReady").message


def test_job_leaves_a_pool_that_is_struck_from_its_list():
    scene = Scene(target=2, pools=["a", "b"]).settle()
    scene.job.spec.pools = ["b"]
    scene.settle()
    assert (pools_of(scene), list(scene.pods)) == ([["a"], ["b"]], ["w2", "w3"])


def test_replacements_that_keep_dying_young_are_asked_for_ever_more_slowly():
    scene = Scene(target=2)
    for _ in range(720):
        scene.pass_time(5)
        scene.settle()
        for name in scene.pods:
            scene.signal(name, Signal.NOTICE)
    assert 10 < len(scene.created) < 40
    assert scene.settle().condition("WorkersReady").reason == "ReplacementSlowed"
    scene.run(400, every=10)
    assert (scene.status.phase, scene.status.ranks) == ("Running", 2)
    scene.notice(scene.members[0])
    assert scene.settle().status.ranks == 2
