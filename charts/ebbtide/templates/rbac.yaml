{{/*
Names do not depend on the release. One operator serves the whole cluster, and Helm refuses a
second release, in any namespace, because the ClusterRole already belongs to the first.
*/ -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ebbtide-operator
  namespace: {{ .Release.Namespace }}
  labels: {{- include "ebbtide.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ebbtide-operator
  labels: {{- include "ebbtide.labels" . | nindent 4 }}
rules:
  - apiGroups: [ebbtide.dev]
    resources: [hpcjobs, hpcnodepools]
    verbs: [get, list, watch]
  # An owner reference with blockOwnerDeletion counts as an update of the owner's finalizers.
  - apiGroups: [ebbtide.dev]
    resources: [hpcjobs/status, hpcjobs/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # Each job's secret is derived from the operator's key, so it is never read back.
  - apiGroups: [""]
    resources: [secrets, events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ebbtide-operator
  labels: {{- include "ebbtide.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ebbtide-operator}
subjects:
  - {kind: ServiceAccount, name: ebbtide-operator, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ebbtide-operator
  namespace: {{ .Release.Namespace }}
  labels: {{- include "ebbtide.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [ebbtide-operator-key]
    verbs: [get]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ebbtide-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ebbtide-operator
  namespace: {{ .Release.Namespace }}
  labels: {{- include "ebbtide.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ebbtide-operator}
subjects:
  - {kind: ServiceAccount, name: ebbtide-operator, namespace: {{ .Release.Namespace | quote }}}
