image:
  # Required: where you have pushed the image that the Containerfile describes.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullSecrets: []

# What `atoll token NAME` prints. It is good for one use. Leave it empty to make the Secret
# yourself: it has the release's name, and the token under the key `token`.
token: ""

# The hub's URL, if it is not the one in the token.
hub: ""

# The ClusterRole that bounds what the hub can do here.
role: cluster-admin

# A claim lets the agent repair drift after a restart while the hub is away.
persistence:
  enabled: false
  storageClass: ""
  size: 1Gi

# More flags for `atoll agent`, and more environment, such as HTTPS_PROXY.
extraArgs: []
env: []

resources:
  requests: {cpu: 20m, memory: 64Mi}
nodeSelector: {}
tolerations: []
priorityClassName: ""
