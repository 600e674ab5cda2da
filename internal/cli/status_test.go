package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/work"
)

const (
	statusClusters = `
- metadata: {name: b}
  spec: {taints: [{key: cluster.karmada.io/unschedulable, effect: NoSchedule}]}
  status:
    kubernetesVersion: v1.33.0
    nodeSummary: {readyNum: 3, totalNum: 3}
    conditions: [{type: Ready, status: "False", message: "no answer\n\tin\e[2J 5s"}]
- metadata: {name: a}
  status:
    kubernetesVersion: v1.34.1
    nodeSummary: {readyNum: 2, totalNum: 3}
    conditions: [{type: Ready, status: "True", message: all is well}]
- metadata: {name: c, deletionTimestamp: "2030-01-01T00:00:00Z"}`

	statusBindings = `
- spec:
    resource: {kind: Deployment, namespace: shop, name: cart}
    clusters: [{name: a, replicas: 3}, {name: b, replicas: 3}]
  status:
    conditions: [{type: Scheduled, status: "True", message: placed}, {type: FullyApplied, status: "False", message: b is unreachable}]
    aggregatedStatus:
    - {clusterName: a, applied: true, health: Unhealthy, status: {replicas: 4, readyReplicas: 2}}
    - {clusterName: b, appliedMessage: unreachable}
    - {clusterName: c, health: Healthy, appliedMessage: suspended, status: {replicas: 1, readyReplicas: 1}}
- spec:
    resource: {kind: DaemonSet, namespace: shop, name: logs}
    clusters: [{name: a}]
  status:
    conditions: [{type: FullyApplied, status: "True", message: applied}]
    aggregatedStatus: [{clusterName: a, applied: true, health: Healthy, status: {desiredNumberScheduled: 2, numberReady: 2}}]
- spec:
    resource: {kind: ClusterRole, name: ops}
  status:
    conditions: [{type: FullyApplied, status: "False", message: nothing is applied}, {type: Scheduled, status: "False", message: no cluster fits}]`

	statusWorks = `
- metadata: {namespace: karmada-es-b}
  spec: {workload: {manifests: [{apiVersion: v1, kind: Namespace, metadata: {name: shop}}]}}
  status: {conditions: [{type: Applied, status: "False", message: unreachable}]}
- metadata: {namespace: karmada-es-a}
  spec: {workload: {manifests: [{apiVersion: v1, kind: Namespace, metadata: {name: shop}}]}}
  status: {conditions: [{type: Applied, status: "True", message: applied}], manifestStatuses: [{health: Healthy}]}
- metadata: {namespace: karmada-es-a}
  spec: {workload: {manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}]}}`
)

