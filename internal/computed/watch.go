package computed

import (
	"context"
	"fmt"
	"reflect"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// Watch follows the journal at the client's own pace. One that falls out of it is told to list again.
func (s *storage[T, P]) Watch(ctx context.Context, options *internalversion.ListOptions) (watch.Interface, error) {
	q := queryOf(ctx, options)
	first, version, err := s.opening(q, options)
	if err != nil {
		return nil, err
	}
	events := make(chan watch.Event)
	watcher := watch.NewProxyWatcher(events)
	send := func(batch []watch.Event) bool {
		for _, event := range batch {
			select {
			case events <- event:
			case <-watcher.StopChan():
				return false
			case <-ctx.Done():
				return false
			}
		}
		return true
	}

	go func() {
		defer close(events)
		if !send(first) {
			return
		}
		first = nil // or a whole list would be kept for as long as the watch lasts
		for {
			changes, more := s.board.after(version)
			if more == nil {
				expired := apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d", version))
				send([]watch.Event{{Type: watch.Error, Object: &expired.ErrStatus}})
				return
			}
			for _, c := range changes {
				if version = c.version; !send(s.events(c, q)) {
					return
				}
			}
			select {
			case <-more:
			case <-watcher.StopChan():
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	return watcher, nil
}

// opening returns the events with which a watch starts, and the version that it goes on from.
func (s *storage[T, P]) opening(q query, options *internalversion.ListOptions) ([]watch.Event, uint64, error) {
	unversioned := options.ResourceVersion == "" || options.ResourceVersion == "0"
	initial := ptr.Deref(options.SendInitialEvents, unversioned)
	if !unversioned && !initial {
		version, err := strconv.ParseUint(options.ResourceVersion, 10, 64)
		if err != nil {
			return nil, 0, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", options.ResourceVersion))
		}
		return nil, version, nil
	}

	all, version := s.all(q)
	if !initial {
		return nil, version, nil
	}
	var events []watch.Event
	for _, o := range all {
		events = append(events, watch.Event{Type: watch.Added, Object: o})
	}
	if options.SendInitialEvents != nil && options.AllowWatchBookmarks {
		end := P(new(T))
		end.SetResourceVersion(strconv.FormatUint(version, 10))
		end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		events = append(events, watch.Event{Type: watch.Bookmark, Object: end})
	}
	return events, version, nil
}

// events compares an entry's objects before and after a change. They differ by namespace alone.
func (s *storage[T, P]) events(c change, q query) []watch.Event {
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
