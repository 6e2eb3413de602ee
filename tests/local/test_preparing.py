import pytest

from ebbtide_operator.local.errors import CannotRun
from ebbtide_operator.local.preparing import holding, job_for_command, prepare


def test_default_directory_depends_on_the_command_and_not_on_the_rank_count():
    def directory(*command, ranks=1):
        return prepare(job_for_command(command), ranks=ranks).checkpoint_dir

    assert directory("sh", "a b") == directory("sh", "a b", ranks=5)
    assert len({directory("sh", "a b"), directory("sh", "a", "b"), directory("sh", "../../x.py")}) == 3
    assert directory("sh", "../../x.py").parent.parts == (".ebbtide", "checkpoints")


def test_command_line_is_taken_literally_and_a_manifest_is_expanded_as_on_a_cluster():
    words = ["sh", "$$", "$(RATE)", "$(date)"]
    job = job_for_command(words)
    assert prepare(job).command == words
    job.spec.main_container.update(command=words, env=[{"name": "RATE", "value": "0.5"}])
    assert prepare(job).command == ["sh", "$", "0.5", "$(date)"]


def test_rank_count_must_fill_whole_workers():
    job = job_for_command(["sh"])
    job.spec.ranks_per_worker = 2
    assert prepare(job, ranks=6).job.spec.workers.target == 3
    with pytest.raises(CannotRun, match="not a multiple"):
        prepare(job, ranks=3)


def test_directory_is_held_by_one_run_at_a_time_and_goes_if_it_stays_empty(tmp_path):
    directory = tmp_path / "new" / "store"
    with holding(directory), pytest.raises(CannotRun, match="another run"), holding(directory):
        pass
    assert list(tmp_path.iterdir()) == []
