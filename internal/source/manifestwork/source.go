// Package manifestwork is the source for Open Cluster Management's ManifestWorks. A work's
// manifests make an intent for the one cluster that its namespace is named after, and what that
// cluster reports makes the work's status. The package also keeps those namespaces.
package manifestwork

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/pause"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
)

var works = object.Resource{Group: workv1.GroupName, Version: "v1", Kind: "ManifestWork", Plural: "manifestworks"}

// Options are a Source's surroundings. All are required.
type Options struct {
	// Hub acts as atoll.EngineUser.
	Hub      *rest.Config
	Renderer render.Renderer
	// Wake tells the engine that the intent of some works may have changed.
	Wake func(queue.Priority, ...object.Key)
	// Recheck has a member's APIs looked at soon.
	Recheck func(cluster string)
	// Pause keeps the definition of receipts from the members of a restored hub.
	Pause *pause.Switch
}

// Source implements engine.Source. It hears of members and answers admission before it is started.
type Source struct {
	// started is closed once the fields from options to namespaces are set.
	started    chan struct{}
	options    Options
	hub        mirror.Client
	works      *mirror.Mirror
	namespaces *mirror.Mirror
	// term is nil unless this replica leads.
	term atomic.Pointer[term]

	notes custody.Notebook[notes, *notes]

	// mu is taken under the mirrors' locks, so no mirror may be called with it held.
	mu      sync.Mutex
	members map[string]*member.State
	// nextDefinition is when each member may next be sent the definition of receipts.
	nextDefinition map[string]time.Time
}

// notes are what is remembered of a work between calls. The engine never overlaps those.
type notes struct {
	custody.Notes
	plan *plan
	// intent is the plan's, with a receipt that lists the items.
	intent *engine.Intent
	items  []item
	// view is the part of the last outcome that the status is about.
	view *engine.Outcome
	// written is when the status was last worked out.
	written time.Time
}

// New returns a Source that does nothing until it is started.
func New() *Source {
	return &Source{started: make(chan struct{}), members: map[string]*member.State{}, nextDefinition: map[string]time.Time{}}
}

// Start only watches. It must follow the first state of every stored Cluster. It adds its loops to tasks, and they end with ctx.
func (s *Source) Start(ctx context.Context, options Options, tasks *sync.WaitGroup) (err error) {
	if s.hub, err = mirror.NewClient(options.Hub); err != nil {
		return fmt.Errorf("connect to the hub: %w", err)
	}
	s.options = options
	s.works = &mirror.Mirror{Client: s.hub, Resource: works, Changed: s.workChanged}
	s.namespaces = &mirror.Mirror{Client: s.hub, Resource: namespaces, Changed: func(before, after *object.Object) {
		if name, t := cmp.Or(after, before).Name, s.term.Load(); t != nil && s.member(name) != nil {
			t.reservations.Add(queue.Routine, clusters.Key("", name))
		}
	}}
	tasks.Go(func() { s.works.Run(ctx) })
	tasks.Go(func() { s.namespaces.Run(ctx) })
	close(s.started)
	return nil
}

func (s *Source) workChanged(before, after *object.Object) {
	work := cmp.Or(after, before)
	s.options.Wake(custody.PriorityOf(before, after), works.Key(work.Namespace, work.Name))
}

// SetMember takes a member's new state, or nil once its Cluster is gone.
func (s *Source) SetMember(name string, state *member.State) {
	s.mu.Lock()
	before := s.members[name]
	if s.members[name] = state; state == nil {
		delete(s.members, name)
		delete(s.nextDefinition, name)
	}
	s.mu.Unlock()

	if t := s.term.Load(); t != nil && state != nil && (before == nil || before.Cluster.UID != state.Cluster.UID) {
		// Before the Cluster can be Ready, so that a work may follow a join at once.
		t.reserveNow(name)
	}
}

func (s *Source) member(name string) *member.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[name]
}
