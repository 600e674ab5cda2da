{{- if not .Values.etcd.servers }}
{{- if gt (int .Values.replicas) 1 }}
{{- fail "each replica would be a hub of its own; name an outside etcd in etcd.servers, or keep replicas at 1" }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "atoll.labels" . }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ .Release.Name }}
  selector: {matchLabels: {{ include "atoll.labels" . }}}
  template: {{- include "atoll.pod" . | nindent 4 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.persistence.size | quote }}}
{{- end }}
