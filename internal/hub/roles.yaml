# The ready-made roles. The hub puts back what is changed here, so add to a role with a ClusterRole
# of your own that has one of the labels that it aggregates.
#
# Kinds that can hold secret data are never in a role that only reads: ManifestWorks and their
# sets, FederatedSecrets, and override policies. So no such role may name resources with "*".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: atoll-viewer}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
    - matchLabels: {atoll.dev/aggregate-to-viewer: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: atoll-tenant}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
    - matchLabels: {atoll.dev/aggregate-to-tenant: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: atoll-admin}
rules:
  - {verbs: ["*"], apiGroups: ["*"], resources: ["*"]}
  - {verbs: ["*"], nonResourceURLs: ["*"]}
---
# Bound cluster-wide, beside a role in a namespace. It lets through only what the caller may also do on the hub.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: atoll-reach}
rules:
  - {verbs: [get, list, watch], apiGroups: [cluster.karmada.io], resources: [clusters]}
  - {verbs: [get, create, update, patch, delete], apiGroups: [cluster.karmada.io], resources: [clusters/proxy]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: atoll-approver}
rules:
  - {verbs: [get, list], apiGroups: [atoll.dev], resources: [placementsummaries, rollouts, clusterrollouts, holds]}
  - {verbs: [get, list], apiGroups: [work.karmada.io], resources: [resourcebindings]}
  - {verbs: [create], apiGroups: [atoll.dev], resources: [rollouts/approval, clusterrollouts/approval, holds/approval]}
---
# A work can write anything on its member, so this is no part of edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: atoll-work-author}
rules:
  - verbs: [get, list, watch, create, update, patch, delete, deletecollection]
    apiGroups: [work.open-cluster-management.io, cluster.open-cluster-management.io]
    resources: [manifestworks, manifestworkreplicasets, placements]
  - {verbs: [get], apiGroups: [work.open-cluster-management.io], resources: [manifestworkreplicasets/works]}
  - {verbs: [get, list, watch], apiGroups: [cluster.open-cluster-management.io], resources: [placementdecisions, managedclustersetbindings]}
  - {verbs: [get, list, watch], apiGroups: [work.karmada.io], resources: [resourcebindings]}
  - {verbs: [get, list, watch], apiGroups: [atoll.dev], resources: [placementsummaries, rolloutpolicies, rollouts]}
  - {verbs: [create], apiGroups: [atoll.dev], resources: [rollouts/pause, rollouts/resume, rollouts/undo]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: atoll:aggregate-to-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {verbs: [get, list, watch], apiGroups: [policy.karmada.io], resources: [propagationpolicies]}
  - {verbs: [get, list, watch], apiGroups: [work.karmada.io], resources: [resourcebindings]}
  - {verbs: [get, list, watch], apiGroups: [atoll.dev], resources: [placementsummaries, rolloutpolicies, rollouts]}
  - {verbs: [get, list, watch], apiGroups: [multicluster.x-k8s.io], resources: [serviceexports, serviceexports/clusterset, serviceimports]}
  - {verbs: [get, list, watch], apiGroups: [cluster.open-cluster-management.io], resources: [placements, placementdecisions, managedclustersetbindings]}
  - {verbs: [get, list, watch], apiGroups: [scheduling.kubefed.io], resources: [replicaschedulingpreferences]}
  - verbs: [get, list, watch]
    apiGroups: [types.kubefed.io]
    resources: [federatedconfigmaps, federateddeployments, federatedingresses, federatedjobs, federatednamespaces,
      federatedreplicasets, federatedserviceaccounts, federatedservices]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: atoll:aggregate-to-edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {verbs: &all [get, list, watch, create, update, patch, delete, deletecollection], apiGroups: [policy.karmada.io], resources: [propagationpolicies, overridepolicies]}
  - {verbs: [create], apiGroups: [atoll.dev], resources: [rollouts/pause, rollouts/resume, rollouts/undo]}
  - {verbs: *all, apiGroups: [multicluster.x-k8s.io], resources: [serviceexports]}
  - {verbs: *all, apiGroups: [scheduling.kubefed.io], resources: [replicaschedulingpreferences]}
  - verbs: *all
    apiGroups: [types.kubefed.io]
    resources: [federatedconfigmaps, federateddeployments, federatedingresses, federatedjobs,
      federatedreplicasets, federatedsecrets, federatedserviceaccounts, federatedservices]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: atoll:aggregate-to-admin
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
rules:
  - {verbs: &write [create, update, patch, delete, deletecollection], apiGroups: [atoll.dev], resources: [rolloutpolicies]}
  - {verbs: *write, apiGroups: [types.kubefed.io], resources: [federatednamespaces]}
---
# What belongs to no one team.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: atoll:aggregate-to-viewer
  labels: {atoll.dev/aggregate-to-viewer: "true"}
rules:
  - {verbs: [get, list, watch], apiGroups: [cluster.karmada.io], resources: [clusters]}
  - {verbs: [get], apiGroups: [cluster.karmada.io], resources: [clusters/proxy]}
  - {verbs: [get, list, watch], apiGroups: [""], resources: [nodes]}
  - {verbs: [get, list, watch], apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions]}
  - {verbs: [get, list, watch], apiGroups: [policy.karmada.io], resources: [clusterpropagationpolicies, clustertaintpolicies]}
  - {verbs: [get, list, watch], apiGroups: [work.karmada.io], resources: [clusterresourcebindings, works]}
  - {verbs: [get, list, watch], apiGroups: [config.karmada.io], resources: [resourceinterpretercustomizations]}
  - {verbs: [get, list, watch], apiGroups: [apps.karmada.io], resources: [workloadrebalancers]}
  - {verbs: [get, list, watch], apiGroups: [search.karmada.io], resources: [resourceregistries]}
  - {verbs: [get, list, watch], apiGroups: [cluster.open-cluster-management.io], resources: [managedclustersets]}
  - {verbs: [get, list, watch], apiGroups: [core.kubefed.io], resources: [federatedtypeconfigs, kubefedclusters]}
  - {verbs: [get, list, watch], apiGroups: [atoll.dev], resources: [clusterplacementsummaries, clusterrolloutpolicies, clusterrollouts, holds, keyrings]}
---
# Explanations and plans check their caller's rights object by object.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "atoll:basic-user"}
rules:
  - {verbs: [get], apiGroups: [atoll.dev], resources: [explanations, explanations/diffs, recoveries]}
  - {verbs: [create], apiGroups: [atoll.dev], resources: [plans]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "atoll:basic-user"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "atoll:basic-user"}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}]
