"""The cluster as its users see it."""

import json

import yaml

from tests.cluster.commands import EXAMPLES, REPOSITORY, wait_until
from tests.cluster.providers import IMAGES

OPERATOR_NAMESPACE = "ebbtide-system"
NOTICE_TAINT = "aws-node-termination-handler/spot-itn"
SPOT_TAINT = "cloud.google.com/gke-spot"


class Cluster:
    def __init__(self, provider):
        self.provider = provider
        self.on_demand_node, *self.spot_nodes = provider.nodes
        self.powered_off = set()

    def kubectl(self, *arguments, stdin=""):
        return self.provider.run("kubectl", *arguments, stdin=stdin)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "--output=json"))

    def apply(self, manifest, *options):
        return self.kubectl("apply", "--filename=-", *options, stdin=json.dumps(manifest))

    def patch(self, kind, name, change, *options):
        return self.kubectl("patch", kind, name, "--type=merge", f"--patch={json.dumps(change)}", *options)

    def helm_install(self, release, namespace):
        repository, tag = IMAGES["operator"].split(":")
        self.provider.run(
            *("helm", "install", release, REPOSITORY / "charts" / "ebbtide", f"--namespace={namespace}"),
            f"--set=image.repository={repository},image.tag={tag}",
        )

    def provide_claim(self, name):
        """The example's claim, bound to an empty folder that all nodes share. Returns that folder."""
        folder = self.provider.shared_folder / name
        folder.mkdir(exist_ok=True)
        folder.chmod(0o1777)
        claim = yaml.safe_load((EXAMPLES / "checkpoint-claim.yaml").read_text()) | {
            "metadata": {"name": name}
        }
        volume = {
            "capacity": claim["spec"]["resources"]["requests"],
            "accessModes": claim["spec"]["accessModes"],
            "hostPath": {"path": f"{self.provider.shared_folder_on_nodes}/{name}"},
            "claimRef": {"namespace": "default", "name": name},
        }
        self.apply(claim | {"kind": "PersistentVolume", "spec": volume})
        self.apply(claim)
        self.kubectl("wait", f"pvc/{name}", "--for=jsonpath={.status.phase}=Bound", "--timeout=1m")
        return folder

    def operator_pods(self):
        pods = self.get("pods", f"--namespace={OPERATOR_NAMESPACE}")["items"]
        return {pod["metadata"]["name"]: pod for pod in pods if "deletionTimestamp" not in pod["metadata"]}

    def operator_log(self, pod):
        return self.kubectl("logs", f"--namespace={OPERATOR_NAMESPACE}", pod)

    def leader(self):
        leases = self.get("leases", f"--namespace={OPERATOR_NAMESPACE}")["items"]
        return leases[0]["spec"].get("holderIdentity") if leases else None

    def wait_for_operator(self):
        self.kubectl(
            "rollout",
            "status",
            "deployment/ebbtide-operator",
            f"--namespace={OPERATOR_NAMESPACE}",
            "--timeout=3m",
        )
        wait_until("the operator to lead", lambda: self.leader() in self.operator_pods())

    def metrics(self):
        """Each sample's value, by its name and labels as /metrics prints them."""
        service = f"/api/v1/namespaces/{OPERATOR_NAMESPACE}/services/ebbtide-metrics:metrics"
        lines = self.kubectl("get", f"--raw={service}/proxy/metrics").splitlines()
        samples = (line.rpartition(" ") for line in lines if line.startswith("ebbtide_"))
        return {name: float(value) for name, _, value in samples}

    def power_off(self, node):
        self.powered_off.add(node)
        self.provider.power_off(node)

    def power_on(self, node):
        self.provider.power_on(node)
        self.powered_off.remove(node)

    def give_notice(self, node):
        self.kubectl("taint", "node", node, f"{NOTICE_TAINT}=now:NoSchedule")

    def reset_spot_node(self, node):
        """Spot as GKE taints it and Karpenter labels it, with no notice, cordon or GPU taint."""
        taints = [{"key": SPOT_TAINT, "value": "true", "effect": "NoSchedule"}]
        labels = {"karpenter.sh/capacity-type": "spot", "nvidia.com/gpu.present": None}
        self.patch(
            "node", node, {"metadata": {"labels": labels}, "spec": {"taints": taints, "unschedulable": None}}
        )
