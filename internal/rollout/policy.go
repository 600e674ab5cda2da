package rollout

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
)

const (
	// restStage is for the clusters that a policy puts in no stage, and lapsedStage for all once there is no policy. No written stage can have either name.
	restStage       = "(rest)"
	lapsedStage     = "(all)"
	defaultDeadline = 10 * time.Minute
	// gatherTime lets one command edit a workload, its overrides and its dependencies in turn.
	gatherTime = time.Second
)

// Policy is a RolloutPolicy or, with no namespace, a ClusterRolloutPolicy. It is never changed.
type Policy struct {
	namespace, name string
	spec            *api.RolloutPolicySpec
	// objects and clusters are the label selectors of the spec's selectors and of its stages.
	objects, clusters []labels.Selector
}

// lapsed takes over a change that is under way when its policy goes, so that no halted one is let
// loose by a deletion. It waits for one approval, and then hardly at all for health.
var lapsed = &Policy{clusters: []labels.Selector{labels.Everything()}, spec: &api.RolloutPolicySpec{Stages: []api.RolloutStage{{
	Name: lapsedStage, RequireApproval: true, Deadline: &metav1.Duration{Duration: time.Second}, MaxFailures: new(intstr.FromString("100%")),
}}}}

// NewPolicy keeps spec.
func NewPolicy(namespace, name string, spec *api.RolloutPolicySpec) (*Policy, error) {
	p := &Policy{namespace: namespace, name: name, spec: spec}
	var errs error
	compile := func(written *metav1.LabelSelector) labels.Selector {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(written, &metav1.LabelSelector{}))
		errs = errors.Join(errs, err)
		return selector
	}
	for i := range spec.ResourceSelectors {
		p.objects = append(p.objects, compile(spec.ResourceSelectors[i].LabelSelector))
	}
	for i := range spec.Stages {
		p.clusters = append(p.clusters, compile(spec.Stages[i].ClusterSelector))
	}
	return p, errs
}

// String names the policy with its kind.
func (p *Policy) String() string {
	switch {
	case p == lapsed:
		return "none any more"
	case p.namespace == "":
		return "ClusterRolloutPolicy " + p.name
	}
	return "RolloutPolicy " + p.name
}

func (p *Policy) selects(source object.Key, have labels.Set) bool {
	allows := func(want, have string) bool { return want == "" || want == have }
	for i := range p.spec.ResourceSelectors {
		s := &p.spec.ResourceSelectors[i]
		if allows(s.Kind, source.Kind) && allows(s.Namespace, source.Namespace) && allows(s.Name, source.Name) &&
			(s.APIVersion == "" || schema.FromAPIVersionAndKind(s.APIVersion, "").Group == source.Group) && p.objects[i].Matches(have) {
			return true
		}
	}
	return false
}

// Strategy sorts clusters, which are in order of name, into the policy's stages.
func (p *Policy) Strategy(clusters []string, labelsOf func(cluster string) map[string]string) *Strategy {
	members := make([][]string, len(p.clusters)+1)
	for _, cluster := range clusters {
		have := labels.Set(labelsOf(cluster))
		i := slices.IndexFunc(p.clusters, func(s labels.Selector) bool { return s.Matches(have) })
		if i < 0 {
			i = len(p.clusters)
		}
		members[i] = append(members[i], cluster)
	}
	strategy := &Strategy{Delay: gatherTime}
	for i := range p.spec.Stages {
		strategy.Stages = append(strategy.Stages, stageOf(&p.spec.Stages[i], members[i]))
	}
	if rest := members[len(p.clusters)]; len(rest) > 0 {
		strategy.Stages = append(strategy.Stages, stageOf(&api.RolloutStage{Name: restStage}, rest))
	}
	return strategy
}

func stageOf(written *api.RolloutStage, clusters []string) Stage {
	count := func(n *intstr.IntOrString, roundUp bool) int {
		// Validation leaves only the error for a count that is not set, which is 0.
		scaled, _ := intstr.GetScaledValueFromIntOrPercent(n, len(clusters), roundUp)
		return scaled
	}
	return Stage{
		Name: written.Name, Clusters: clusters, Approval: written.RequireApproval, Lenient: written.HealthGate == api.GateApplied,
		Concurrency: count(written.Concurrency, true), MaxFailures: count(written.MaxFailures, false),
		Deadline: ptr.Deref(written.Deadline, metav1.Duration{Duration: defaultDeadline}).Duration,
		Soak:     ptr.Deref(written.Soak, metav1.Duration{}).Duration,
	}
}

// Policies are all of a hub's, by namespace and in order of precedence. They are never changed.
type Policies map[string][]*Policy

// NewPolicies never returns nil.
func NewPolicies(all []*Policy) Policies {
	policies := Policies{}
	for _, p := range slices.SortedFunc(slices.Values(all), func(a, b *Policy) int {
		return cmp.Or(cmp.Compare(b.spec.Priority, a.spec.Priority), strings.Compare(a.name, b.name))
	}) {
		policies[p.namespace] = append(policies[p.namespace], p)
	}
	return policies
}

// Staging is like For, and sees to the end a change that a policy has begun to stage.
func (ps Policies) Staging(source object.Key, have map[string]string, last *State) *Policy {
	p := ps.For(source, have)
	if p == nil && last.UnderWay() && last.Policy != "" {
		return lapsed
	}
	return p
}

// For returns the policy that selects a source, or nil.
func (ps Policies) For(source object.Key, have map[string]string) *Policy {
	for _, namespace := range []string{"", source.Namespace} {
		for _, p := range ps[namespace] {
			if p.selects(source, have) {
				return p
			}
		}
	}
	return nil
}
