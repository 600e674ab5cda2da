package rollout

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
)

func policyOf(t *testing.T, namespace, name, text string) *Policy {
	var spec api.RolloutPolicySpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	p, err := NewPolicy(namespace, name, &spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWhichPolicyStagesASource(t *testing.T) {
	policies := NewPolicies([]*Policy{
		policyOf(t, "shop", "b", `{resourceSelectors: [{}]}`),
		policyOf(t, "shop", "a", `{resourceSelectors: [{apiVersion: apps/v2}]}`),
		policyOf(t, "shop", "urgent", `{resourceSelectors: [{name: till}], priority: 1}`),
		policyOf(t, "", "fleet", `{resourceSelectors: [{labelSelector: {matchLabels: {tier: core}}}], priority: -1}`),
	})
	for _, c := range []struct{ group, namespace, name, tier, want string }{
		{"", "shop", "cart", "", "RolloutPolicy b"},
		{"apps", "shop", "cart", "", "RolloutPolicy a"},
		{"apps", "shop", "till", "", "RolloutPolicy urgent"},
		{"apps", "shop", "till", "core", "ClusterRolloutPolicy fleet"},
		{"apps", "bank", "till", "", "<nil>"},
		{"apps", "", "till", "", "<nil>"},
	} {
		if got := fmt.Sprint(policies.For(object.Key{Group: c.group, Namespace: c.namespace, Name: c.name}, map[string]string{"tier": c.tier})); got != c.want {
			t.Errorf("%+v goes to %s", c, got)
		}
	}
}

func TestClustersGoToTheFirstStageThatSelectsThem(t *testing.T) {
	p := policyOf(t, "", "p", `{stages: [{name: one, clusterSelector: {matchLabels: {a: ""}}, concurrency: 34%, maxFailures: 66%},
  {name: two, clusterSelector: {matchLabels: {b: ""}}}]}`)
	labelsOf := func(cluster string) map[string]string { return map[string]string{cluster[:1]: "", cluster[1:]: ""} }
	var got string
	for _, s := range p.Strategy([]string{"a1", "a2", "ab", "b1", "c1"}, labelsOf).Stages {
		got += fmt.Sprintln(s.Name, s.Clusters, s.Concurrency, s.MaxFailures, s.Deadline)
	}
	if want := "one [a1 a2 ab] 2 1 10m0s\ntwo [b1] 0 0 10m0s\n(rest) [c1] 0 0 10m0s\n"; got != want {
		t.Errorf("the stages are\n%s", got)
	}
}
