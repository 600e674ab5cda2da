package workset

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// kinds have the zero Naming for one that was not found.
type kinds map[schema.GroupVersionKind]bundle.Naming

// finder gives each kind one naming for all of a set's clusters. A cluster that lacks the kind says so itself.
type finder struct {
	members []*member.State
	// used has the namings in the ledger, and found those that a plan has asked for.
	used, found kinds
}

func newFinder(members []*member.State, last *binding.Record) *finder {
	f := &finder{members: members, used: kinds{}, found: kinds{}}
	for ref := range last.Copies() {
		f.used[ref.GroupVersionKind()] = bundle.Naming{Plural: ref.Plural, Namespaced: ref.Namespace != ""}
	}
	return f
}

func (f *finder) lookup(gvk schema.GroupVersionKind) (bundle.Naming, bool) {
	naming, known := f.found[gvk]
	if !known {
		naming = f.vote(gvk)
		f.found[gvk] = naming
	}
	return naming, naming.Plural != ""
}

// vote goes by most members, so that one which lies hurts no other. What is in use wins a tie, and stands while none can be seen.
func (f *finder) vote(gvk schema.GroupVersionKind) bundle.Naming {
	best, votes := f.used[gvk], map[bundle.Naming]int{}
	if best.Plural != "" {
		votes[best] = 1
	}
	for _, state := range f.members {
		if plural, namespaced, served := state.APIs.Lookup(gvk); served {
			naming := bundle.Naming{Plural: plural, Namespaced: namespaced}
			if votes[naming] += 2; votes[naming] > votes[best] {
				best = naming
			}
		}
	}
	return best
}

// agrees reports whether kinds would be found as they were.
func (f *finder) agrees(before kinds) bool {
	for gvk, naming := range before {
		if f.vote(gvk) != naming {
			return false
		}
	}
	return true
}
