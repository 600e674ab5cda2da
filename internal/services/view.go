package services

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/services/plan"
)

// view is one service as the board shows it to one member. A member outside the set is shown nothing.
type view struct {
	offers []*plan.Offer
	// unread are the members that export the service or are remembered to, and have not been heard since the hub started.
	unread sets.Set[string]
	outage plan.Outage
	// own is the member's own export, if it has one.
	own posting
	// alias says that the hub has a ServiceImport of this name, and cold that this is not known yet.
	alias, cold bool
}

// view looks at the service's exporters, and at those that the member's own objects remember.
func (b *board) view(cluster string, service types.NamespacedName, memories map[string]plan.Memory) view {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if b.seats[cluster] == nil {
		return view{}
	}
	v := view{
		unread: sets.Set[string]{}, outage: plan.Outage{Since: map[string]time.Time{}, CutOff: b.cutOff},
		alias: b.aliases.Has(service), cold: b.aliases == nil,
	}
	for name := range sets.KeySet(memories).Union(b.exporters[service]) {
		p := b.seats[name].posting(service)
		if p == nil {
			continue
		}
		if name == cluster {
			v.own = *p
		}
		if p.Offer != nil {
			v.offers = append(v.offers, p.Offer)
		}
		if p.export == nil {
			v.unread.Insert(name)
			v.outage.Since[name] = time.Time{}
		}
		if since := p.blind.since; !since.IsZero() {
			// Members come back one by one after the hub was cut off, so their time starts afresh.
			if v.outage.Since[name] = since; since.Before(b.reconnected) {
				v.outage.Since[name] = b.reconnected
			}
		}
	}
	return v
}

// posting returns nil only if the member is known not to export the service, as one without a seat is.
func (s *seat) posting(service types.NamespacedName) *posting {
	switch {
	case s == nil:
		return nil
	case s.exports == nil:
		return &posting{blind: s.blind}
	}
	return s.exports[service]
}

// services returns those that any member exports.
func (b *board) services() sets.Set[types.NamespacedName] {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return sets.KeySet(b.exporters)
}
