# A seismic inversion on three spot nodes. It needs pools.yaml and checkpoint-claim.yaml, and the
# Marmousi2 velocities on the claim (see scratch-shell.yaml). Without --model and --spacing it
# inverts a model that it generates.
apiVersion: ebbtide.dev/v1alpha1
kind: HPCJob
metadata: {name: marmousi}
spec:
  workers: {min: 1, target: 3, max: 8}
  checkpoint: {claimName: scratch}
  pools: [cpu-spot]
  template:
    spec:
      # With the container's, this meets Pod Security `restricted`. Any UID works.
      securityContext:
        runAsNonRoot: true
        runAsUser: 4242
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      # Never two workers on one node. Without this, spreading them is only a preference.
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {ebbtide.dev/job: marmousi}}
      containers:
        - name: main
          image: localhost/ebbtide-worker:dev  # where you pushed the worker target
          command: [ebbtide, fwi]
          args:
            - --model=/ebbtide/marmousi2-vp-25m.npy
            - --spacing=25
            - --shots=24
            - --iterations=40
            - --out=result
          resources: {requests: {cpu: 1, memory: 1Gi}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
