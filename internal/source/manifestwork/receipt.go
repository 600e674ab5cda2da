package manifestwork

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// receipts tell a member's people what each work has put there. The hub never reads one, so losing it changes nothing.
var receipts = object.Resource{Group: workv1.GroupName, Version: "v1", Kind: "AppliedManifestWork", Plural: "appliedmanifestworks"}

// item is one line of a receipt.
type item struct {
	Group     string    `json:"group"`
	Version   string    `json:"version"`
	Resource  string    `json:"resource"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// itemsOf lists the objects that a work has made and that have not been seen to go.
func itemsOf(record *binding.Record) (items []item) {
	for ref, c := range record.Copies() {
		if c.UID != "" && ref.Resource != receipts {
			items = append(items, item{ref.Group, ref.Version, ref.Plural, ref.Namespace, ref.Name, c.UID})
		}
	}
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return items
}

// withReceipt returns a plan's intent with its cluster and one more manifest, which follows all the others.
func (s *Source) withReceipt(p *plan, items []item) (*engine.Intent, error) {
	hash, labels := s.options.Renderer.Hash(), object.Tree{}
	for key, value := range p.Intent.Labels {
		labels[key] = value
	}
	ref := object.Ref{Resource: receipts, Name: hash + "-" + p.Intent.Source.Name}
	receipt, err := s.options.Renderer.Literal(ref, kind.Of(ref.GroupKind()), object.Tree{
		"metadata": object.Tree{"labels": labels},
		"spec":     object.Tree{"hubHash": hash, "agentID": hash, "manifestWorkName": p.Intent.Source.Name},
		"status":   object.Tree{"appliedResources": items},
	})
	if err != nil {
		return nil, err
	}
	intent := *p.Intent
	intent.Pin = p.pin
	at, _ := slices.BinarySearchFunc(intent.Manifests, receipt, bundle.ByKey)
	intent.Manifests, intent.Handling = slices.Insert(slices.Clone(intent.Manifests), at, receipt), maps.Clone(intent.Handling)
	// Only this hub uses the name, so one that is there already is left from an earlier join.
	intent.Handling[ref.Key()] = engine.Handling{Tier: bundle.LastTier + 1, Adopt: true}
	return &intent, nil
}
