import pytest

from tests.replay.epochs import Job


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path / "job")
