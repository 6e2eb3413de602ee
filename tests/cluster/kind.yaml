# One node for the operator and three for workers, with a folder that they all share.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
  - &worker
    role: worker
    extraMounts:
      - {hostPath: .ebbtide/shared, containerPath: /shared}  # relative to where kind is run
  - *worker
  - *worker
  - *worker
