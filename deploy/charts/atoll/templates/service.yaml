apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "atoll.labels" . }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{ include "atoll.labels" . }}
  ports:
    - {name: https, port: {{ .Values.service.port }}, targetPort: https}
