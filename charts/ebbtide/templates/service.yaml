apiVersion: v1
kind: Service
metadata:
  name: ebbtide-metrics
  namespace: {{ .Release.Namespace }}
  labels: {{- include "ebbtide.labels" . | nindent 4 }}
spec:
  selector: {{- include "ebbtide.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.port }}, targetPort: metrics}
