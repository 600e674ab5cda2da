image:
  # Required: where you have pushed the image that the Containerfile describes.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullSecrets: []

# More than one needs an outside etcd.
replicas: 1

# The volume of the embedded store. Uninstalling leaves it.
persistence:
  storageClass: ""
  size: 20Gi

# An outside etcd cluster, in place of the embedded store.
etcd:
  servers: []
  # A Secret with ca.crt, tls.crt and tls.key, as cert-manager writes one.
  tlsSecret: ""

# A Secret whose root.key seals all of the hub's other keys. Required with an outside etcd.
# The chart never makes one: if it were lost with the release, so would the store be.
rootKeySecret: ""

# The names and addresses by which people and agents reach the hub, beside the Service's.
advertise: []

# A load balancer or gateway must pass TLS through, since callers are known by their certificates.
service:
  type: ClusterIP
  port: 7443
  annotations: {}

# More flags for `atoll serve`, and the files that they name.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []
env: []

# Enough for a few thousand objects. See "At size" in docs/performance.md.
resources:
  requests: {cpu: 500m, memory: 1Gi}
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
