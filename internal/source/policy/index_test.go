package policy

import (
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
)

func TestIndexAndItsForkAgreeWithPlainSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type pair struct {
			term
			thing int
		}
		churn := func(x *index[int], want sets.Set[pair]) {
			for range 12 {
				p := pair{oneOf[term](t, 1, 2), oneOf(t, 1, 2, 3)}
				// A selector may list a value twice.
				if terms := []term{p.term, p.term}[:oneOf(t, 1, 2)]; oneOf(t, true, false) {
					x.add(p.thing, terms)
					want.Insert(p)
				} else {
					x.remove(p.thing, terms)
					want.Delete(p)
				}
			}
		}
		check := func(name string, x *index[int], want sets.Set[pair]) {
			var got []pair
			for _, under := range []term{1, 2} {
				for thing := range x.find(under) {
					got = append(got, pair{under, thing})
				}
			}
			if !sets.New(got...).Equal(want) || len(got) != len(want) || x.count(1, 2) != len(want) {
				t.Fatalf("the %s has %v and counts %d, want %v", name, got, x.count(1, 2), want)
			}
		}
		live, inLive := index[int]{}, sets.Set[pair]{}
		churn(&live, inLive)
		for _, x := range []index[int]{live.fork(&sync.Mutex{}), live.clone()} {
			want := inLive.Clone()
			churn(&x, want)
			check("copy", &x, want)
		}
		check("original", &live, inLive)
	})
}
