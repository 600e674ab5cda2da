{{- if .Values.etcd.servers }}
{{- if not .Values.rootKeySecret }}
{{- fail "replicas on an outside etcd share a root key; put one in a Secret, under root.key, and name it in rootKeySecret" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "atoll.labels" . }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector: {matchLabels: {{ include "atoll.labels" . }}}
  template: {{- include "atoll.pod" . | nindent 4 }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "atoll.labels" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {{ include "atoll.labels" . }}}
{{- end }}
{{- end }}
