package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
)

// Account is why one source is where it is.
type Account struct {
	Grounds
	// Outcome is nil if the source has no record, and so no cluster has a reason.
	Outcome *Outcome
	// Clusters are in order of name.
	Clusters []ClusterAccount
	// Users are the sources that the object follows as a dependency.
	Users  []object.Ref
	Paused bool
}

// ClusterAccount is one cluster's part of an Account.
type ClusterAccount struct {
	Name string
	Reason
	// Holds says that the ledger has a copy there, whether or not the cluster is Chosen.
	Chosen, Holds bool
	Replicas      *int32
	// Overrides are the policies that applied, in order, and OwnOverrides says that the source's own did.
	Overrides    []object.Ref
	OwnOverrides bool
	Waiting      string
}

// Explain gives the reasons for a source's placement. It changes nothing.
func (e *Engine) Explain(key object.Key) (*Account, error) {
	if _, _, err := e.dialects(); err != nil {
		return nil, err
	}
	a, s := &Account{}, &situation{now: time.Now(), rank: func(slot) int32 { return 0 }}
	e.mu.Lock()
	if it := e.items[key]; it != nil && it.outcome != nil {
		a.Outcome, s.last, s.intent, s.demand = it.outcome, it.outcome.Record, it.outcome.Intent, demandOf(e.usesOf(key))
		s.room.Near, s.room.Apart = e.neighbours(key, s.intent)
	}
	a.Paused, s.fleet = e.paused, e.snapshot()
	e.mu.Unlock()

	a.Grounds = e.sourceOf(key.Group).(Explainer).Explain(key, a.Outcome)
	if a.Outcome == nil {
		return a, nil
	}
	for _, use := range a.Outcome.Uses {
		if use.Propagate {
			a.Users = append(a.Users, e.refOf(use.Source))
		}
	}
	a.Clusters = s.account(a)
	return a, nil
}

// refOf locates a source. It has no Plural if the source has no record any more.
func (e *Engine) refOf(source object.Key) object.Ref {
	e.mu.Lock()
	defer e.mu.Unlock()
	if it := e.items[source]; it != nil && it.record != nil {
		return it.record.Source.Ref
	}
	return object.Ref{Resource: object.Resource{Group: source.Group, Kind: source.Kind}, Namespace: source.Namespace, Name: source.Name}
}

// Waits says what holds up the source as a whole, in phrases.
func (a *Account) Waits() []string {
	o := a.Outcome
	waits := []string{cmp.Or(o.Message, o.Intent.Frozen)}
	if o.Intent.Deleted {
		waits = append(waits, "its copies are being removed or released")
	}
	if r := o.Rollout; r != nil && r.Phase != v1alpha1.RolloutComplete {
		waits = append(waits, fmt.Sprintf("its rollout is %s: %s", r.Phase, r.Message))
	}
	return slices.DeleteFunc(waits, func(wait string) bool { return wait == "" })
}

// Tailored is what one cluster is sent of one object.
type Tailored struct {
	Cluster            string
	Template, Manifest *render.Manifest
	// Overrides are the policies that applied.
	Overrides []object.Ref
}

// Copies returns what each cluster is sent, in order of object and cluster.
func (a *Account) Copies() (all []Tailored) {
	for c := range a.Outcome.Asked() {
		if template := a.Outcome.Intent.manifest(c.Want.Key()); template != nil && c.Want.Manifest != nil {
			all = append(all, Tailored{c.Cluster, template, c.Want.Manifest, overridesOf(c.Want.Manifest)})
		}
	}
	return all
}
