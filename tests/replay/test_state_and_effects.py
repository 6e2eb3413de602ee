"""A program with random numbers, Python state and output files gives an undisturbed run's results."""

import json
import signal

import numpy as np
import pytest
from numpy.lib.introspect import opt_func_info

from tests.replay.epochs import PROGRAMS, Job, wait_until

WALK = PROGRAMS / "random_walk.py"
STEPS = 60
STOPS = [(200, 2), (400, 1), (2000, 2)]
both_styles = pytest.mark.parametrize("style", ["loop", "iterate"])


def files_of(job):
    return {path.name: path.read_bytes() for path in job.folder.glob("out/[!.]*")}


def interrupt(job, style, number, *, ranks, after_steps=3, **options):
    commits = job.commits()
    epoch = job.start(WALK, style, STEPS, ranks=ranks, **options)
    wait_until(lambda: epoch.out.count("\n") >= after_steps or not epoch.running, "steps")
    if number == signal.SIGKILL:
        wait_until(lambda: job.commits() > commits or not epoch.running, "a checkpoint")
    epoch.signal(number, ranks=slice(-1, None))
    return epoch.outcome()


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    job = Job(tmp_path_factory.mktemp("undisturbed"))
    outcome = job.run(WALK, "loop", STEPS)
    assert outcome.code == 0, outcome.err
    return outcome.out, files_of(job)


@both_styles
def test_notices_repeat_no_line_and_no_append(job, style, undisturbed):
    outcomes = [interrupt(job, style, signal.SIGTERM, ranks=ranks) for ranks in (3, 1, 2)]
    outcomes.append(job.run(WALK, style, STEPS, ranks=2))

    assert all("ebbtide: Stopped" in outcome.err for outcome in outcomes[:3])
    assert (outcomes[1].code, outcomes[3].code) == (75, 0)
    assert ("".join(outcome.out for outcome in outcomes), files_of(job)) == undisturbed


@both_styles
def test_kills_repeat_only_what_came_after_the_last_checkpoint(job, style, undisturbed):
    for ranks in (2, 3):
        assert interrupt(
            job, style, signal.SIGKILL, ranks=ranks, after_steps=8, checkpoint_interval=0.05
        ).code
    last = job.run(WALK, style, STEPS)

    assert last.code == 0, last.err
    assert "step 0:" not in last.out
    files = files_of(job)
    files["appended.txt"] = b"".join(dict.fromkeys(files["appended.txt"].splitlines(keepends=True)))
    assert files == undisturbed[1]


@both_styles
def test_resume_on_a_cpu_with_other_features_agrees_to_rounding(job, style, undisturbed):
    targets = {
        target for loop in opt_func_info("exp")["exp"].values() for target in loop["available"].split()
    }
    features = " ".join(
        sorted(target for target in targets if "baseline" not in target and "(" not in target)
    )
    if not features:
        pytest.skip("NumPy has only its baseline loops on this CPU")
    assert interrupt(job, style, signal.SIGTERM, ranks=1, after_steps=20).code == 75

    outcome = job.run(WALK, style, STEPS, ranks=2, NPY_DISABLE_CPU_FEATURES=features)

    assert outcome.code == 0, outcome.err
    assert "step 0:" not in outcome.out
    summary, expected = (json.loads(files["summary.json"]) for files in (files_of(job), undisturbed[1]))
    np.testing.assert_allclose(summary["spreads"], expected["spreads"], rtol=1e-12)
    assert summary["next"] == expected["next"]


def test_stop_waits_for_a_running_effect_and_does_not_repeat_it(job):
    script = job.script("""
        def slow_append():
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(0.5)
            with open("effects", "a") as file:
                file.write("x")
            return time.time()

        with et.Runtime() as rt:
            print(rt.replaying)
            first = rt.once(slow_append)
            rt.once(lambda: open("seen", "w").write(repr(first)))
    """)
    first, second = job.run(script), job.run(script)

    assert (first.code, second.code) == (75, 0)
    assert first.out + second.out == "False\n"
    assert (job.folder / "effects").read_text() == "x"
    assert (job.folder / "seen").exists()


def test_stop_abandons_a_long_task_and_keeps_those_before_it(job):
    script = job.script("""
        @et.task
        def grow(tile: et.InOut, number: int):
            with open("ran", "a") as file:
                file.write(str(number))
            tile += 1
            time.sleep(0.1)
            if number == 2 and os.environ.get("NOTICE"):
                os.kill(os.getpid(), signal.SIGTERM)
                time.sleep(600)

        with et.Runtime() as rt:
            count = rt.put([0])
            for number in range(4):
                grow(count, number)
            print(rt.get(count))
    """)
    assert job.run(script, NOTICE=1).code == 75
    assert job.run(script).out == "[4]\n"
    assert (job.folder / "ran").read_text() == "012" + "23"


