package manifestwork

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/schedule"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

const (
	// selectionTime bounds the search for all of a work's ignored fields. Since a busy hub may
	// be the one to blame, a work that runs out of it is planned again after selectionPause.
	selectionTime  = time.Second
	selectionPause = time.Minute
)

// plan is what one generation of a work asks of its cluster as that now is. It is never changed.
type plan struct {
	work    object.Meta
	cluster target
	// complete has the messages of the manifests that the status called Complete. It is nil if no rule can.
	complete map[object.Key]string
	expires  time.Time

	// entries are in the order of the spec.
	entries []entry
	// intent lacks the receipt's manifest.
	intent *engine.Intent
	ttl    *int64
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

// serves reports whether a plan still stands.
func (p *plan) serves(work *object.Object, state *member.State) bool {
	return p != nil && p.about(work) && p.cluster == targetOf(state) && (p.expires.IsZero() || time.Now().Before(p.expires)) &&
		(p.complete == nil || maps.Equal(p.complete, completeIn(work)))
}

func (p *plan) about(work *object.Object) bool {
	return p.work.Generation == work.Generation && p.work.SameContent(&work.Meta)
}

// planner holds what the manifests of one work are planned with.
type planner struct {
	*plan
	renderer render.Renderer
	catalog  catalog
	configs  *configs
	rules    []rule.Set
	// ledger finds what is on the member by its key.
	ledger map[object.Key]object.Ref
}

func (s *Source) newPlan(ctx context.Context, work *custody.Object, state *member.State, last *binding.Record, before *plan) (*plan, error) {
	spec, err := specOf(work.Object)
	if err != nil {
		return nil, err
	}
	trees, err := decodeManifests(spec)
	if err != nil {
		return nil, err
	}
	rules, faults := rule.Compile(spec.ManifestConfigs)
	if len(faults) > 0 {
		// Admission has compiled the same text.
		return nil, faults.ToAggregate()
	}
	p := planner{
		plan:     &plan{work: work.Meta, cluster: targetOf(state), intent: emptyIntent(work, spec, last)},
		renderer: s.options.Renderer, configs: indexConfigs(spec.ManifestConfigs), rules: rules, ledger: map[object.Key]object.Ref{},
	}
	p.catalog = newCatalog(p.cluster.apis, trees)
	for ref := range last.Copies() {
		p.ledger[ref.Key()] = ref
	}
	if spec.DeleteOption != nil {
		p.ttl = spec.DeleteOption.TTLSecondsAfterFinished
	}
	if slices.ContainsFunc(rules, completes) {
		p.complete = completeIn(work.Object)
	}

	selecting, stop := context.WithTimeout(ctx, selectionTime)
	defer stop()
	for i, tree := range trees {
		p.add(selecting, spec.Workload.Manifests[i].Raw, tree)
	}
	p.finish(before)
	if p.cluster.reachable && slices.ContainsFunc(p.entries, func(e entry) bool { return e.Plural == "" }) {
		s.options.Recheck(work.Namespace)
	}
	return p.plan, nil
}

func decodeManifests(spec *workv1.ManifestWorkSpec) (trees []object.Tree, err error) {
	trees = make([]object.Tree, len(spec.Workload.Manifests))
	for i, manifest := range spec.Workload.Manifests {
		if trees[i], err = object.Decode(manifest.Raw); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

func emptyIntent(work *custody.Object, spec *workv1.ManifestWorkSpec, last *binding.Record) *engine.Intent {
	intent := &engine.Intent{
		Source: binding.Source{Ref: work.Ref, UID: work.UID}, Generation: work.Generation, Labels: work.Labels,
		Rules: binding.Rules{Executor: Executor(spec)}, Pin: &engine.Pin{Targets: []schedule.Target{{Name: work.Namespace}}},
		Handling: map[object.Key]engine.Handling{}, Orphans: orphans(spec),
	}
	if last != nil && last.Source.UID != work.UID && (!last.Deleted || last.Rules.Preserve) {
		// An earlier work of this name was removed by force, and nobody decided that its objects should go.
		intent.Orphans = func(object.Ref) bool { return true }
	}
	return intent
}

// finish orders the manifests, and keeps the pointers by which members know what has not changed.
func (p *planner) finish(before *plan) {
	intent := p.intent
	slices.SortFunc(intent.Manifests, byKey)
	if !p.cluster.joined() {
		intent.Pin.Missed = []engine.Note{{Cluster: p.work.Namespace, Text: "is not joined"}}
	} else if slices.ContainsFunc(p.entries, func(e entry) bool { return e.failure != "" }) {
		intent.Pin.Missed = []engine.Note{{Cluster: p.work.Namespace, Text: "a manifest cannot be applied"}}
	}
	if before == nil {
		return
	}
	for key, handling := range intent.Handling {
		if method := before.intent.Handling[key].Method; reflect.DeepEqual(method, handling.Method) {
			handling.Method = method
			intent.Handling[key] = handling
		}
	}
}

func byKey(a, b *render.Manifest) int { return a.Key().Compare(b.Key()) }
