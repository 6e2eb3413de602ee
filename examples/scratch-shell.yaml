# An idle pod on the checkpoint claim, for `kubectl cp` of inputs and results. Delete it afterwards.
apiVersion: v1
kind: Pod
metadata: {name: scratch-shell}
spec:
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    fsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  volumes:
    - {name: scratch, persistentVolumeClaim: {claimName: scratch}}
  containers:
    - name: shell
      image: localhost/ebbtide-worker:dev  # where you pushed the worker target
      command: [sleep, infinity]
      volumeMounts:
        - {name: scratch, mountPath: /ebbtide}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
