package engine

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"atoll.dev/atoll/internal/binding"
)

func removalsOf(tenant string, objects int, age time.Duration) removals {
	return removals{binding.Deselection{Since: time.Unix(1e9, 0).Add(-age), Tenant: tenant}, objects}
}

func TestWhatCountsTowardsTheThreshold(t *testing.T) {
	type batch = []removals
	for name, c := range map[string]struct {
		pending, earlier batch
		want             map[string]string
	}{
		"one short":                 {batch{removalsOf("", 49, 0)}, nil, map[string]string{}},
		"just enough":               {batch{removalsOf("", 50, 0)}, nil, map[string]string{"": ""}},
		"several namespaces as one": {batch{removalsOf("shop", 30, 0), removalsOf("bank", 20, 0)}, nil, map[string]string{"shop": "", "bank": ""}},
		"a tenant holds only itself": {
			batch{removalsOf("shop", 500, 0), removalsOf("bank", 49, 0)}, nil, map[string]string{"shop": "shop"},
		},
		"nor does its earlier hold count against others": {batch{removalsOf("bank", 1, 0)}, batch{removalsOf("shop", 500, time.Second)}, map[string]string{}},
		"the minute before counts":                       {batch{removalsOf("", 5, 0)}, batch{removalsOf("", 45, time.Minute)}, map[string]string{"": ""}},
		"what is older does not":                         {batch{removalsOf("", 5, 0)}, batch{removalsOf("", 45, 61*time.Second)}, map[string]string{}},
	} {
		if diff := cmp.Diff(c.want, excess(50, c.pending, c.earlier)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

// However a change is spread over tenants, fewer objects than the threshold go unasked, and nothing is held below it.
func TestFewerThanTheThresholdGoUnasked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		threshold := rapid.IntRange(1, 60).Draw(t, "threshold")
		var pending []removals
		for range rapid.IntRange(1, 8).Draw(t, "marks") {
			tenant := rapid.SampledFrom([]string{"", "shop", "bank", "mill"}).Draw(t, "tenant")
			pending = append(pending, removalsOf(tenant, rapid.IntRange(1, 30).Draw(t, "objects"), time.Duration(rapid.IntRange(0, 90).Draw(t, "age"))*time.Second))
		}
		held, all, unasked := excess(threshold, pending, nil), 0, 0
		for _, r := range pending {
			all += r.objects
			if _, over := held[r.Tenant]; !over {
				unasked += r.objects
			}
		}
		if unasked >= threshold || all < threshold && unasked != all {
			t.Fatalf("%d of %d go unasked", unasked, all)
		}
	})
}
