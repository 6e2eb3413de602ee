import json
import tomllib
from pathlib import Path

import pytest
import yaml

from ebbtide_operator.api import HPCJob, HPCNodePool
from ebbtide_operator.kube.crds import render

REPOSITORY = Path(__file__).parents[2]


@pytest.mark.parametrize("folder", ["crds", "charts/ebbtide/crds"])
def test_committed_crds_match_the_models(folder):
    committed = {path.name: path.read_text() for path in (REPOSITORY / folder).iterdir()}
    is_current = committed == render()  # a plain boolean spares pytest a diff of thousands of lines
    assert is_current, "run `make crds`"


def test_crds_fit_the_annotation_that_kubectl_apply_keeps_them_in():
    assert all(len(json.dumps(yaml.safe_load(text))) < 256 * 1024 for text in render().values())


def test_chart_has_the_version_of_the_package():
    chart = yaml.safe_load((REPOSITORY / "charts/ebbtide/Chart.yaml").read_text())
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert chart["version"] == chart["appVersion"] == project["version"]


def test_examples_satisfy_the_models():
    manifests = [
        m for path in REPOSITORY.glob("examples/*.yaml") for m in yaml.safe_load_all(path.read_text())
    ]
    pools = {HPCNodePool.model_validate(m).metadata.name for m in manifests if m["kind"] == "HPCNodePool"}
    jobs = [HPCJob.model_validate(m) for m in manifests if m["kind"] == "HPCJob"]
    assert {pool for job in jobs for pool in job.spec.pools} == pools
