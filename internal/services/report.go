package services

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"atoll.dev/atoll/internal/repack"
	"atoll.dev/atoll/internal/services/plan"
)

// Subresource is that of the hub's serviceexports under which a Report is served,
// whether or not the hub has an export of that name.
const Subresource = "clusterset"

// Report is one service across the cluster set.
type Report struct {
	// Type, Ports and Oldest are empty unless some export is valid.
	Type  mcs.ServiceImportType `json:"type,omitempty"`
	Ports []repack.Port         `json:"ports,omitempty"`
	// Oldest is the exporter that has precedence in Conflicts.
	Oldest    string          `json:"oldest,omitempty"`
	Conflicts []plan.Conflict `json:"conflicts,omitempty"`
	Exporters []Party         `json:"exporters,omitempty"`
	Importers []Party         `json:"importers,omitempty"`
	// Unseen are the members that may export the service too, but cannot be asked.
	Unseen []Party `json:"unseen,omitempty"`
}

// Party is one member's part in a service.
type Party struct {
	Cluster string `json:"cluster"`
	// Ready says that the export or the import is in effect, and seen to be.
	Ready          bool     `json:"ready"`
	IPs            []string `json:"ips,omitempty"`
	ReadyEndpoints int      `json:"readyEndpoints"`
	Endpoints      int      `json:"endpoints"`
	Message        string   `json:"message,omitempty"`
}

// Report returns the state of a service.
func (s *Set) Report(service types.NamespacedName) *Report {
	b := s.board
	b.mu.RLock()
	defer b.mu.RUnlock()
	r, offers := &Report{}, b.offers(service)
	if s.options.Pause.On() {
		for _, name := range slices.Sorted(maps.Keys(b.seats)) {
			r.Unseen = append(r.Unseen, Party{Cluster: name, Message: "is left as it is until atoll resume"})
		}
		return r
	}
	var im *plan.Import
	if len(offers) > 0 {
		im = plan.Merge(service, slices.Collect(maps.Values(offers)))
		r.Type, r.Ports, r.Oldest, r.Conflicts = im.Type(), im.Ports, im.Offers[0].Cluster, im.Conflicts()
	}
	for _, name := range slices.Sorted(maps.Keys(b.seats)) {
		seat := b.seats[name]
		switch p, offer := seat.posting(service), offers[name]; {
		case p == nil:
		case offer == nil && seat.exports == nil:
			r.Unseen = append(r.Unseen, p.party(name))
		case offer == nil:
			r.Exporters = append(r.Exporters, p.party(name))
		default:
			party := p.party(name)
			party.ReadyEndpoints, party.Endpoints = im.Endpoints(offer)
			r.Exporters = append(r.Exporters, party)
		}
		if im != nil {
			r.Importers = append(r.Importers, seat.importer(name, service))
		}
	}
	return r
}

// offers returns each exporter's, as it was read or else as some importer remembers it.
func (b *board) offers(service types.NamespacedName) map[string]*plan.Offer {
	offers := map[string]*plan.Offer{}
	for name, s := range b.seats {
		if p := s.exports[service]; p != nil && p.Offer != nil {
			offers[name] = p.Offer
		}
		if s.imports[service] == nil {
			continue
		}
		for _, offer := range s.imports[service].im.Offers {
			if p := b.seats[offer.Cluster].posting(service); p != nil && p.export == nil {
				offers[offer.Cluster] = offer
			}
		}
	}
	return offers
}

func (p *posting) party(cluster string) Party {
	party := Party{Cluster: cluster, Ready: p.Offer != nil && p.blind.since.IsZero(), Message: cmp.Or(p.blind.why, p.Message)}
	if p.export == nil {
		party.Message = cmp.Or(party.Message, "has not been read yet")
	}
	return party
}

func (s *seat) importer(cluster string, service types.NamespacedName) Party {
	o := s.imports[service]
	if o == nil {
		return Party{Cluster: cluster, Message: cmp.Or(s.blind.why, "has not been reached yet")}
	}
	party := Party{Cluster: cluster, Ready: o.ready, IPs: o.ips, Message: o.message}
	if !o.ready {
		party.Message = cmp.Or(o.message, "the import is under way")
		return party
	}
	for _, offer := range o.im.Offers {
		ready, total := o.im.Endpoints(offer)
		if party.Endpoints += total; !o.withdrawn.Has(offer.Cluster) {
			party.ReadyEndpoints += ready
		}
	}
	return party
}
