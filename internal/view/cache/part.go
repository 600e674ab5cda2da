package cache

import (
	"context"
	"fmt"
	"slices"

	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/view/store"
)

// Part is the part of the fleet that a request is about.
type Part struct {
	Clusters []string
	// Namespace is empty for all.
	Namespace string
	// Registered leaves out what no registry selects.
	Registered bool
}

func (p Part) overlaps(namespaces store.Namespaces) bool {
	return len(namespaces) > 0 && (p.Namespace == "" || namespaces.HasAny("", p.Namespace))
}

func (k *Kind) feedsOf(part Part) []*feed {
	k.cache.mu.Lock()
	defer k.cache.mu.Unlock()
	found := make([]*feed, 0, len(part.Clusters))
	for _, cluster := range part.Clusters {
		s := k.sources[cluster]
		if s == nil || part.Registered && !part.overlaps(s.registered) {
			continue
		}
		for _, f := range s.feeds {
			if f.namespace == "" || part.Namespace == "" || f.namespace == part.Namespace {
				found = append(found, f)
			}
		}
	}
	return found
}

// Follows reports whether any of a part is watched.
func (k *Kind) Follows(part Part) bool { return len(k.feedsOf(part)) > 0 }

// Await waits for the first lists of a part, for as long as they keep arriving, and returns its Gaps.
func (k *Kind) Await(ctx context.Context, part Part) []Gap {
	for _, f := range k.feedsOf(part) {
		f.await(ctx)
	}
	return k.gaps(part)
}

// gaps returns at most one for each cluster.
func (k *Kind) gaps(part Part) []Gap {
	var gaps []Gap
	for _, f := range k.feedsOf(part) {
		if listed, err := f.sight(); err != nil {
			gaps = append(gaps, Gap{Cluster: f.cluster, Missing: !listed, plural: k.Store.Kind.Plural, cause: err})
		}
	}
	return slices.CompactFunc(gaps, sameCluster)
}

func sameCluster(a, b Gap) bool { return a.Cluster == b.Cluster }

// Gap is a cluster whose objects are not known to be current.
type Gap struct {
	Cluster string
	// Missing says that they have never all been listed.
	Missing bool

	plural string
	cause  error
}

func (g Gap) String() string {
	state := "stale, and its %s are as last seen"
	if g.Missing {
		state = "missing, and its %s may be left out"
	}
	return fmt.Sprintf("cluster %s is "+state+": %s", g.Cluster, g.plural, phrase.Quote(g.cause.Error()))
}