def test_stop_keeps_the_work_of_a_rank_that_is_far_behind_an_idle_one(job):
    script = job.script("""
        import ebbtide.tasks.graph
        ebbtide.tasks.graph.MAX_PENDING_NODES = 16

        @et.task
        def bump(tile: et.InOut, number: int):
            tile += 1
            time.sleep(0.5 if number > int(sys.argv[1]) else 0.001)  # a slow disk must not let it finish
            os.write(2, f"ran {number}\\n".encode())
            if number == int(sys.argv[1]):
                os.kill(os.getpid(), signal.SIGTERM)

        with et.Runtime() as rt:
            count = rt.zeros((1,))
            for number in range(2000):
                bump(count, number)
            if (total := rt.get(count)[0]) and rt.rank == 0:
                print(total)
    """)
    # The second epoch stops long before it has replayed as far as the idle rank had come.
    epochs = [job.run(script, stop, ranks=ranks, checkpoint_interval=0.1) for stop, ranks in STOPS]
    firsts = [int(epoch.err.split("ran ")[1].split()[0]) for epoch in epochs]

    assert firsts[0] == 0
    assert all(first >= stop for first, (stop, _) in zip(firsts[1:], STOPS, strict=False))
    assert epochs[-1].out == "2000.0\n"


def test_process_pool_can_end_its_workers(job):
    script = job.script("""
        import multiprocessing

        with et.Runtime() as rt:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                pool.apply_async(time.sleep, (600,))
                time.sleep(0.2)
    """)
    assert job.run(script).code == 0


def test_iterate_keeps_the_store_and_the_replay_small(job):
    script = job.script("""
        @et.task
        def bump(tile: et.InOut):
            tile += 1

        def body(step, state):
            os.write(2, b".")
            bump(state)
            rt.get(state)
            if step == int(sys.argv[1]):
                os.kill(os.getpid(), signal.SIGTERM)
            return state

        with et.Runtime() as rt:
            print(rt.get(rt.iterate(body, rt.zeros((1000,)), 6000))[0])
    """)
    assert job.run(script, 5000, checkpoint_interval=0.02).code == 75
    stored = sum(map(len, job.chunks().values()))
    resumed = job.run(script, -1)

    assert resumed.out == "6000.0\n"
    assert resumed.err.count(".") < 3000
    assert stored < 5000 * 8000 / 4


def test_nested_loops_and_arrays_outside_the_last_state_survive_a_resume(job):
    script = job.script("""
        @et.task
        def advance(new: et.Out, old: et.In):
            time.sleep(0.002)
            new += old * 0.5 + 1

        def inner(step, pair):
            advance(pair[1], pair[0])
            return pair[::-1]

        def outer(step, state):
            pair = rt.iterate(inner, (state, rt.zeros((2,))), 7)
            if rt.get(pair[0])[0] and step == int(sys.argv[1]):
                os.kill(os.getpid(), signal.SIGTERM)
            return pair[0]

        with et.Runtime() as rt:
            first = rt.zeros((2,))
            last = rt.iterate(outer, first, 60)
            print(rt.get(first), rt.get(last))
    """)
    assert job.run(script, 20).code == 75
    assert job.run(script, -1).out == "[1.96875 1.96875] [2. 2.]\n"


def test_each_runtime_of_a_script_resumes_from_its_own_checkpoint(job):
    script = job.script("""
        for name in ("first", "second"):
            with et.Runtime() as rt:
                rt.once(lambda: print(name))
                if name == "second" and os.environ.get("NOTICE"):
                    os.kill(os.getpid(), signal.SIGTERM)
                    time.sleep(600)
                rt.once(lambda: print(name, "ends"))
    """)
    assert job.run(script, NOTICE=1).out == "first\nfirst ends\nsecond\n"
    assert job.run(script, ranks=2).out == "second ends\n"


def test_finished_job_starts_afresh_but_its_own_next_epoch_does_not(job):
    script = job.script("""
        with et.Runtime() as rt:
            rt.once(lambda: print("work"))
    """)
    assert job.run(script, job_id="a", epoch=1).out == "work\n"
    assert job.run(script, job_id="a", epoch=2).out == ""
    assert job.run(script, job_id="b", epoch=1).out == "work\n"
