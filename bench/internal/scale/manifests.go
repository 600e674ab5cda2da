package scale

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"

	"atoll.dev/atoll/bench/internal/sim"
)

const (
	namespace = "shop"
	// customGroup holds the custom kinds.
	customGroup = "scale.example"
	policyAPI   = "/apis/policy.karmada.io/v1alpha1/namespaces/" + namespace
	policies    = policyAPI + "/propagationpolicies"
)

// A manifest is JSON, and the collection that it is posted to.
type manifest struct{ path, body string }

func newManifest(path, format string, args ...any) manifest {
	return manifest{path, fmt.Sprintf(format, args...)}
}

var namespaceManifest = newManifest("/api/v1/namespaces", `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q}}`, namespace)

func clusterName(i int) string { return fmt.Sprintf("sim-%04d", i) }

func credential(m *sim.Member, ca []byte) manifest {
	return newManifest("/api/v1/namespaces/karmada-cluster/secrets",
		`{"apiVersion":"v1","kind":"Secret","metadata":{"name":%q},"stringData":{"token":"unchecked"},"data":{"caBundle":%q}}`,
		m.Name, base64.StdEncoding.EncodeToString(ca))
}

func cluster(m *sim.Member, group int) manifest {
	return newManifest("/apis/cluster.karmada.io/v1alpha1/clusters", `{"apiVersion":"cluster.karmada.io/v1alpha1","kind":"Cluster",
		"metadata":{"name":%[1]q,"labels":{"group":"%[2]d"}},
		"spec":{"syncMode":"Push","apiEndpoint":%[3]q,"secretRef":{"namespace":"karmada-cluster","name":%[1]q}}}`, m.Name, group, m.URL)
}

func definition(i int) manifest {
	return newManifest("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",
		"metadata":{"name":"gadget%[1]ds.%[2]s"},"spec":{"group":%[2]q,"scope":"Namespaced","names":{"kind":"Gadget%[1]d","plural":"gadget%[1]ds"},
		"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}}`,
		i, customGroup)
}

// kindOf returns that of a policy's workloads.
func (s *Size) kindOf(policy int) (apiVersion, kind, plural string) {
	if s.Kinds == 0 {
		return "apps/v1", "Deployment", "deployments"
	}
	return customGroup + "/v1", fmt.Sprint("Gadget", policy%s.Kinds), fmt.Sprint("gadget", policy%s.Kinds, "s")
}

// collection returns the path of a policy's workloads.
func (s *Size) collection(policy int) string {
	apiVersion, _, plural := s.kindOf(policy)
	return "/apis/" + apiVersion + "/namespaces/" + namespace + "/" + plural
}

func (s *Size) selectors(policy int) string {
	apiVersion, kind, _ := s.kindOf(policy)
	return fmt.Sprintf(`[{"apiVersion":%q,"kind":%q,"labelSelector":{"matchLabels":{"team":"%d"}}}]`, apiVersion, kind, policy)
}

func policyName(i int) string { return fmt.Sprint("team-", i) }

func (s *Size) policy(i int) manifest {
	return newManifest(policies, `{"apiVersion":"policy.karmada.io/v1alpha1","kind":"PropagationPolicy","metadata":{"name":%q},"spec":{
		"resourceSelectors":%s,"placement":{"clusterAffinity":{"labelSelector":{"matchLabels":{"group":"%d"}}}}}}`, policyName(i), s.selectors(i), i%s.groups())
}

func (s *Size) overridePolicy(i int) manifest {
	return newManifest(policyAPI+"/overridepolicies", `{"apiVersion":"policy.karmada.io/v1alpha1","kind":"OverridePolicy","metadata":{"name":%[1]q},"spec":{
		"resourceSelectors":%[2]s,"overrideRules":[{"overriders":{"annotationsOverrider":[{"operator":"add","value":{"owner":%[1]q}}]}}]}}`, policyName(i), s.selectors(i))
}

func workloadName(i int) string { return fmt.Sprintf("app-%05d", i) }

const podSpec = `{"containers":[{"name":"app","image":"registry.example/shop/app:1.%d","args":["--listen=:8080","--log-format=json"],
	"ports":[{"name":"http","containerPort":8080}],"env":[{"name":"MODE","value":"production"},{"name":"LOG_LEVEL","value":%q}],
	"readinessProbe":{"httpGet":{"path":"/healthz","port":8080}},"resources":{"requests":{"cpu":"100m","memory":"128Mi"}}}]}`

// workload is the Deployment of the delivery benchmark, or a custom object with its spec.
func (s *Size) workload(i, release int) manifest {
	policy := i % s.Policies
	apiVersion, kind, _ := s.kindOf(policy)
	return newManifest(s.collection(policy),
		`{"apiVersion":%[1]q,"kind":%[2]q,"metadata":{"namespace":%[3]q,"name":%[4]q,"labels":{"app":%[4]q,"team":"%[5]d"}},
		"spec":{"replicas":2,"selector":{"matchLabels":{"app":%[4]q}},"template":{"metadata":{"labels":{"app":%[4]q}},"spec":%[6]s}}}`,
		apiVersion, kind, namespace, workloadName(i), policy, fmt.Sprintf(podSpec, release, "info"+padding(s.Padding)))
}

// padding does not compress, and differs each time.
func padding(n int) string {
	noise := make([]byte, n)
	_, _ = rand.Read(noise)
	return base64.RawURLEncoding.EncodeToString(noise)[:n]
}

func node(i int) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Node","metadata":{"name":"node-%d"},
		"status":{"allocatable":{"cpu":"64","memory":"256Gi","pods":"250"},"conditions":[{"type":"Ready","status":"True"}]}}`, i)
}

func pod(i int) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"pod-%d","labels":{"app":%q}},"spec":%s,"status":{"phase":"Running"}}`,
		i, workloadName(i/10), fmt.Sprintf(podSpec, 0, "info"))
}

var podRegistry = newManifest("/apis/search.karmada.io/v1alpha1/resourceregistries", `{"apiVersion":"search.karmada.io/v1alpha1","kind":"ResourceRegistry",
	"metadata":{"name":"pods"},"spec":{"targetCluster":{},"resourceSelectors":[{"apiVersion":"v1","kind":"Pod"}]}}`)
