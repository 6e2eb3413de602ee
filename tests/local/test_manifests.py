import pytest

from ebbtide_operator.local.errors import CannotRun
from ebbtide_operator.local.manifests import read_job

JOB = """\
apiVersion: ebbtide.dev/v1alpha1
kind: HPCJob
metadata: {name: heat}
spec:
  workers: {min: 2, target: 3, max: 8}
  ranksPerWorker: 1
  checkpoint: {claimName: scratch, interval: 5m}
  template:
    spec:
      containers:
        - {name: sidecar, image: proxy}
        - name: main
          command: [python, heat.py]
          args: ["--steps", "10"]
          env: [{name: RATE, value: "0.5"}]
          resources: {requests: {cpu: 4}}
"""
POOL = (
    "apiVersion: ebbtide.dev/v1alpha1\nkind: HPCNodePool\nmetadata: {name: gpu}\nspec: {gpusPerWorker: 1}\n"
)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


def read(tmp_path, content):
    path = tmp_path / "job.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_job(path)


@pytest.mark.parametrize(
    "content",
    [
        JOB,
        JOB.replace("\n", "\r\n").encode("utf-8-sig"),
        JOB.encode("utf-16"),
        f"---\n{POOL}---\n{JOB}---\nkind: PersistentVolumeClaim\n---\n",
        JOB + "  pools:\nstatus: {phase: Succeeded}\n",
    ],
    ids=["plain", "bom-crlf", "utf-16", "several-documents", "empty-field-and-status"],
)
def test_manifest_is_read_however_it_was_saved(tmp_path, content):
    job = read(tmp_path, content)
    assert job.spec.command == ["python", "heat.py", "--steps", "10"]
    assert (job.spec.workers.target, job.spec.checkpoint.interval, job.status.phase) == (3, 300, "Pending")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("target:", "traget:", "spec.workers.traget: unknown field; did you mean target?"),
        (
            "ranksPerWorker",
            "ranks_per_worker",
            "spec.ranks_per_worker: unknown field; did you mean ranksPerWorker?",
        ),
        ("claimName", "claimname", "spec.checkpoint.claimname: unknown field; did you mean claimName?"),
        ("args:", "arg:", "spec.template.spec.containers[1].arg: unknown field; did you mean args?"),
        ("command:", "comand:", "containers[1].comand: unknown field; did you mean command?"),
        ("value:", "vaule:", "containers[1].env[0].vaule: unknown field; did you mean value?"),
        ("requests", "request", "resources.request: unknown field; did you mean requests?"),
        ("{name: heat}", "{name: heat, lables: {}}", "metadata.lables: unknown field; did you mean labels?"),
        ('"0.5"', "0.5", "env[0].value: must be a valid string, not 0.5"),
        ('"10"', "10", "containers[1].args must be a list of strings"),
        ("[python, heat.py]", "python heat.py", "containers[1].command must be a list of strings"),
        ("target: 3", "target: 9", "spec.workers: target (9) must not be above max (8)"),
        ("target: 3", "target: yes", "spec.workers.target: must be a valid integer, not True"),
        ("{min: 2, target: 3, max: 8}", "3", "spec.workers: must be a mapping of fields, not 3"),
        ("5m", "often", "spec.checkpoint.interval: 'often' is not a length of time"),
        ("v1alpha1", "v1", "apiVersion: must be 'ebbtide.dev/v1alpha1'"),
        ("kind: HPCJob", "kind: MPIJob", "expected one object with `kind: HPCJob`, but found MPIJob"),
        ("  ranksPerWorker: 1", "  workers: {target: 1}", "line 6: not valid YAML: workers is given twice"),
        ("  ranksPerWorker", "\tranksPerWorker", "line 6: not valid YAML"),
    ],
)
def test_mistake_is_refused_with_its_file_and_field(tmp_path, right, wrong, message):
    with pytest.raises(CannotRun) as refusal:
        read(tmp_path, JOB.replace(right, wrong))
    assert str(refusal.value).startswith(str(tmp_path / "job.yaml"))
    assert message in str(refusal.value).splitlines()[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found nothing"),
        ("print('hello')", "not a manifest"),
        (f"{JOB}---\n{JOB}", "found HPCJob, HPCJob"),
        (f"{JOB}---\n{POOL.replace('gpus', 'gpu')}", "did you mean gpusPerWorker"),
        (b"\x93NUMPY\x01\x00", "not UTF-8"),
        (BOMB, "more than 100000 values"),
        ("&a [*a]", "nested too deeply"),
        ("#" * (2 << 20), "larger than 1 MiB"),
    ],
    ids=["empty", "script", "two-jobs", "bad-pool", "binary", "aliases", "cycle", "huge"],
)
def test_file_that_is_not_one_job_is_refused(tmp_path, content, message):
    with pytest.raises(CannotRun, match=message):
        read(tmp_path, content)
