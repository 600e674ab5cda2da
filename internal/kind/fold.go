package kind

import (
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"atoll.dev/atoll/internal/object"
)

// Fleet is everything that a template's status is folded from.
type Fleet struct {
	// Copies has one entry for each cluster that should hold the object or is giving it up.
	Copies []Copy
	// Divided means that the copies share the template's replicas.
	Divided bool
	// Problem says what is stuck, or is empty.
	Problem string
	// Rollout says where a staged rollout stands, if one is under way. GivenUp says that it has halted or was undone.
	Rollout string
	GivenUp bool
	Now     time.Time
}

// Copy is one cluster's part in a Fleet.
type Copy struct {
	Cluster string
	// Current means that the cluster holds the template as it is now.
	Current bool
	// Leaving marks the old copy of a move. It counts as running, but nothing waits for it.
	Leaving bool
	// Seen is nil if the copy is missing or the cluster cannot be seen.
	Seen *Observation
}

// fresh reports whether the copy's status is about the template as it is now.
func (c Copy) fresh() bool {
	return c.Current && !c.Leaving && c.Seen != nil && !c.Seen.Stale
}

func (c Copy) healthy() bool {
	return c.fresh() && c.Seen.Healthy
}

// placed reports whether any copy is wanted.
func (f Fleet) placed() bool {
	return slices.ContainsFunc(f.Copies, func(c Copy) bool { return !c.Leaving })
}

// failing returns the clusters whose wanted copies fail a test.
func (f Fleet) failing(test func(Copy) bool) (clusters []string) {
	for _, c := range f.Copies {
		if !c.Leaving && !test(c) {
			clusters = append(clusters, c.Cluster)
		}
	}
	return clusters
}

// all reports whether there are wanted copies, and all pass a test.
func (f Fleet) all(test func(Copy) bool) bool {
	return f.placed() && len(f.failing(test)) == 0
}

// clockSkew is how far a member's clock may be ahead of the hub's.
const clockSkew = 5 * time.Minute

// believe returns a member's time, or nil if it is missing or lies in the future.
func (f Fleet) believe(t *metav1.Time) *metav1.Time {
	if t.IsZero() || t.After(f.Now.Add(clockSkew)) {
		return nil
	}
	return t
}

// latest returns the later of two times, either of which may be nil.
func latest(a, b *metav1.Time) *metav1.Time {
	if a == nil || a.Before(b) {
		return b
	}
	return a
}

// Folds reports whether the kind's status is folded onto the hub.
func (r *Rules) Folds() bool {
	return r.fold != nil
}

// Fold returns a merge patch for the status of template, or nil if that is right already.
func (r *Rules) Fold(template *object.Object, fleet Fleet) (any, error) {
	fleet.Copies = slices.SortedFunc(slices.Values(fleet.Copies), func(a, b Copy) int { return strings.Compare(a.Cluster, b.Cluster) })
	patch, err := r.fold(template, fleet)
	if err != nil || len(patch) == 0 {
		return nil, err
	}
	return patch, nil
}

// stored is a template as a fold reads it.
type stored[Spec, Status any] struct {
	Generation int64  `json:"-"`
	Spec       Spec   `json:"spec"`
	Status     Status `json:"status"`
}

// typed adapts a fold that edits the template's status in place.
func typed[Spec, Status any](fold func(hub *stored[Spec, Status], fleet Fleet)) func(*object.Object, Fleet) (object.Tree, error) {
	return func(template *object.Object, fleet Fleet) (object.Tree, error) {
		hub := stored[Spec, Status]{Generation: template.Generation}
		if err := object.Unmarshal(template.JSON, &hub); err != nil {
			return nil, err
		}
		before, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&hub.Status)
		if err != nil {
			return nil, err
		}
		fold(&hub, fleet)
		after, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&hub.Status)
		return difference(before, after), err
	}
}

// difference returns the merge patch that turns before into after.
func difference(before, after object.Tree) object.Tree {
	patch := object.Tree{}
	for name, old := range before {
		if old != nil && after[name] == nil {
			patch[name] = nil
		}
	}
	for name, value := range after {
		if value == nil || reflect.DeepEqual(value, before[name]) {
			continue
		}
		old, was := before[name].(object.Tree)
		if now, is := value.(object.Tree); !was || !is {
			patch[name] = value
		} else if inner := difference(old, now); len(inner) > 0 {
			patch[name] = inner
		}
	}
	return patch
}

// statusOf decodes a copy's status. One that is missing or unreadable claims nothing.
func statusOf[Status any](c Copy) (status Status) {
	if c.Seen == nil || object.Unmarshal([]byte(c.Seen.Status), &status) != nil {
		return *new(Status)
	}
	return status
}

// add adds a member's figure to a sum, such that no figure can lower the sum or overflow it.
func add(sum *int32, n int32) {
	*sum = asCount(int64(*sum) + int64(max(n, 0)))
}

// worst returns the first of the phases that a wanted copy is in. A copy in none of them, and
// a template that is placed nowhere, count as pending.
func worst[Phase comparable](fleet Fleet, phaseOf func(Copy) Phase, pending Phase, phases ...Phase) Phase {
	if !fleet.placed() {
		return pending
	}
	rank := len(phases) - 1
	for _, c := range fleet.Copies {
		if c.Leaving {
			continue
		}
		phase := phaseOf(c)
		if !slices.Contains(phases, phase) {
			phase = pending
		}
		rank = min(rank, slices.Index(phases, phase))
	}
	return phases[rank]
}

// mostListed bounds what one member adds to a list or a map in a folded status.
const mostListed = 32

func first[T any](list []T) []T {
	return slices.Clip(list[:min(len(list), mostListed)])
}
