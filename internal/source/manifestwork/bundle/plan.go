// Package bundle turns the spec of a ManifestWork into an intent, and what one cluster reports into
// the status of a work. It serves works and ManifestWorkReplicaSets alike, and knows of no placement.
package bundle

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

const (
	// selectionTime bounds the search for all of a work's ignored fields. Since a busy hub may
	// be the one to blame, a work that runs out of it is planned again after selectionPause.
	selectionTime  = time.Second
	selectionPause = time.Minute
)

// Input is what a plan is made from.
type Input struct {
	// Owner is the work or the set, and Spec its spec or its template.
	Owner *custody.Object
	Spec  *workv1.ManifestWorkSpec
	// Lookup finds a kind where the objects are to go.
	Lookup func(schema.GroupVersionKind) (Naming, bool)
	// NamespacedOnly refuses objects that turn out to be cluster-wide.
	NamespacedOnly bool
	Renderer       render.Renderer
	// Last and Before are the owner's record and its last plan, if it has them.
	Last   *binding.Record
	Before *Plan
}

// Plan is what one generation of a spec asks of a cluster. It is never changed, but its rules are not for concurrent use.
type Plan struct {
	// Intent has no Pin.
	Intent *engine.Intent
	// Expires is when the plan is to be made again, or zero.
	Expires time.Time

	owner object.Meta
	// complete has the messages of the manifests that the owner's status called Complete. It is nil if no rule can.
	complete map[object.Key]string
	// entries are in the order of the spec.
	entries []entry
}

// About reports whether the plan is that of an object as it now is.
func (p *Plan) About(owner *object.Object) bool {
	return p.owner.Generation == owner.Generation && p.owner.SameContent(&owner.Meta)
}

// Stands reports whether the plan, which may be nil, need not be made again for as long as kinds are found as they were.
func (p *Plan) Stands(owner *object.Object) bool {
	return p != nil && p.About(owner) && !p.Expired() && (p.complete == nil || maps.Equal(p.complete, completeIn(owner)))
}

// Expired reports whether the time in Expires has come.
func (p *Plan) Expired() bool {
	return !p.Expires.IsZero() && !time.Now().Before(p.Expires)
}

// Faulty reports whether some manifest cannot be sent.
func (p *Plan) Faulty() bool {
	return slices.ContainsFunc(p.entries, func(e entry) bool { return e.failure != "" })
}

// LacksKind reports whether some manifest's kind was not found.
func (p *Plan) LacksKind() bool {
	return slices.ContainsFunc(p.entries, func(e entry) bool { return e.Plural == "" })
}

// planner holds what the manifests of one spec are planned with.
type planner struct {
	*Plan
	Input
	// defined are the kinds that the manifests bring along.
	defined map[schema.GroupVersionKind]Naming
	configs *configs
	rules   []rule.Set
	// ledger finds what is on members by its key.
	ledger map[object.Key]object.Ref
}

// New makes a plan.
func New(ctx context.Context, in Input) (*Plan, error) {
	trees, err := decodeManifests(in.Spec)
	if err != nil {
		return nil, err
	}
	rules, faults := rule.Compile(nil, in.Spec.ManifestConfigs)
	if len(faults) > 0 {
		// Admission has compiled the same text.
		return nil, faults.ToAggregate()
	}
	p := planner{
		Plan: &Plan{owner: in.Owner.Meta, Intent: emptyIntent(in.Owner, in.Spec, in.Last)}, Input: in,
		defined: definedBy(trees), configs: indexConfigs(in.Spec.ManifestConfigs), rules: rules, ledger: map[object.Key]object.Ref{},
	}
	for ref := range in.Last.Copies() {
		p.ledger[ref.Key()] = ref
	}
	if slices.ContainsFunc(rules, completes) {
		p.complete = completeIn(in.Owner.Object)
	}

	selecting, stop := context.WithTimeout(ctx, selectionTime)
	defer stop()
	for i, tree := range trees {
		p.add(selecting, in.Spec.Workload.Manifests[i].Raw, tree)
	}
	p.finish()
	return p.Plan, nil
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

// finish orders the manifests, and keeps the pointers by which members know what has not changed.
func (p *planner) finish() {
	slices.SortFunc(p.Intent.Manifests, ByKey)
	if p.Before == nil {
		return
	}
	for key, handling := range p.Intent.Handling {
		if method := p.Before.Intent.Handling[key].Method; reflect.DeepEqual(method, handling.Method) {
			handling.Method = method
			p.Intent.Handling[key] = handling
		}
	}
}

// ByKey is the order of an intent's manifests.
func ByKey(a, b *render.Manifest) int { return a.Key().Compare(b.Key()) }
