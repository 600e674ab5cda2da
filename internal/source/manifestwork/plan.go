package manifestwork

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// plan is what one generation of a work asks of its cluster as that now is. It is never changed.
type plan struct {
	*bundle.Plan
	cluster target
	pin     *engine.Pin
	ttl     *int64
}

// target is what matters of a member's state. Its zero value is that of a cluster that is not joined.
type target struct {
	apis      *member.APIs
	reachable bool
}

func targetOf(state *member.State) target {
	if state == nil || state.Cluster.DeletionTimestamp != nil {
		return target{}
	}
	return target{apis: state.APIs, reachable: state.Conn != nil}
}

func (t target) joined() bool { return t.apis != nil }

func (t target) lookup(gvk schema.GroupVersionKind) (n bundle.Naming, served bool) {
	if t.joined() {
		n.Plural, n.Namespaced, served = t.apis.Lookup(gvk)
	}
	return n, served
}

// serves reports whether a plan still stands.
func (p *plan) serves(work *object.Object, state *member.State) bool {
	return p != nil && p.cluster == targetOf(state) && p.Stands(work)
}

func (s *Source) newPlan(ctx context.Context, work *custody.Object, state *member.State, last *binding.Record, before *plan) (*plan, error) {
	spec, err := custody.Spec[workv1.ManifestWorkSpec](work.Object)
	if err != nil {
		return nil, err
	}
	p := &plan{cluster: targetOf(state), pin: &engine.Pin{Targets: []schedule.Target{{Name: work.Namespace}}}}
	in := bundle.Input{Owner: work, Spec: spec, Lookup: p.cluster.lookup, Renderer: s.options.Renderer, Last: last}
	if before != nil {
		in.Before = before.Plan
	}
	if p.Plan, err = bundle.New(ctx, in); err != nil {
		return nil, err
	}
	if spec.DeleteOption != nil {
		p.ttl = spec.DeleteOption.TTLSecondsAfterFinished
	}
	if !p.cluster.joined() {
		p.pin.Missed = []engine.Note{{Cluster: work.Namespace, Text: "is not joined"}}
	} else if p.Faulty() {
		p.pin.Missed = []engine.Note{{Cluster: work.Namespace, Text: "a manifest cannot be applied"}}
	}
	if p.cluster.reachable && p.LacksKind() {
		s.options.Recheck(work.Namespace)
	}
	return p, nil
}
