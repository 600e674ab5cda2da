// Package workset is the source for Open Cluster Management's ManifestWorkReplicaSets. A set is one
// intent, pinned to the clusters that its Placements choose and rolled out by the engine. No work is
// stored for a cluster: each one's status is worked out from its reports, and shown from memory.
package workset

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/placement"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/registry"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

var workSets = object.Resource{Group: ocm.SetVersion.Group, Version: ocm.SetVersion.Version, Kind: "ManifestWorkReplicaSet", Plural: "manifestworkreplicasets"}

// longestOpening is how long sets that cannot be worked out keep the works of the others from being served.
const longestOpening = 10 * time.Second

// Options are a Source's surroundings. All are required.
type Options struct {
	// Hub acts as atoll.EngineUser.
	Hub      mirror.Client
	KV       clientv3.KV
	Renderer render.Renderer
	// Wake tells the engine that the intent of some sets may have changed.
	Wake func(queue.Priority, ...object.Key)
	// Recheck has a member's APIs looked at soon.
	Recheck   func(cluster string)
	Works     *registry.WorkShelf
	Decisions *placement.DecisionShelf
}

// Source implements engine.Source for one term of a leader, or for one plan.
type Source struct {
	options Options
	sets    *mirror.Mirror
	decider *placement.Decider
	notes   custody.Notebook[notes, *notes]

	// mu is taken under the mirrors' locks, so no mirror may be called with it held.
	mu sync.Mutex
	// within has the sets of each namespace.
	within map[string]sets.Set[object.Key]
}

// notes are what is remembered of a set between calls. The engine never overlaps those.
type notes struct {
	custody.Notes
	// refs are those of the generation that plan is about, and kinds is what that was made with.
	refs  []workv1alpha1.LocalPlacementReference
	plan  *bundle.Plan
	kinds kinds
	// intent is the plan's, with the layout's clusters.
	layout *layout
	intent *engine.Intent
	sights sights
	// shown are the works on the shelf, by cluster, and reported says that they have been put there.
	shown    map[string]shownWork
	reported atomic.Bool
	// written is when the status was last written for this plan.
	written time.Time
}

func newSource(options Options) *Source {
	return &Source{options: options, within: map[string]sets.Set[object.Key]{}}
}

// New returns a Source that must hear of every member before it is Run or asked.
func New(ctx context.Context, options Options) (s *Source, err error) {
	s = newSource(options)
	// The last term's engine may have reported after its source stopped.
	options.Works.Close()
	s.sets = &mirror.Mirror{Client: options.Hub, Resource: workSets, Changed: s.setChanged}
	s.decider, err = placement.New(ctx, placement.Options{Hub: options.Hub, KV: options.KV, Shelf: options.Decisions, Changed: s.decisionsChanged})
	return s, err
}

// Run watches sets and keeps Placements until ctx ends.
func (s *Source) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { s.sets.Run(ctx) })
	running.Go(func() { s.decider.Run(ctx) })
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, longestOpening, false, func(context.Context) (bool, error) {
		return s.sets.Err() == nil && s.allReported(), nil
	})
	s.options.Works.Open()
	running.Wait()
	s.options.Works.Close()
}

func (s *Source) allReported() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, within := range s.within {
		for key := range within {
			if n := s.notes.Find(key); n == nil || !n.reported.Load() {
				return false
			}
		}
	}
	return true
}

// SetMember takes a member's new state, or nil once its Cluster is gone, before the engine does.
func (s *Source) SetMember(name string, state *member.State) {
	s.decider.SetMember(name, state)
}

func (s *Source) setChanged(before, after *object.Object) {
	set := cmp.Or(after, before)
	key := workSets.Key(set.Namespace, set.Name)
	s.mu.Lock()
	if s.within[key.Namespace] == nil {
		s.within[key.Namespace] = sets.Set[object.Key]{}
	}
	if after != nil {
		s.within[key.Namespace].Insert(key)
	} else if s.within[key.Namespace].Delete(key).Len() == 0 {
		delete(s.within, key.Namespace)
	}
	s.mu.Unlock()
	s.options.Wake(custody.PriorityOf(before, after), key)
}

func (s *Source) decisionsChanged(namespace string) {
	s.mu.Lock()
	keys := s.within[namespace].UnsortedList()
	if namespace == "" {
		for _, within := range s.within {
			keys = append(keys, within.UnsortedList()...)
		}
	}
	s.mu.Unlock()
	s.options.Wake(queue.Backlog, keys...)
}

func (s *Source) forget(key object.Key) {
	s.options.Works.Put(nameOf(key), nil)
	s.notes.Forget(key)
}

func nameOf(key object.Key) types.NamespacedName {
	return types.NamespacedName{Namespace: key.Namespace, Name: key.Name}
}

func specOf(set *object.Object) (*workv1alpha1.ManifestWorkReplicaSetSpec, error) {
	return custody.Spec[workv1alpha1.ManifestWorkReplicaSetSpec](set)
}
