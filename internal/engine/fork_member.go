package engine

import (
	"cmp"
	"context"
	"fmt"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
)

// idealMember is a fork's Deliverer. What it is told anew is done and healthy at once, unless the
// hub already knows better. Of all else it says what the live member does.
type idealMember struct {
	fork *Fork
	live peer
	// apis includes the kinds that it has been sent definitions of.
	apis   *member.APIs
	orders map[object.Key]*plannedOrder
}

// plannedOrder is the last want for an object, and how it differs from what the live member has been told.
type plannedOrder struct {
	want   deliver.Want
	report deliver.Report
	source object.Key
	// action is empty if nothing would change. before is the manifest that the member had, if that is known.
	action    v1alpha1.Action
	before    *render.Manifest
	forgotten bool
}

func newIdealMember(f *Fork, live peer) *idealMember {
	return &idealMember{fork: f, live: live, apis: live.state.APIs, orders: map[object.Key]*plannedOrder{}}
}

func (*idealMember) Run(context.Context)   {}
func (*idealMember) Connect(mirror.Client) {}
func (*idealMember) Disconnect(string)     {}

func (m *idealMember) Report(key object.Key) (deliver.Want, deliver.Report) {
	switch o := m.orders[key]; {
	case o == nil:
		return m.liveReport(key)
	case !o.forgotten:
		return o.want, o.report
	}
	return deliver.Want{}, deliver.Report{}
}

// liveReport looks past a pause, since a plan is of what happens once the hub acts.
func (m *idealMember) liveReport(key object.Key) (deliver.Want, deliver.Report) {
	want, report := m.live.deliverer.Report(key)
	if want.Hold == atoll.Paused {
		if want.Hold = ""; report.Phase == deliver.Stuck {
			report.Phase = deliver.Working
		}
	}
	return want, report
}

func (m *idealMember) Forget(key object.Key) {
	if o := m.orders[key]; o != nil {
		o.forgotten = true
	}
}

// Set is called by the source that leads the slot.
func (m *idealMember) Set(want deliver.Want, past deliver.Past, _ queue.Priority) deliver.Report {
	key, source := want.Key(), m.fork.engine.claims.Line(want.Key(), m.live.state.Cluster.Name).First().Source
	was, seen := m.liveReport(key)
	if past.UID == plannedUID {
		past.UID = ""
	}
	o := &plannedOrder{want: want, source: source}
	o.report = m.foresee(&want, &was, seen)
	if o.action = difference(&want, &was, &seen, past.UID != ""); was.Hold == "" || seen.Phase == deliver.Done {
		o.before = was.Manifest
	}
	if want.Action == deliver.Apply && o.report.Phase == deliver.Done && want.GroupKind() == kind.CRD {
		// It was encoded here.
		definition, _ := object.Decode(want.Manifest.JSON)
		m.apis = m.apis.Defining(definition)
	}
	m.orders[key] = o
	return o.report
}

// plannedUID is that of a copy which only a plan has made.
const plannedUID = "planned"

func (m *idealMember) foresee(want, was *deliver.Want, seen deliver.Report) deliver.Report {
	stuck := func(why string) deliver.Report {
		seen.Phase, seen.Reason, seen.Message = deliver.Stuck, deliver.Other, why
		return seen
	}
	same := sameOrder(want, was)
	_, served := m.apis.Resource(want.GroupVersionKind())
	switch {
	case same && (seen.Phase == deliver.Done || seen.Phase == deliver.Stuck && want.Hold == was.Hold && m.apis == m.live.state.APIs):
		return seen
	case want.Hold != "":
		return stuck(want.Hold)
	case m.live.state.Conn == nil:
		return stuck(whyNotReady)
	case want.Action != deliver.Apply:
		return deliver.Report{Phase: deliver.Done}
	case !served && !want.Rules.Receipt:
		return stuck("does not serve " + want.Kind + " in " + want.APIVersion())
	case !want.Adopt && seen.Phase == deliver.Stuck && seen.Reason == deliver.Stranger:
		return seen
	}
	return deliver.Report{Phase: deliver.Done, UID: cmp.Or(seen.UID, plannedUID), Found: deliver.Exists, Present: true, Seen: m.fork.ideal(want.Manifest)}
}

// sameOrder reports whether two wants ask the same of a member, holds aside.
func sameOrder(a, b *deliver.Want) bool {
	return a.Ref == b.Ref && a.Action == b.Action && digestOf(a.Manifest) == digestOf(b.Manifest) && a.Adopt == b.Adopt && a.Executor == b.Executor
}

func digestOf(m *render.Manifest) string {
	if m == nil {
		return ""
	}
	return m.Digest
}

// difference says what a want does to a member that was told was, and has reported seen. recorded says that the ledger knows of a copy.
func difference(want, was *deliver.Want, seen *deliver.Report, recorded bool) v1alpha1.Action {
	pending := was.Hold != "" && seen.Phase != deliver.Done
	has := recorded || seen.UID != "" || was.Action == deliver.Apply && was.Manifest != nil && !pending
	adopts := want.Adopt && !was.Adopt && seen.Reason == deliver.Stranger
	unchanged := want.Action == was.Action && digestOf(want.Manifest) == digestOf(was.Manifest) && (!pending || want.Hold != "") && !adopts
	switch {
	case unchanged, want.Action == deliver.Observe, want.Action.Removes() && !has:
		return ""
	case want.Action == deliver.Delete:
		return v1alpha1.ActionRemove
	case want.Action == deliver.Release:
		return v1alpha1.ActionRelease
	case was.Action.Removes() && has:
		return v1alpha1.ActionKeep
	case want.Manifest == nil:
		return ""
	case has:
		return v1alpha1.ActionChange
	}
	return v1alpha1.ActionCreate
}

// ideal returns what a member says of a manifest, which may be nil, once all is well.
func (f *Fork) ideal(m *render.Manifest) kind.Observation {
	seen, known := f.ideals[digestOf(m)]
	if !known {
		if seen = (kind.Observation{Healthy: true, Serving: true}); m != nil {
			seen.Replicas = m.Rules.Observe(&object.Object{JSON: m.JSON}).Replicas
		}
		if seen.Replicas > 0 {
			seen.Status = fmt.Sprintf(`{"replicas":%d,"readyReplicas":%[1]d}`, seen.Replicas)
		}
		f.ideals[digestOf(m)] = seen
	}
	return seen
}
