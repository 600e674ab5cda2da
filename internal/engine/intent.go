package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/rollout"
)

// Source speaks one dialect: it tells the engine what the objects that users wrote ask for,
// and tells those objects what came of it. Calls for one key never overlap.
type Source interface {
	// Intent returns what an object asks for now, given its record if it has one, and whether
	// other objects need it. It returns nil only for an object with no record that is to have
	// none, and the same pointer for as long as nothing changes. Before it returns a first
	// intent, it makes sure that atoll.Finalizer is stored on the object; it removes that
	// when the record has gone.
	Intent(ctx context.Context, key object.Key, last *binding.Record, required bool) (*Intent, error)
	// Report passes on an outcome, whose decision is stored. It may ask to be called again.
	Report(ctx context.Context, outcome *Outcome) (again time.Duration, err error)
}

// Templates is the Source of the objects that are their own manifests, and that others can need.
type Templates interface {
	Source
	// Select returns the objects that a dependency selects by label, and wakes owner when they may have changed.
	// They are not complete while their kind cannot be seen.
	Select(owner object.Key, dependency kind.Dependency) (keys []object.Key, complete bool)
}

// ErrNotYet is a Source's answer while it cannot see the object. The engine then changes nothing.
var ErrNotYet = errors.New("the source cannot be seen yet")

// Intent is what one source object asks for. It is never changed.
type Intent struct {
	Source binding.Source
	// Generation is that of the source, which the manifests reflect.
	Generation int64
	// Labels are the source's own, by which a RolloutPolicy may select it.
	Labels map[string]string
	Rules  binding.Rules
	// Pin, if set, names the clusters in place of the placement in Rules.
	Pin *Pin
	// Manifests are the objects that each chosen cluster is to hold, before Overrides, in order
	// of key. A copy of any other object is removed, unless it has a Handling.
	Manifests []*render.Manifest
	Overrides override.Overrides
	Handling  map[object.Key]Handling
	// Orphans, if set, picks the copies that are left running when they are no longer wanted.
	Orphans func(object.Ref) bool
	// Workload describes the replicas that the manifests ask for.
	Workload kind.Workload
	// Strategy, if set, stages each change in place of a RolloutPolicy. Judge, if set, is its health gate.
	Strategy *rollout.Strategy
	Judge    Judge

	// Frozen, if set, says why the source's own placement is not acted on: its copies stay
	// exactly as and where they are, unless others need them.
	Frozen string
	// Blocked is set with Frozen if the object must not be sent at all, even to those who need it.
	Blocked bool
	// Settled means that the work is over, as a finished Job's is, so no cluster is added or evicted.
	Settled bool
	// Deleted means that the source has a deletion timestamp, and is itself the stored decision.
	Deleted bool
	// Gone is set with Deleted if the source cannot be relied on to go on saying so.
	Gone bool
}

// Judge says how a cluster is doing with a revision, given its copies, which have all been applied.
type Judge interface {
	Judge(copies []Copy) (health rollout.Health, why string)
}

// Handling is what sets one object of an intent apart. A held revision stores it as JSON.
type Handling struct {
	// Method, Show and Adopt are as in deliver.Want.
	Method *deliver.Method `json:"method,omitzero"`
	Show   bool            `json:"show,omitzero"`
	Adopt  bool            `json:"adopt,omitzero"`
	// Watch means that the object is only looked at. A copy that was ours is released first.
	Watch bool `json:"watch,omitzero"`
	// Tier holds a change back while one to an object of an earlier tier is under way.
	Tier int `json:"stage,omitzero"`
	// Hold, if set, says why the copy is left as it is. The object then needs no manifest.
	Hold string `json:"hold,omitzero"`
}

func (i *Intent) manifest(key object.Key) *render.Manifest {
	at, found := slices.BinarySearchFunc(i.Manifests, key, func(m *render.Manifest, key object.Key) int { return m.Key().Compare(key) })
	if !found {
		return nil
	}
	return i.Manifests[at]
}

// lists reports whether the intent still asks for an object.
func (i *Intent) lists(key object.Key) bool {
	_, handled := i.Handling[key]
	return !i.Deleted && (handled || i.manifest(key) != nil || i.Frozen != "")
}
