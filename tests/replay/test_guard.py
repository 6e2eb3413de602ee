"""Each way of breaking the replay rule, and each foreign checkpoint, is a clear error."""

import textwrap

import numpy as np
import pytest

TASKS = """
RATE = 0.5

def helper(tile):
    return tile * RATE

@et.task
def scale(tile: et.InOut, factor):
    tile += helper(tile) * factor

with et.Runtime() as rt:
    x = rt.put(np.load("input.npy"), tile=(500,))
{body}
    if os.environ.get("NOTICE"):
        rt.get(x)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(600)
    rt.get(x)
    rt.once(lambda: print("finished"))
"""
HONEST = "scale(x.tile(0), 2.0)"
INPUT = np.linspace(1, 2, 1000)


def program(job, body=HONEST, *, data=INPUT, edit=("", "")):
    np.save(job.folder / "input.npy", data)
    return job.script(TASKS.format(body=textwrap.indent(body, "    ")).replace(*edit))


def stopped(job, script, **options):
    outcome = job.run(script, NOTICE=1, **options)
    assert outcome.code == 75, outcome.err
    return job.chunks()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("if rt.rank == 0:\n    rt.get(x)", "the calls differ"),
        ("if rt.rank == 1:\n    rt.get(x)", "the calls differ"),
        ("if rt.rank == 0:\n    rt.once(lambda: print('effect'))", "the calls differ"),
        ("scale(x.tile(rt.rank), 1.0)", "the calls differ"),
        ("scale(x.tile(0), rt.rank)", "the arguments of a task differ"),
        ("scale(x.tile(0), time.time())", "the arguments of a task differ"),
        ("rt.put(np.random.default_rng().random(5))", "the data given to `put`"),
        ("RATE = rt.rank\nscale(x.tile(0), 1.0)", "`RATE`, which `scale` names"),
    ],
)
def test_ranks_that_differ_end_with_the_reason_and_not_a_hang(job, body, reason):
    outcome = job.run(program(job, body), ranks=2)

    assert outcome.code == 1
    assert "disagree: " in outcome.err
    assert reason in outcome.err
    assert "script.py:" in outcome.err
    assert outcome.out == ""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("scale(x.tile(0), rt.size)", "the arguments of a task differ"),
        ("for _ in range(rt.size):\n    scale(x.tile(0), 1.0)", "the calls differ"),
        ("scale(x.tile(0), np.random.rand())", "the arguments of a task differ"),
        ("rt.iterate(lambda step, state: state, np.random.default_rng(), 3)", "the first state"),
    ],
)
def test_calls_that_change_between_epochs_are_refused(job, body, reason):
    script = program(job, body)
    stopped(job, script)

    outcome = job.run(script, ranks=2)

    assert outcome.code == 1
    assert outcome.err.count("Cannot resume") == 1
    assert reason in outcome.err


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"data": np.where(np.arange(1000) == 7, 0, INPUT)}, "the data given to `put` at script.py"),
        ({"data": np.nextafter(INPUT, 3)}, "the data given to `put` at script.py"),
        ({"edit": ("tile += helper", "tile -= helper")}, "the code of `scale`"),
        ({"edit": ("tile * RATE", "tile / RATE")}, "the code of `scale`"),
        ({"edit": ("RATE = 0.5", "RATE = 0.6")}, "`RATE`, which `scale` names"),
        ({"body": "scale(x.tile(0), 3.0)"}, "the arguments of a task differ"),
        ({"body": "sys.exit()"}, "one run reaches its end"),
    ],
)
def test_foreign_checkpoint_is_refused_and_left_intact(job, change, reason):
    before = stopped(job, program(job))

    outcome = job.run(program(job, **change), job_id="other", epoch=1, ranks=2)

    assert outcome.code == 1
    assert reason in outcome.err
    assert "Traceback" not in outcome.err
    assert job.chunks() == before
    assert job.run(program(job)).out == "finished\n"


def test_other_input_is_refused_on_another_cpu_too(job):
    stopped(job, program(job))
    if not np.show_config("dicts")["SIMD Extensions"].get("found"):
        pytest.skip("NumPy has only its baseline loops on this CPU")
    other = {"NPY_DISABLE_CPU_FEATURES": " ".join(np.show_config("dicts")["SIMD Extensions"]["found"])}

    refused = job.run(program(job, data=np.where(np.arange(1000) == 7, 1.1, INPUT)), **other)
    rounded = job.run(program(job, data=np.nextafter(INPUT, 3)), **other)

    assert "the data given to `put`" in refused.err
    assert rounded.out == "finished\n", rounded.err


HELD = """
import dataclasses, physics.kernels

@dataclasses.dataclass
class Medium:
    forcing: np.ndarray

    def response(self):
        return 2

SHAPE, MEDIUM = np.sin, Medium(np.ones(3))

def main():
    import physics.units as units

    @et.task
    def push(tile: et.InOut):
        tile += SHAPE(physics.kernels.force() * units.METRE * MEDIUM.response())

    class Solver:
        def step(self, number, state):
            push(state)
            return state

    solver = Solver()
    solver.sources = np.arange(5.0)
    with et.Runtime() as rt:
        rt.get(rt.iterate(solver.step, rt.zeros((1,)), 5))
        if os.environ.get("NOTICE"):
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(600)

main()
"""


def test_changes_are_found_through_packages_classes_and_objects(job):
    def write(old="", new=""):
        (job.folder / "physics").mkdir(exist_ok=True)
        for name, source in {"kernels": "def force():\n    return 3\n", "units": "METRE = 1.0\n"}.items():
            (job.folder / "physics" / f"{name}.py").write_text(source.replace(old, new))
        return job.script(HELD.replace(old, new))

    stopped(job, write(), PYTHONDONTWRITEBYTECODE=1)
    changes = {
        ("return 3", "return 4"): "the code of",
        ("return 2", "return 5"): "the code of",
        ("METRE = 1.0", "METRE = 0.3"): "`units.METRE`",
        ("np.sin", "np.cos"): "`SHAPE`",
        ("np.ones(3)", "np.zeros(3)"): "`MEDIUM`",
        ("arange(5.0)", "arange(1.0, 6.0)"): "`step`, which",
    }
    for change, reason in changes.items():
        assert reason in job.run(write(*change), PYTHONDONTWRITEBYTECODE=1).err, change
    assert job.run(write()).code == 0


def test_comments_and_moved_lines_do_not_matter(job):
    stopped(job, program(job))
    assert job.run(program(job, edit=("    tile +=", "    # why\n\n    tile +="))).out == "finished\n"


def test_a_fix_to_a_task_resumes_when_accepted_but_other_data_does_not(job):
    stopped(job, program(job))
    fixed = ("tile += helper", "tile -= helper")

    assert "`put`" in job.run(program(job, data=INPUT + 1, edit=fixed), accept_changed_code=1).err
    assert job.run(program(job, edit=fixed), accept_changed_code=1).out == "finished\n"


def test_a_change_to_steps_that_would_be_skipped_is_refused(job):
    body = "factor = {}\ndef body(step, state):\n    scale(state.tile(0), factor)\n    return state\n"
    body += "rt.iterate(body, x, 50)"
    stopped(job, program(job, body.format(0.001)))

    assert "the arguments of a task differ" in job.run(program(job, body.format(0.002))).err
