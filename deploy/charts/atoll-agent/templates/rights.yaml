{{- if ne .Release.Namespace "atoll-system" }}
{{- fail "the agent lives in atoll-system, where the hub places nothing; install with --namespace atoll-system --create-namespace" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
---
{{- /* The agent lets the hub change no cluster-wide RBAC object with this prefix. */}}
{{- $name := print "atoll-agent-" .Release.Name }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" .Release.Name "namespace" .Release.Namespace) }}
# What an agent needs whatever its role: health, capacity, namespaces, and its own Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-base
rules:
  - verbs: [get]
    nonResourceURLs: [/readyz, /healthz, /version, /api, /api/*, /apis, /apis/*]
  - verbs: [list, watch]
    apiGroups: [""]
    resources: [nodes, pods]
  - verbs: [get, list, watch, create, patch]
    apiGroups: [""]
    resources: [namespaces]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-base
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-base}
subjects: {{ toJson $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
rules:
  - verbs: [get, patch]
    apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ .Release.Name }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}}
subjects: {{ toJson $subjects }}
---
# A binding's role cannot change, so an upgrade to another role makes another binding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ print $name ":" .Values.role | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Values.role | quote }}}
subjects: {{ toJson $subjects }}
