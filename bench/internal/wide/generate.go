package wide

import (
	"fmt"
	"strings"
)

// mostApps is as many as fit on one sandbox member.
const mostApps = 150

// app takes a name and further labels. It has two replicas, so that each member can run one.
const app = `---
apiVersion: v1
kind: ConfigMap
metadata: {name: %[1]s, labels: {app: %[1]s%[2]s}}
data: {mode: production, log-level: info}
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s, labels: {app: %[1]s%[2]s}}
spec: {selector: {app: %[1]s}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, labels: {app: %[1]s%[2]s}}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers:
      - name: app
        image: registry.example/shop/app:1
        ports: [{containerPort: 8080}]
        envFrom: [{configMapRef: {name: %[1]s}}]
        resources: {requests: {cpu: 10m, memory: 16Mi}}
`

// definition takes a number and the properties of the spec.
const definition = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widget%[1]ds.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Widget%[1]d, plural: widget%[1]ds}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%[2]s}}}}}
`

func repeat(n int, nth func(int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(nth(i))
	}
	return all.String()
}

func apps(n int, labels string) string {
	return repeat(n, func(i int) string { return fmt.Sprintf(app, fmt.Sprint("app-", i), labels) })
}

// definitions returns one CRD of 200 fields for every ten applications.
func definitions(apps int) string {
	fields := repeat(200, func(i int) string {
		return fmt.Sprintf("field%d: {type: string, maxLength: 63, description: The setting number %[1]d of a widget.}, ", i)
	})
	return repeat(apps/10, func(i int) string { return fmt.Sprintf(definition, i, fields) })
}

func generatedBundle(n int) bundleSource {
	return func() (string, error) { return definitions(n) + apps(n, ""), nil }
}

func generatedChart(n int) chartSource {
	return func(s *session) string {
		s.save("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
		s.save("chart/templates/all.yaml", definitions(n)+apps(n, `, helm.sh/chart: "shop-{{ .Chart.Version }}"`))
		return ""
	}
}
