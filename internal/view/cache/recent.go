package cache

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
)

var errLate = errors.New("it is slow to show that the hub has its latest changes")

// CatchUp waits until a part has all that its members had when it was called, and returns its Gaps.
func (k *Kind) CatchUp(ctx context.Context, part Part) []Gap {
	return k.askEach(ctx, part, func(ctx context.Context, p *prober) error {
		r := p.ask()
		select {
		case <-r.done:
			return r.err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// CatchUpOn is CatchUp for the objects of one name. It also returns the clusters that have none, whatever the store holds.
func (k *Kind) CatchUpOn(ctx context.Context, part Part, name string) (absent sets.Set[string], gaps []Gap) {
	if len(rest.IsValidPathSegmentName(name))+len(rest.IsValidPathSegmentName(part.Namespace)) > 0 {
		return sets.New(part.Clusters...), nil // The hub's request would be for some other path.
	}
	var mu sync.Mutex
	absent = sets.Set[string]{}
	gaps = k.askEach(ctx, part, func(ctx context.Context, p *prober) error {
		changes := k.Store.Follow()
		o, err := p.conn.Client().Get(ctx, object.Ref{Resource: k.Store.Kind.Resource.Resource, Namespace: part.Namespace, Name: name})
		switch {
		case apierrors.IsNotFound(err):
			mu.Lock()
			defer mu.Unlock()
			absent.Insert(p.cluster)
			return nil
		case err != nil:
			return err
		case changes.Await(ctx, item.Key{Cluster: p.cluster, Namespace: part.Namespace, Name: name}, o.ResourceVersion) == 0:
			return ctx.Err()
		}
		return nil
	})
	return absent, gaps
}

// askEach runs ask for all the clusters of a part at once, but for those that are known not to be current.
func (k *Kind) askEach(ctx context.Context, part Part, ask func(context.Context, *prober) error) []Gap {
	gaps := k.Await(ctx, part)
	probers := k.probersOf(part, gaps)
	ctx, cancel := context.WithTimeoutCause(ctx, k.cache.prompt, errLate)
	defer cancel()
	failures := make([]error, len(probers))
	var asking sync.WaitGroup
	for i, p := range probers {
		asking.Go(func() { failures[i] = p.promptly(ctx, ask) })
	}
	asking.Wait()
	// A feed may have lost sight of its member meanwhile.
	gaps = append(gaps, k.gaps(part)...)
	for i, err := range failures {
		if err != nil {
			gaps = append(gaps, Gap{Cluster: probers[i].cluster, plural: k.Store.Kind.Plural, cause: err})
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return slices.CompactFunc(gaps, sameCluster)
}

// promptly waits for no member that is late, and leaves it a round in which to show that it no longer is.
func (p *prober) promptly(ctx context.Context, ask func(context.Context, *prober) error) error {
	if !p.isLate() {
		if err := ask(ctx, p); err == nil || !errors.Is(context.Cause(ctx), errLate) {
			return err
		}
		p.setLate(true)
	}
	p.ask()
	return errLate
}

func (k *Kind) probersOf(part Part, except []Gap) (probers []*prober) {
	passed := sets.Set[string]{}
	for _, gap := range except {
		passed.Insert(gap.Cluster)
	}
	feeds := slices.CompactFunc(k.feedsOf(part), func(a, b *feed) bool { return a.cluster == b.cluster })
	k.cache.mu.Lock()
	defer k.cache.mu.Unlock()
	for _, f := range feeds {
		if s := k.sources[f.cluster]; s != nil && s.prober.conn != nil && !passed.Has(f.cluster) {
			probers = append(probers, s.prober)
		}
	}
	return probers
}
