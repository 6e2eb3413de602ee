"""Builds a worker's pod: the user's template, with what Ebbtide needs added around it."""

import copy
from pathlib import PurePosixPath

from ebbtide.protocol import environment, worker
from ebbtide_operator.api import HPCJob, HPCNodePool
from ebbtide_operator.kube import credentials
from ebbtide_operator.kube.client import Manifest
from ebbtide_operator.kube.naming import JOB_UID_LABEL, POOL_LABEL, label_value, owned_metadata

CLAIM_MOUNT = PurePosixPath("/ebbtide")
GPU = "nvidia.com/gpu"
HOSTNAME = "kubernetes.io/hostname"
GRACE_SECONDS = 120  # the longest notice that a cloud gives

SPOT_TOLERATIONS = (
    {"key": "cloud.google.com/gke-spot", "operator": "Exists"},
    {"key": "cloud.google.com/gke-preemptible", "operator": "Exists"},
    {"key": "kubernetes.azure.com/scalesetpriority", "operator": "Equal", "value": "spot"},
)
GPU_TOLERATIONS = ({"key": GPU, "operator": "Exists"}, {"key": "sku", "operator": "Equal", "value": "gpu"})

# A mesh's proxy breaks MPI's connections. The template can ask for one all the same.
NO_MESH_LABELS = {"sidecar.istio.io/inject": "false"}
NO_MESH_ANNOTATIONS = {"linkerd.io/inject": "disabled"}


class Contradiction(Exception):
    """The template asks for something that the pool rules out."""


def build_pod(job: HPCJob, name: str, pool: HPCNodePool | None, secret_name: str) -> Manifest:
    spec = copy.deepcopy(job.spec.template["spec"])
    main = spec["containers"][job.spec.main_container_index]
    _run_agent(job, main, secret_name)
    _mount_claim(job, spec, main)
    _mount_shared_memory(spec, main)
    _place(spec, main, pool)
    _spread(job, spec)
    main["image"] = job.status.images.get(main["image"], main["image"])
    spec["restartPolicy"] = "Never"  # the lifecycle replaces workers; a restarted one would rejoin nothing
    spec.setdefault("terminationGracePeriodSeconds", GRACE_SECONDS)
    spec.setdefault("enableServiceLinks", False)
    if not (spec.get("serviceAccountName") or spec.get("serviceAccount")):
        spec.setdefault("automountServiceAccountToken", False)
    return {"apiVersion": "v1", "kind": "Pod", "metadata": _metadata(job, name, pool), "spec": spec}


def _metadata(job: HPCJob, name: str, pool: HPCNodePool | None) -> Manifest:
    theirs = job.spec.template.get("metadata", {})
    ours = owned_metadata(job, name)
    pool_label = {POOL_LABEL: label_value(pool.metadata.name)} if pool else {}
    return ours | {
        "labels": NO_MESH_LABELS | theirs.get("labels", {}) | ours["labels"] | pool_label,
        "annotations": NO_MESH_ANNOTATIONS
        | {"kubectl.kubernetes.io/default-container": job.spec.main_container["name"]}
        | theirs.get("annotations", {}),
    }


def _run_agent(job: HPCJob, main: Manifest, secret_name: str) -> None:
    main["command"] = ["python", "-P", "-m", "ebbtide.agent", "--"]  # -P: no imports from the WORKDIR
    main["args"] = job.spec.command
    # On the host's network, declaring the port keeps two agents off one node.
    main.setdefault("ports", []).append({"name": "ebbtide-agent", "containerPort": worker.DEFAULT_PORT})
    # If the agent cannot even start, its last words reach the job's status.
    main.setdefault("terminationMessagePolicy", "FallbackToLogsOnError")
    _set_variable(main, worker.NAME, {"fieldRef": {"fieldPath": "metadata.name"}})
    _set_variable(main, worker.HOST, {"fieldRef": {"fieldPath": "status.podIP"}})
    _set_variable(main, worker.PORT, str(worker.DEFAULT_PORT))
    _set_variable(main, worker.SECRET, {"secretKeyRef": {"name": secret_name, "key": credentials.FIELD}})
    _set_variable(main, environment.JOB_ID, str(job.metadata.uid))
    if job.spec.checkpoint.interval:
        _set_variable(main, environment.CHECKPOINT_INTERVAL, str(job.spec.checkpoint.interval))


