{{- if ne .Release.Namespace "atoll-system" }}
{{- fail "the agent lives in atoll-system, where the hub places nothing; install with --namespace atoll-system --create-namespace" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
---
# What an agent needs whatever its role: health, capacity, namespaces, and its own Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-base
rules:
  - verbs: [get]
    nonResourceURLs: [/readyz, /healthz, /version, /api, /api/*, /apis, /apis/*]
  - verbs: [list, watch]
    apiGroups: [""]
    resources: [nodes, pods]
  - verbs: [get, list, watch, create, patch]
    apiGroups: [""]
    resources: [namespaces]
  - verbs: [get, patch]
    apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ .Release.Name }}]
{{- range $name, $role := dict .Release.Name .Values.role (print .Release.Name "-base") (print .Release.Name "-base") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ $.Release.Name }}
    namespace: {{ $.Release.Namespace }}
{{- end }}
