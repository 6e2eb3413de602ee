image:
  # Required. No image is published: build the Dockerfile's `operator` target and push it.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# DEBUG, INFO, WARNING or ERROR.
logLevel: INFO

# Of /metrics and /healthz, on the pod and on the Service.
port: 8080

resources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 512Mi}

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
# Added to those that move the operator off a dead node within seconds.
tolerations: []
# Replaces the default, which prefers nodes that no cloud labels as spot.
affinity: {}
