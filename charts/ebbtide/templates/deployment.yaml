apiVersion: apps/v1
kind: Deployment
metadata:
  name: ebbtide-operator
  namespace: {{ .Release.Namespace }}
  labels: {{- include "ebbtide.labels" . | nindent 4 }}
spec:
  # Pods overlap in an upgrade or an eviction. Only the one that holds the Lease acts.
  replicas: 1
  selector:
    matchLabels: {{- include "ebbtide.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ebbtide.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: ebbtide-operator
      enableServiceLinks: false
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      tolerations:
        # Kubernetes would otherwise leave the operator on a dead node for five minutes.
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
        {{- with .Values.tolerations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: eks.amazonaws.com/capacityType, operator: NotIn, values: [SPOT]}
                  - {key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}
                  - {key: cloud.google.com/gke-spot, operator: NotIn, values: ["true"]}
                  - {key: cloud.google.com/gke-preemptible, operator: NotIn, values: ["true"]}
                  - {key: kubernetes.azure.com/scalesetpriority, operator: NotIn, values: [spot]}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          {{- $repository := required "set image.repository to where you pushed the Dockerfile's operator target" .Values.image.repository }}
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --namespace={{ .Release.Namespace }}
            - --identity=$(POD_NAME)
            - --port={{ .Values.port }}
            - --log-level={{ .Values.logLevel }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: metrics, containerPort: {{ .Values.port }}}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
