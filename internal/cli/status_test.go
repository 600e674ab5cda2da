package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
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
  spec: {taints: [{key: atoll.dev/drain, effect: NoExecute}]}
  status:
    kubernetesVersion: v1.34.1
    nodeSummary: {readyNum: 2, totalNum: 3}
    conditions: [{type: Ready, status: "True", message: all is well}]
- metadata: {name: c, deletionTimestamp: "2030-01-01T00:00:00Z"}`

	statusSummaries = `
- summary:
    source: {kind: Namespace, name: shop}
    everywhere: true
    problem: "b: unreachable"
    copies: [{state: Unreachable, clusters: [b], message: unreachable}, {state: Healthy, clusters: [a], applied: true}]
- summary:
    source: {kind: Deployment, namespace: shop, name: cart}
    problem: b is unreachable
    copies: [{clusters: [b]}, {clusters: [a], applied: true}, {clusters: [c], leaving: true}]
- summary:
    source: {kind: DaemonSet, namespace: shop, name: logs}
    applied: true
    copies: [{clusters: [a], applied: true}]
- summary: {source: {kind: ClusterRole, name: ops}, problem: no cluster fits}
- summary:
    source: {kind: ConfigMap, namespace: shop, name: new}
    neededBy: [{kind: Deployment, namespace: shop, name: cart}]
    copies: [{clusters: [c], reason: UnderWay}]`

	cartBinding = `
spec: {clusters: [{name: a, replicas: 3}, {name: b, replicas: 3}]}
status:
  aggregatedStatus:
  - {clusterName: a, applied: true, health: Unhealthy, status: {replicas: 4, readyReplicas: 2}}
  - {clusterName: b, appliedMessage: unreachable}
  - {clusterName: c, health: Healthy, appliedMessage: suspended, status: {replicas: 1, readyReplicas: 1}}`

	logsBinding = `
spec: {clusters: [{name: a}]}
status: {aggregatedStatus: [{clusterName: a, applied: true, health: Healthy, status: {desiredNumberScheduled: 2, numberReady: 2}}]}`
)

func summariesOf(t *testing.T, text string) []v1alpha1.PlacementSummary {
	t.Helper()
	return fromYAML[[]v1alpha1.PlacementSummary](t, text)
}

func fromYAML[T any](t *testing.T, text string) T {
	t.Helper()
	var v T
	if err := yaml.UnmarshalStrict([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func printed(t *testing.T, r report, format outputFormat) string {
	t.Helper()
	var out strings.Builder
	if err := printReport(&out, r, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func checkReport(t *testing.T, r report, format outputFormat, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), printed(t, r, format)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStatusOfTheFleet(t *testing.T) {
	checkReport(t, reportFleet(fromYAML[[]hubclient.Cluster](t, statusClusters), summariesOf(t, statusSummaries)), "", `
