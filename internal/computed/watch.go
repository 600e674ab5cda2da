package computed

import (
	"context"
	"reflect"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/registry"
)

// Watch follows the journal at the client's own pace. One that falls out of it is told to list again.
func (s *storage[T, P]) Watch(ctx context.Context, options *internalversion.ListOptions) (watch.Interface, error) {
	q := registry.QueryOf(ctx, options)
	first, version, err := s.opening(q, options)
	if err != nil {
		return nil, err
	}
	return registry.Stream(ctx, func(ctx context.Context, send func(...watch.Event) bool) {
		if !send(first...) {
			return
		}
		first = nil // or a whole list would be kept for as long as the watch lasts
		for {
			changes, more := s.board.after(version)
			if more == nil {
				send(watch.Event{Type: watch.Error, Object: &registry.Expired(version).ErrStatus})
				return
			}
			for _, c := range changes {
				if version = c.version; !send(s.events(c, q)...) {
					return
				}
			}
			select {
			case <-more:
			case <-ctx.Done():
				return
			}
		}
	}), nil
}

// opening returns the events with which a watch starts, and the version that it goes on from.
func (s *storage[T, P]) opening(q registry.Query, options *internalversion.ListOptions) ([]watch.Event, uint64, error) {
	start, err := registry.StartOf(options)
	if err != nil || start.Resumes {
		return nil, start.From, err
	}
	all, version := s.all(q)
	if !start.Lists {
		return nil, version, nil
	}
	var events []watch.Event
	for _, o := range all {
		events = append(events, watch.Event{Type: watch.Added, Object: o})
	}
	return registry.EndListing[T, P](start, events, version), version, nil
}

// events compares an entry's objects before and after a change. They differ by namespace alone.
func (s *storage[T, P]) events(c change, q registry.Query) []watch.Event {
	// Resuming from the version before the change's repeats it, so only its last event bears its own.
	partial := strconv.FormatUint(c.version-1, 10)
	before := map[string]P{}
	for _, o := range s.selected(c.before, q) {
		o.SetResourceVersion(partial)
		before[o.GetNamespace()] = o
	}
	var events []watch.Event
	for _, o := range s.selected(c.after, q) {
		o.SetResourceVersion(partial)
		if old, existed := before[o.GetNamespace()]; !existed {
			events = append(events, watch.Event{Type: watch.Added, Object: o})
		} else if !reflect.DeepEqual(old, o) {
			events = append(events, watch.Event{Type: watch.Modified, Object: o})
		}
		delete(before, o.GetNamespace())
	}
	for _, o := range before {
		events = append(events, watch.Event{Type: watch.Deleted, Object: o})
	}
	if len(events) > 0 {
		events[len(events)-1].Object.(P).SetResourceVersion(strconv.FormatUint(c.version, 10))
	}
	return events
}
