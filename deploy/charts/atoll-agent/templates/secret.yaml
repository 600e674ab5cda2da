{{- if .Values.token }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  annotations:
    # The agent keeps its key here, so an upgrade that leaves out the spent token must not remove it.
    helm.sh/resource-policy: keep
data:
  token: {{ .Values.token | trim | b64enc }}
{{- end }}