func fromYAML[T any](t *testing.T, text string) T {
	t.Helper()
	var v T
	if err := yaml.UnmarshalStrict([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func printed(t *testing.T, r report, format string) string {
	t.Helper()
	var out strings.Builder
	if err := printReport(&out, r, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func checkReport(t *testing.T, r report, format, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), printed(t, r, format)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStatusOfTheFleet(t *testing.T) {
	objects := append(reportNamespaces(fromYAML[[]work.Work](t, statusWorks)), reportBindings(fromYAML[[]binding.ResourceBinding](t, statusBindings))...)
	checkReport(t, reportFleet(fromYAML[[]cluster.Cluster](t, statusClusters), objects, nil), "", `
CLUSTER   STATUS              VERSION   NODES   COPIES   MESSAGE
a         Ready               v1.34.1   2/3     3/3
b         NotReady,Cordoned   v1.33.0   -       0/2      no answer  in [2J 5s
c         Unknown,Unjoining   -         -       0/1      not probed yet

STUCK                  MESSAGE
Namespace shop         b: unreachable
Deployment shop/cart   b is unreachable
ClusterRole ops        no cluster fits
`)
}

func TestStatusWithoutTheRightToListClusters(t *testing.T) {
	objects := reportBindings(fromYAML[[]binding.ResourceBinding](t, statusBindings)[1:2])
	r := reportFleet(nil, objects, []string{"Some is hidden."})
	checkReport(t, r, "", `
CLUSTER   STATUS   VERSION   NODES   COPIES   MESSAGE
a         -        -         -       1/1

Nothing is stuck.

Some is hidden.
`)
	checkReport(t, r, "yaml", `
clusters:
- appliedCopies:
    count: 1
    total: 1
  name: a
notes:
- Some is hidden.
stuck: []
`)
}

func TestStatusShortensOnlyTheTable(t *testing.T) {
	objects := make([]objectReport, mostRows+5)
	for i := range objects {
		objects[i] = objectReport{objectRef: objectRef{Kind: "Secret", Name: fmt.Sprint(i)}, Stuck: "no\u009bway"}
	}
	r := reportFleet(nil, objects, nil)
	if text := printed(t, r, ""); strings.Count(text, "no way") != mostRows || !strings.Contains(text, "and 5 more") {
		t.Errorf("the table is not shortened:\n%s", text)
	}
	if got := fromYAML[fleetReport](t, printed(t, r, "json")).Stuck; len(got) != len(objects) || got[0].Message != "no way" {
		t.Errorf("the JSON should list every object, free of terminal controls: %+v", got)
	}
}

func TestStatusOfAnObject(t *testing.T) {
	bound := reportBindings(fromYAML[[]binding.ResourceBinding](t, statusBindings))
	for _, tc := range []struct {
		name, template string
		found          objectReport
		want           string
	}{{
		name: "a claimed object shows each copy",
		template: `{kind: Deployment, metadata: {namespace: shop, name: cart,
			annotations: {propagationpolicy.karmada.io/namespace: shop, propagationpolicy.karmada.io/name: web}}}`,
		found: bound[0],
		want: `
Deployment shop/cart, claimed by PropagationPolicy shop/web

CLUSTER   APPLIED   HEALTH      READY   MESSAGE
a         yes       Unhealthy   2/3
b         no        Unknown     -       unreachable
c         leaving   Healthy     1/1     suspended

Stuck: b is unreachable
`}, {
		name:     "a released object keeps its copies",
		template: `{kind: DaemonSet, metadata: {namespace: shop, name: logs}}`,
		found:    bound[1],
		want: `
DaemonSet shop/logs

CLUSTER   APPLIED   HEALTH    READY   MESSAGE
a         yes       Healthy   2/2

No policy claims it, so its copies are left as they are.
`}, {
		name:     "an object that fits nowhere says so",
		template: `{kind: ClusterRole, metadata: {name: ops, annotations: {clusterpropagationpolicy.karmada.io/name: all}}}`,
		found:    bound[2],
		want: `
ClusterRole ops, claimed by ClusterPropagationPolicy all

Stuck: no cluster fits

No cluster has a copy.
`}, {
		name:     "a namespace is read from its Works",
		template: `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`,
		found:    reportNamespaces(fromYAML[[]work.Work](t, statusWorks))[0],
		want: `
Namespace shop

CLUSTER   APPLIED   HEALTH    READY   MESSAGE
a         yes       Healthy   -
b         no        Unknown   -       unreachable

Stuck: b: unreachable

No policy claims it; namespaces go to every cluster by themselves.
`}, {
		name:     "an object with no policy says so",
		template: `{kind: ConfigMap, metadata: {namespace: shop, name: flags}}`,
		want: `
ConfigMap shop/flags

No policy claims it, so it is only on the hub; select it in a policy to place it.
`}, {
		name:     "an object in a reserved namespace is not offered a policy",
		template: `{kind: Secret, metadata: {namespace: karmada-cluster, name: a}}`,
		want: `
Secret karmada-cluster/a

It stays on the hub: no policy can match it.
`}} {
		t.Run(tc.name, func(t *testing.T) {
			tc.found.describe(fromYAML[*metav1.PartialObjectMetadata](t, tc.template))
			checkReport(t, &tc.found, "", tc.want)
		})
	}
}

func TestStatusRefusesWhatNamesNoObject(t *testing.T) {
	for _, args := range [][]string{{"deploy"}, {"deploy/"}, {"/cart"}, {"deploy/cart", "web"}} {
		if _, err := readStatus(t.Context(), nil, args); err == nil || !strings.Contains(err.Error(), "KIND/NAME") {
			t.Errorf("%q: got %v", args, err)
		}
	}
}
