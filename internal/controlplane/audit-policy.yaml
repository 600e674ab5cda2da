# The policy of a hub that is given no --audit-policy-file. To change it, edit a copy and name that.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # The hub's own work follows from what users ask for.
  - level: None
    users: [system:apiserver, system:kube-controller-manager, system:atoll]
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*]
  # Who did what to which object, and with what result. No bodies.
  - level: Metadata
