apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: everywhere, namespace: shop}
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment}
    - {apiVersion: v1, kind: Service}
  propagateDeps: true
  placement: {}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: by-traffic, namespace: shop}
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: search}
  placement:
    clusterAffinity: {labelSelector: {matchLabels: {env: prod}}}
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [america]}, weight: 3}
          - {targetCluster: {clusterNames: [europe]}, weight: 1}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: data-stays-in-eu, namespace: shop}
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: StatefulSet}
  placement:
    clusterAffinity: {labelSelector: {matchLabels: {region: eu}}}
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: local-colour, namespace: shop}
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: cart}
  overrideRules:
    - targetCluster: {clusterNames: [america]}
      overriders:
        imageOverrider: [{component: Registry, operator: replace, value: us.registry.example}]
        plaintext: [{operator: replace, path: /spec/template/spec/containers/0/env/0/value, value: USD}]
    - targetCluster: {labelSelector: {matchExpressions: [{key: env, operator: NotIn, values: [prod]}]}}
      overriders:
        plaintext: [{operator: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 512Mi}]
---
apiVersion: atoll.dev/v1alpha1
kind: RolloutPolicy
metadata: {name: staging-first, namespace: shop}
spec:
  resourceSelectors:
    - {kind: Deployment, name: cart}
    - {kind: Deployment, name: checkout}
  stages:
    - {name: staging, clusterSelector: {matchExpressions: [{key: env, operator: NotIn, values: [prod]}]}, deadline: 20s}
    - {name: prod-eu, clusterSelector: {matchLabels: {region: eu}}, soak: 5s}
    - {name: prod-us, requireApproval: true}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cart-flags, namespace: shop}
data: {ONE_CLICK: "on"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
        - name: cart
          image: registry.example/cart:2.4
          env: [{name: CURRENCY, value: EUR}]
          envFrom: [{configMapRef: {name: cart-flags}}]
          resources: {requests: {cpu: "1", memory: 4Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec:
  selector: {app: cart}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers:
        - name: checkout
          image: registry.example/checkout:1.9
          resources: {requests: {cpu: 500m, memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
        - name: search
          image: registry.example/search:5.0
          resources: {requests: {cpu: "4", memory: 12Gi}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: orders-db, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: orders-db}}
  template:
    metadata: {labels: {app: orders-db}}
    spec:
      containers:
        - name: postgres
          image: postgres:18
          resources: {requests: {cpu: "2", memory: 24Gi}}
---
apiVersion: work.open-cluster-management.io/v1
kind: ManifestWork
metadata: {name: load-test, namespace: lab}
spec:
  workload:
    manifests:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: load-test, namespace: shop}, data: {shoppers: "500"}}
