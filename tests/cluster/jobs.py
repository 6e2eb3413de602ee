"""HPCJobs made from the examples, and followed as a user follows them."""

import json
import shutil
from pathlib import Path

import yaml

from tests.cluster.commands import EXAMPLES, wait_until

PROGRAMS = Path(__file__).parent / "programs"


def example(file, name=None):
    manifest = yaml.safe_load((EXAMPLES / file).read_text())
    if name:
        manifest["metadata"]["name"] = name
        pod_spec(manifest).pop("affinity", None)  # it selects pods by the example's name
    # All nodes share this machine's cores and memory.
    main_container(manifest)["resources"] = {"requests": {"cpu": "10m"}}
    return manifest


def python_job(name, *arguments, workers=1):
    manifest = example("marmousi.yaml", name)
    manifest["spec"]["workers"] = {"target": workers}
    main_container(manifest).update(command=["python"], args=list(arguments))
    return manifest


def pod_spec(manifest):
    return manifest["spec"]["template"]["spec"]


def main_container(manifest):
    return next(container for container in pod_spec(manifest)["containers"] if container["name"] == "main")


class Job:
    def __init__(self, cluster, manifest):
        """Applies it, with the test programs in its working directory."""
        self.cluster = cluster
        self.name = manifest["metadata"]["name"]
        self.folder = cluster.provider.shared_folder / "scratch" / "default" / self.name / "work"
        for folder in (self.folder.parent.parent, self.folder.parent, self.folder):
            if not folder.exists():
                folder.mkdir()
                folder.chmod(0o777)
        for file in PROGRAMS.glob("*.py"):
            Path(shutil.copy(file, self.folder)).chmod(0o644)
        cluster.apply(manifest)

    def get(self):
        path = f"/apis/ebbtide.dev/v1alpha1/namespaces/default/hpcjobs/{self.name}"
        return json.loads(self.cluster.kubectl("get", f"--raw={path}"))

    def status(self):
        return self.get().get("status", {})

    def wait(self, description, condition, seconds=120):
        """The first status that meets `condition`. It gives up as soon as the job has ended otherwise."""

        def met():
            status = self.status()
            if status and condition(status):
                return status
            ended = status.get("phase") in ("Succeeded", "Failed")
            assert not ended, f"{self.name} ended before {description}:\n{yaml.dump(status)}"
            return None

        return wait_until(f"{description} in {self.name}", met, seconds)

    def wait_for_phase(self, phase, seconds=120):
        return self.wait(f"phase {phase}", lambda status: status.get("phase") == phase, seconds)

    def wait_for_ranks(self, ranks, after_epoch=0):
        def running(status):
            return status["phase"] == "Running" and status["epoch"] > after_epoch and status["ranks"] == ranks

        return self.wait(f"{ranks} ranks after epoch {after_epoch}", running)

    def wait_for_progress(self, done):
        return self.wait(f"progress {done}", lambda status: status.get("progress", {}).get("done", 0) >= done)

    def wait_for_condition(self, type, text):
        def says(status):
            return any(c["type"] == type and text in c["message"] for c in status.get("conditions", []))

        return next(c for c in self.wait(f"{type} to say {text!r}", says)["conditions"] if c["type"] == type)

    def pods(self):
        pods = self.cluster.get("pods", f"--selector={self.status()['selector']}")["items"]
        return {pod["metadata"]["name"]: pod for pod in pods}

    def members(self, status):
        """The pod on each node that takes part in that epoch, in the order of ranks."""
        pods = self.pods()
        return {pods[m["name"]]["spec"]["nodeName"]: pods[m["name"]] for m in status["world"]["members"]}

    def wait_for_release(self):
        def released():
            return all(pod["status"]["phase"] == "Succeeded" for pod in self.pods().values())

        wait_until(f"{self.name} to release its pods", released)

    def events(self):
        selector = f"--field-selector=involvedObject.uid={self.get()['metadata']['uid']}"
        return self.cluster.get("events", selector)["items"]
