import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from ebbtide_operator.kube.credentials import job_secret
from ebbtide_operator.kube.naming import label_value, name_prefix
from tests.kube.manifests import a_job

LABEL = r"[a-z0-9]([-a-z0-9]{0,70}[a-z0-9])?"
KEY = b"key"


@settings(derandomize=True, deadline=None)
@given(st.from_regex(rf"{LABEL}(\.{LABEL}){{0,2}}", fullmatch=True))
@example("a" * 45 + ".b")
@example("a" * 253)
def test_any_legal_job_name_gives_legal_names_and_labels(name):
    job = a_job(name)
    for owned in (f"{name_prefix(job)}9999999", job_secret(KEY, job).name):
        assert re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", owned)
    assert re.fullmatch(r"[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?", label_value(name))


def test_jobs_whose_long_names_begin_alike_share_nothing():
    one, other = a_job("a" * 100 + "1", uid="1"), a_job("a" * 100 + "2", uid="2")
    assert name_prefix(one) != name_prefix(other)
    assert label_value(one.metadata.name) != label_value(other.metadata.name)
    assert job_secret(KEY, one).value != job_secret(KEY, other).value


def test_new_key_gives_a_secret_of_another_name_and_neither_shows_its_value():
    old, new = job_secret(KEY, a_job()), job_secret(b"another", a_job())
    assert old.name != new.name
    assert old.value not in repr(old)