def _set_variable(container: Manifest, name: str, value: str | Manifest) -> None:
    """Ours come first, so that the template's can refer to them."""
    others = [variable for variable in container.get("env", []) if variable["name"] != name]
    container["env"] = [{"name": name, "value" if isinstance(value, str) else "valueFrom": value}, *others]


def _mount_claim(job: HPCJob, spec: Manifest, main: Manifest) -> None:
    claim = job.spec.checkpoint.claim_name
    if claim is None:
        return
    # A pod with two volumes of one claim never starts under some drivers, so the template's is shared.
    volumes = spec.setdefault("volumes", [])
    volume = next((v for v in volumes if v.get("persistentVolumeClaim", {}).get("claimName") == claim), None)
    if volume is None:
        volume = {"name": "ebbtide-checkpoints", "persistentVolumeClaim": {"claimName": claim}}
        volumes.append(volume)
    elif volume["persistentVolumeClaim"].get("readOnly"):
        raise Contradiction(
            f"the template's volume {volume['name']} makes the checkpoint claim read-only; "
            "set readOnly on its volumeMount instead"
        )
    # No subPath: the kubelet would make the job's folder as root, and the job could not write in it.
    main.setdefault("volumeMounts", []).append({"name": volume["name"], "mountPath": str(CLAIM_MOUNT)})
    home = CLAIM_MOUNT / str(job.metadata.namespace) / job.metadata.name
    # The namespace's folder is open to all, like /tmp, or the first job would lock out those of other UIDs.
    main["command"][:0] = ["sh", "-c", 'mkdir -m 1777 "$0" 2>/dev/null; exec "$@"', str(home.parent)]
    _set_variable(main, environment.CHECKPOINT_DIR, str(home / "checkpoints"))
    if not main.get("workingDir"):
        _set_variable(main, worker.WORKING_DIR, str(home / "work"))


def _mount_shared_memory(spec: Manifest, main: Manifest) -> None:
    """MPI outgrows a container's own 64 MiB."""
    mounts = main.setdefault("volumeMounts", [])
    if not any(mount["mountPath"].rstrip("/") == "/dev/shm" for mount in mounts):
        spec.setdefault("volumes", []).append({"name": "ebbtide-shm", "emptyDir": {"medium": "Memory"}})
        mounts.append({"name": "ebbtide-shm", "mountPath": "/dev/shm"})


def _place(spec: Manifest, main: Manifest, pool: HPCNodePool | None) -> None:
    tolerations = spec.setdefault("tolerations", [])
    if pool is None or pool.spec.capacity_type == "Spot":
        tolerations += SPOT_TOLERATIONS
    if pool is None:
        return
    tolerations += [toleration.to_manifest() for toleration in pool.spec.tolerations]
    selector = spec.setdefault("nodeSelector", {})
    for label, value in pool.spec.node_selector.items():
        if selector.setdefault(label, value) != value:
            raise Contradiction(
                f"the template's nodeSelector has {label}={selector[label]}, "
                f"but pool {pool.metadata.name} has {label}={value}"
            )
    if pool.spec.image:
        main["image"] = pool.spec.image
    if pool.spec.gpus_per_worker:
        tolerations += GPU_TOLERATIONS
        for bound in ("requests", "limits"):
            main.setdefault("resources", {}).setdefault(bound, {})[GPU] = pool.spec.gpus_per_worker


def _spread(job: HPCJob, spec: Manifest) -> None:
    """So that one reclaimed node takes few workers with it.

    Unlike a spread constraint, anti-affinity counts Terminating pods. That keeps a replacement off the
    node that has just died, which the scheduler takes for healthy for most of a minute.
    """
    if any(constraint["topologyKey"] == HOSTNAME for constraint in spec.get("topologySpreadConstraints", [])):
        return
    siblings = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {JOB_UID_LABEL: job.metadata.uid}}}
    anti_affinity = spec.setdefault("affinity", {}).setdefault("podAntiAffinity", {})
    preferences = anti_affinity.setdefault("preferredDuringSchedulingIgnoredDuringExecution", [])
    preferences.append({"weight": 100, "podAffinityTerm": siblings})