CLUSTER   STATUS              VERSION   NODES   COPIES   MESSAGE
a         Ready,Draining      v1.34.1   2/3     3/3
b         NotReady,Cordoned   v1.33.0   -       0/2      no answer  in [2J 5s
c         Unknown,Unjoining   -         -       0/2      not probed yet

STUCK                  MESSAGE
Namespace shop         b: unreachable
Deployment shop/cart   b is unreachable
ClusterRole ops        no cluster fits
`)
}

func TestStatusWithoutTheRightToListClusters(t *testing.T) {
	r := reportFleet(nil, summariesOf(t, statusSummaries)[2:3])
	r.Notes = []string{"Some is hidden."}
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
	objects := make([]v1alpha1.PlacementSummary, mostRows+5)
	for i := range objects {
		objects[i].Summary = v1alpha1.Summary{Source: v1alpha1.ObjectRef{Kind: "Secret", Name: fmt.Sprint(i)}, Problem: "no\u009bway"}
	}
	r := reportFleet(nil, objects)
	if text := printed(t, r, ""); strings.Count(text, "no way") != mostRows || !strings.Contains(text, "and 5 more") {
		t.Errorf("the table is not shortened:\n%s", text)
	}
	if got := fromYAML[fleetReport](t, printed(t, r, "json")).Stuck; len(got) != len(objects) || got[0].Message != "no way" {
		t.Errorf("the JSON should list every object, free of terminal controls: %+v", got)
	}
}

func TestStatusLeavesToThePausesTableOnlyWhatThePauseAloneHolds(t *testing.T) {
	r := reportFleet(nil, summariesOf(t, `
- summary: {source: {name: paused}, problem: p, copies: [{clusters: [a], reason: Paused}, {clusters: [b], applied: true}]}
- summary: {source: {name: stranger}, problem: p, copies: [{clusters: [a], reason: Paused}, {clusters: [b], reason: Stranger}]}
- summary: {source: {name: unfit}, problem: p, state: Stuck, copies: [{clusters: [a], reason: Paused}]}`))
	r.Recovery = &recoveryReport{Resumption: &v1alpha1.Resumption{}}
	if text := printed(t, r, asText); strings.Contains(text, "paused") || !strings.Contains(text, "stranger") || !strings.Contains(text, "unfit") {
		t.Errorf("the report is:\n%s", text)
	}
}

func TestStatusOfAnObject(t *testing.T) {
	summaries := summariesOf(t, statusSummaries)
	for _, tc := range []struct {
		name, template string
		summary        *v1alpha1.Summary
		binding        string
		want           string
	}{{
		name: "a claimed object shows each copy",
		template: `{kind: Deployment, metadata: {namespace: shop, name: cart,
			annotations: {propagationpolicy.karmada.io/namespace: shop, propagationpolicy.karmada.io/name: web}}}`,
		summary: &summaries[1].Summary, binding: cartBinding,
		want: `
Deployment shop/cart, claimed by PropagationPolicy shop/web

CLUSTER   APPLIED   HEALTH      READY   MESSAGE
a         yes       Unhealthy   2/3
b         no        Unknown     -       unreachable
c         leaving   Healthy     1/1     suspended

Stuck: b is unreachable
`}, {
		name:     "an object that has lost its policy keeps its copies",
		template: `{kind: DaemonSet, metadata: {namespace: shop, name: logs}}`,
		summary:  &summaries[2].Summary, binding: logsBinding,
		want: `
DaemonSet shop/logs

CLUSTER   APPLIED   HEALTH    READY   MESSAGE
a         yes       Healthy   2/2

No policy claims it, so its copies are left as they are.
`}, {
		name:     "an object that fits nowhere says so",
		template: `{kind: ClusterRole, metadata: {name: ops, annotations: {clusterpropagationpolicy.karmada.io/name: all}}}`,
		summary:  &summaries[3].Summary,
		want: `
ClusterRole ops, claimed by ClusterPropagationPolicy all

Stuck: no cluster fits

No cluster has a copy.
`}, {
		name:     "a namespace needs no binding",
		template: `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`,
		summary:  &summaries[0].Summary,
		want: `
Namespace shop

CLUSTER   APPLIED   HEALTH    READY   MESSAGE
a         yes       Healthy   -
b         no        Unknown   -       unreachable

Stuck: b: unreachable

No policy claims it; namespaces go to every cluster by themselves.
`}, {
		name:     "an object on its way is not stuck",
		template: `{kind: ConfigMap, metadata: {namespace: shop, name: new}}`,
		summary:  &summaries[4].Summary,
		want: `
ConfigMap shop/new

CLUSTER   APPLIED   HEALTH    READY   MESSAGE
c         no        Unknown   -

Not everywhere yet, and in progress.
No policy claims it; it goes with Deployment shop/cart.
`}, {
		name:     "a released object is not offered a policy",
		template: `{kind: ConfigMap, metadata: {namespace: shop, name: flags, annotations: {atoll.dev/release: "true"}}}`,
		want: `
ConfigMap shop/flags

It is released, so no policy matches it; atoll adopt undoes that.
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
			template := fromYAML[*metav1.PartialObjectMetadata](t, tc.template)
			r := &objectReport{Key: object.Key{Kind: template.Kind, Namespace: template.Namespace, Name: template.Name}}
			if tc.summary != nil {
				r.place(tc.summary, fromYAML[*binding.ResourceBinding](t, tc.binding))
			}
			r.describe(template)
			checkReport(t, r, asText, tc.want)
		})
	}
}
