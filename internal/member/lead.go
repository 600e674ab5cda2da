package member

import "context"

// leadership is one call of Lead. Its pointer tells one from the next.
type leadership struct {
	term context.Context //nolint:containedctx // The members' goroutines outlive it, and write under it.
}

// Lead adds, until ctx ends, what only one of a hub's replicas may do: surveying
// the members' capacity, writing to their Clusters and renewing their tokens.
func (f *Fleet) Lead(ctx context.Context) {
	l := &leadership{ctx}
	f.leading.Store(l)
	f.wakeAll()
	<-ctx.Done()
	f.leading.CompareAndSwap(l, nil)
	f.wakeAll()
}

func (f *Fleet) wakeAll() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, in := range f.inboxes {
		in.wake.raise()
	}
}
