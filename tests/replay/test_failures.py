"""Errors end the job on all ranks, and trouble with the store loses no checkpoint."""

import signal

import pytest

from tests.replay.epochs import wait_until

COUNTER = """
    @et.task
    def bump(tile: et.InOut):
        time.sleep(0.01)
        tile += 1

    with et.Runtime() as rt:
        count = rt.zeros((4096,))
        if os.environ.get("SMALL_FILES"):
            import resource
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
        while not rt.once(lambda: os.path.exists("enough")):
            bump(count)
            print(rt.get(count.tile(0))[0])
"""


def counting(job, **options):
    epoch = job.start(job.script(COUNTER), **options)
    wait_until(lambda: epoch.out or not epoch.running, "the first step")
    return epoch


def stop(epoch):
    epoch.signal(signal.SIGTERM)
    outcome = epoch.outcome()
    assert outcome.code == 75, outcome.err
    return outcome


@pytest.mark.parametrize("ranks", [1, 3])
def test_task_that_raises_ends_all_ranks_with_the_users_traceback(job, ranks):
    script = job.script("""
        def reciprocal(number):
            return 1 / number

        @et.task
        def invert(tile: et.InOut, number: int):
            tile += reciprocal(number)

        with et.Runtime() as rt:
            x = rt.zeros((3,), tile=(1,))
            for index in range(3):
                invert(x.tile(index), 2 - index)
            print(rt.get(x))
    """)
    outcome = job.run(script, ranks=ranks)

    assert outcome.code == 1
    assert outcome.out == ""
    assert f"Task `invert`, called at {script}:15, raised on rank {ranks - 1}" in outcome.err
    assert "return 1 / number" in outcome.err
    assert outcome.err.count("ZeroDivisionError") == 1


@pytest.mark.parametrize("line", ["if rt.rank == 1: int('boom')", "rt.once(lambda: int('boom'))"])
def test_script_that_raises_on_one_rank_ends_the_others(job, line):
    script = job.script(f"""
        with et.Runtime() as rt:
            {line}
            rt.get(rt.zeros((1,)))
    """)
    outcome = job.run(script, ranks=2)

    assert outcome.code == 1
    assert line in outcome.err
    assert "ValueError" in outcome.err
    assert "ebbtide/tasks" not in outcome.err


def test_epoch_that_is_overtaken_stops_and_publishes_nothing(job):
    stale = counting(job, job_id="a", epoch=1, checkpoint_interval=0.05)
    fresh = counting(job, job_id="a", epoch=2)

    outcome = stale.outcome()
    stop(fresh)

    assert outcome.code == 1
    assert "Epoch 2 has taken over" in outcome.err
    assert "Epoch 2 has taken over" in job.run(job.script(COUNTER), job_id="a", epoch=1).err


def test_flipped_bit_is_an_error_and_never_a_fresh_start(job):
    stop(counting(job))
    (tiles,) = job.store.glob("chunks/*tiles*")
    tiles.write_bytes(bytes(byte ^ 1 for byte in tiles.read_bytes()))

    outcome = job.run(job.script(COUNTER), ranks=2)

    assert outcome.code == 1
    assert f"{tiles.name} fails its checksum" in outcome.err


def test_failed_write_is_reported_and_the_job_and_its_checkpoint_go_on(job):
    last = float(stop(counting(job)).out.split()[-1])
    before = job.chunks()

    epoch = counting(job, SMALL_FILES=1, checkpoint_interval=0.05)
    errors = job.folder / f"epoch-{job.epochs}.err"
    wait_until(lambda: "will be tried again" in errors.read_text(), "the failure")
    printed = len(epoch.out)
    wait_until(lambda: len(epoch.out) > printed, "more steps")
    epoch.signal(signal.SIGKILL)
    epoch.outcome()

    assert before.items() <= job.chunks().items() or job.commits() > 1
    assert all(len(content) != 20_000 for content in job.chunks().values())
    assert float(stop(counting(job)).out.split()[0]) > last


def test_unusable_directory_is_named(job):
    (job.folder / "file").touch()
    outcome = job.run(job.script(COUNTER), ranks=2, checkpoint_dir=job.folder / "file" / "store")

    assert outcome.code == 1
    assert "Cannot keep checkpoints in" in outcome.err
