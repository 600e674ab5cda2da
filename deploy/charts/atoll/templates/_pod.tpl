{{- define "atoll.labels" -}}
{{ toJson (dict "app.kubernetes.io/name" "atoll" "app.kubernetes.io/instance" .Release.Name) }}
{{- end }}

{{- define "atoll.pod" -}}
{{- $service := printf "%s.%s" .Release.Name .Release.Namespace -}}
metadata:
  labels: {{ include "atoll.labels" . }}
  annotations: {{ toJson .Values.podAnnotations }}
spec:
  # The hub asks nothing of the cluster that it runs in.
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: hub
      image: {{ printf "%s:%s" (required "name Atoll's image with --set image.repository=..." .Values.image.repository) (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
      args:
        - serve
        - --data-dir=/var/lib/atoll/hub
        - --listen=0.0.0.0:7443
        - {{ print "--advertise=" (join "," (concat .Values.advertise (list (print $service ".svc") $service .Release.Name))) | quote }}
        {{- with .Values.etcd.servers }}
        - {{ print "--etcd-servers=" (join "," .) | quote }}
        - --replica-address=[$(POD_IP)]:7443
        {{- end }}
        {{- if .Values.etcd.tlsSecret }}
        - --etcd-cafile=/etc/atoll/etcd/ca.crt
        - --etcd-certfile=/etc/atoll/etcd/tls.crt
        - --etcd-keyfile=/etc/atoll/etcd/tls.key
        {{- end }}
        {{- if .Values.rootKeySecret }}
        - --root-key-file=/etc/atoll/root/root.key
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ . | quote }}
        {{- end }}
      env:
        - name: POD_IP
          valueFrom: {fieldRef: {fieldPath: status.podIP}}
        # For commands that kubectl exec runs here.
        - name: KUBECONFIG
          value: /var/lib/atoll/hub/admin.kubeconfig
        {{- range .Values.env }}
        - {{ toJson . }}
        {{- end }}
      ports:
        - {name: https, containerPort: 7443}
      startupProbe:
        httpGet: {scheme: HTTPS, port: https, path: "/livez?exclude=etcd"}
        periodSeconds: 2
        failureThreshold: 150
      # A restart is no cure for an etcd that is away.
      livenessProbe:
        httpGet: {scheme: HTTPS, port: https, path: "/livez?exclude=etcd"}
        timeoutSeconds: 10
        failureThreshold: 6
      readinessProbe:
        httpGet: {scheme: HTTPS, port: https, path: /readyz}
        periodSeconds: 5
        timeoutSeconds: 5
      {{- if and .Values.etcd.servers (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) }}
      # The Service goes on sending callers here for a moment after the Pod is told to stop.
      lifecycle: {preStop: {sleep: {seconds: 5}}}
      {{- end }}
      resources: {{ toJson .Values.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: data, mountPath: /var/lib/atoll}
        {{- if .Values.etcd.tlsSecret }}
        - {name: etcd, mountPath: /etc/atoll/etcd, readOnly: true}
        {{- end }}
        {{- if .Values.rootKeySecret }}
        - {name: root, mountPath: /etc/atoll/root, readOnly: true}
        {{- end }}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    {{- if .Values.etcd.servers }}
    - {name: data, emptyDir: {}}
    {{- end }}
    {{- with .Values.etcd.tlsSecret }}
    - {name: etcd, secret: {secretName: {{ . | quote }}, defaultMode: 288}}
    {{- end }}
    {{- with .Values.rootKeySecret }}
    - {name: root, secret: {secretName: {{ . | quote }}, defaultMode: 288}}
    {{- end }}
    {{- range .Values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector: {matchLabels: {{ include "atoll.labels" . }}}
  imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
  nodeSelector: {{ toJson .Values.nodeSelector }}
  tolerations: {{ toJson .Values.tolerations }}
  {{- with .Values.priorityClassName }}
  priorityClassName: {{ . | quote }}
  {{- end }}
{{- end }}
