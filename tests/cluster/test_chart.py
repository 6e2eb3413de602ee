"""The operator as the chart installs it."""

import json

import pytest

from tests.cluster.commands import CommandFailed, wait_until
from tests.cluster.kubectl import OPERATOR_NAMESPACE

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1200)]


def operator_may(cluster, verb, resource, namespace="default", name="", group=""):
    resource, _, subresource = resource.partition("/")
    action = {
        "verb": verb,
        "group": group,
        "resource": resource,
        "subresource": subresource,
        "namespace": namespace,
        "name": name,
    }
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {
            "user": f"system:serviceaccount:{OPERATOR_NAMESPACE}:ebbtide-operator",
            "groups": ["system:authenticated", "system:serviceaccounts"],
            "resourceAttributes": action,
        },
    }
    answer = cluster.kubectl("create", "--filename=-", "--output=json", stdin=json.dumps(review))
    return json.loads(answer)["status"]["allowed"]


def test_operator_cannot_read_secrets_enter_pods_or_change_nodes_and_jobs(installed):
    assert operator_may(installed, "create", "pods")
    assert operator_may(installed, "get", "secrets", OPERATOR_NAMESPACE, "ebbtide-operator-key")
    denied = [
        *((verb, "secrets") for verb in ("get", "list", "watch")),
        ("get", "secrets", OPERATOR_NAMESPACE, "another"),
        ("create", "pods/exec"),
        ("get", "pods/exec"),
        ("patch", "pods"),
        *((verb, "nodes", "") for verb in ("patch", "update", "delete")),
        ("get", "nodes/proxy", ""),
        *((verb, "hpcjobs", "default", "", "ebbtide.dev") for verb in ("update", "patch", "delete")),
    ]
    assert [action for action in denied if operator_may(installed, *action)] == []


def test_operator_prefers_a_node_that_is_not_spot(installed):
    (pod,) = installed.operator_pods().values()
    assert pod["spec"]["nodeName"] == installed.on_demand_node


def test_second_release_is_refused(installed):
    with pytest.raises(CommandFailed, match="ebbtide-operator"):
        installed.helm_install("rival", "default")


def test_upgraded_operator_under_another_uid_leads_only_after_the_old_one_has_stopped(installed):
    old, namespace = installed.leader(), f"--namespace={OPERATOR_NAMESPACE}"
    # The old pod stays for as long as the new one is not counted as available.
    change = {"minReadySeconds": 500, "template": {"spec": {"securityContext": {"runAsUser": 1_000_123}}}}
    installed.patch("deployment", "ebbtide-operator", {"spec": change}, namespace)
    try:
        (new,) = wait_until("a second pod", lambda: installed.operator_pods().keys() - {old})
        installed.kubectl("wait", f"pod/{new}", "--for=condition=Ready", "--timeout=2m", namespace)
        wait_until("it to ask for the Lease", lambda: "waiting for the Lease" in installed.operator_log(new))
        assert installed.leader() == old
        assert "leading as" not in installed.operator_log(new)
    finally:
        installed.patch("deployment", "ebbtide-operator", {"spec": {"minReadySeconds": 0}}, namespace)
        installed.wait_for_operator()
    assert installed.leader() == new


def test_operator_stops_when_a_rival_has_the_lease_and_takes_over_once_that_is_silent(installed):
    pod, namespace = installed.leader(), f"--namespace={OPERATOR_NAMESPACE}"
    installed.patch("lease", "ebbtide-operator", {"spec": {"holderIdentity": "rival"}}, namespace)
    installed.wait_for_operator()
    assert installed.operator_pods()[pod]["status"]["containerStatuses"][0]["restartCount"] == 1
    last_words = installed.kubectl("logs", pod, "--previous", namespace).splitlines()[-1]
    assert last_words.startswith("error: could not renew the Lease")
