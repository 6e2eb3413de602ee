# Kinds of node that jobs can name. These labels are Karpenter's and NVIDIA's;
# docs/kubernetes.md lists those of EKS, GKE and AKS.
apiVersion: ebbtide.dev/v1alpha1
kind: HPCNodePool
metadata: {name: cpu-spot}
spec:
  capacityType: Spot
  nodeSelector: {karpenter.sh/capacity-type: spot}
---
apiVersion: ebbtide.dev/v1alpha1
kind: HPCNodePool
metadata: {name: gpu-spot}
spec:
  capacityType: Spot
  nodeSelector: {karpenter.sh/capacity-type: spot, nvidia.com/gpu.present: "true"}
  gpusPerWorker: 1
  image: localhost/ebbtide-cuda-worker:dev  # where you pushed the cuda-worker target
---
apiVersion: ebbtide.dev/v1alpha1
kind: HPCNodePool
metadata: {name: on-demand}
spec:
  capacityType: OnDemand
  nodeSelector: {karpenter.sh/capacity-type: on-demand}
