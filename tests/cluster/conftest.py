import os

import pytest

from tests.cluster.commands import EXAMPLES, CommandFailed
from tests.cluster.kubectl import OPERATOR_NAMESPACE, Cluster
from tests.cluster.providers import Kind, Namespaces


@pytest.fixture(scope="session")
def provider():
    obstacles = []
    for candidate in (Kind(), Namespaces()):
        if not (obstacle := candidate.obstacle()):
            with candidate.running():
                yield candidate
            return
        obstacles.append(f"{type(candidate).__name__.lower()}: {obstacle}")
    required = os.environ.get("CI") == "true" or os.environ.get("EBBTIDE_TEST_STRICT")
    (pytest.fail if required else pytest.skip)(f"no test cluster can run here ({'; '.join(obstacles)})")


@pytest.fixture(scope="session")
def installed(provider):
    """As docs/kubernetes.md has it, and with Pod Security `restricted` for the operator and the jobs."""
    cluster = Cluster(provider)
    cluster.kubectl("label", "node", cluster.on_demand_node, "karpenter.sh/capacity-type=on-demand")
    cluster.kubectl("label", "node", *cluster.spot_nodes, "karpenter.sh/capacity-type=spot")
    cluster.kubectl("create", "namespace", OPERATOR_NAMESPACE)
    restricted = "pod-security.kubernetes.io/enforce=restricted"
    cluster.kubectl("label", "namespace", "default", OPERATOR_NAMESPACE, restricted)
    cluster.helm_install("ebbtide", OPERATOR_NAMESPACE)
    cluster.wait_for_operator()
    for node in cluster.spot_nodes:  # tainted only now, so that the operator was free to choose one
        cluster.reset_spot_node(node)
    cluster.kubectl("apply", f"--filename={EXAMPLES / 'pools.yaml'}")
    cluster.provide_claim("scratch")
    return cluster


@pytest.fixture
def cluster(installed):
    """Left without jobs. What they did is printed, which pytest shows if the test failed."""
    yield installed
    print(installed.kubectl("get", "hpcjobs", "--output=jsonpath={.items[*].status}"))
    print(installed.kubectl("get", "pods", "--output=wide"))
    for selection in (
        ["--selector=ebbtide.dev/job", "--prefix"],
        ["--selector=app.kubernetes.io/name=ebbtide", f"--namespace={OPERATOR_NAMESPACE}"],
    ):
        try:
            print(installed.kubectl("logs", *selection, "--tail=40", "--pod-running-timeout=1s"))
        except CommandFailed as error:  # a pod that never started has no log
            print(error)
    installed.kubectl("delete", "hpcjobs", "--all", "--cascade=foreground", "--timeout=3m")


@pytest.fixture
def spot_nodes(cluster):
    """For a test that disturbs them."""
    yield cluster.spot_nodes
    for node in list(cluster.powered_off):
        cluster.power_on(node)
    for node in cluster.spot_nodes:
        cluster.reset_spot_node(node)
