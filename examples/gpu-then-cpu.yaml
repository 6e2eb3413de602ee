# Runs on a spot GPU while there is one, on CPUs while there is not, and moves back when one comes.
# It needs pools.yaml and checkpoint-claim.yaml, and inverts a model that it generates.
apiVersion: ebbtide.dev/v1alpha1
kind: HPCJob
metadata: {name: gpu-then-cpu}
spec:
  workers: {target: 1}
  checkpoint: {claimName: scratch}
  pools: [gpu-spot, cpu-spot, on-demand]
  poolTimeout: 30s  # how long a worker waits for a node before the next pool is asked as well
  template:
    spec:
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: main
          image: localhost/ebbtide-worker:dev  # gpu-spot replaces it with the CUDA build
          command: [ebbtide, fwi]
          args: [--shots=48, --iterations=100, --out=result]
          resources: {requests: {cpu: 1, memory: 1Gi}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
