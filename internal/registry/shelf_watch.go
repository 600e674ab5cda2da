package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/ptr"
)

// watchPause lets changes gather, since each look costs as much as the shelf is large.
const watchPause = 100 * time.Millisecond

// Watch implements rest.Watcher. A shelf has no history, so a watch tells how each look differs from
// the last, and one that would start before a removal is told to list again.
func (s *Shelf[E, P]) Watch(ctx context.Context, options *internalversion.ListOptions) (watch.Interface, error) {
	q := queryOf(request.NamespaceValue(ctx), options)
	seen, err := s.look(q)
	if err != nil {
		return nil, err
	}
	batch, err := opening[E](seen, options)
	if err != nil {
		return nil, err
	}
	events := make(chan watch.Event)
	watcher := watch.NewProxyWatcher(events)
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		select {
		case <-watcher.StopChan():
		case <-ctx.Done():
		}
	}()
	go func() {
		defer close(events)
		for send(ctx, events, batch) && receive(ctx, time.After(watchPause)) && receive(ctx, seen.moved) {
			next, err := s.look(q)
			if err != nil {
				return
			}
			batch, seen = changes[E](seen.items, next.items, seen.version), next
		}
	}()
	return watcher, nil
}

func opening[E any, P object[E]](seen snapshot[P], options *internalversion.ListOptions) ([]watch.Event, error) {
	unversioned := options.ResourceVersion == "" || options.ResourceVersion == "0"
	if ptr.Deref(options.SendInitialEvents, unversioned) {
		events := changes[E](nil, seen.items, 0)
		if options.SendInitialEvents != nil && options.AllowWatchBookmarks {
			end := P(new(E))
			end.SetResourceVersion(strconv.FormatUint(seen.version, 10))
			end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
			events = append(events, watch.Event{Type: watch.Bookmark, Object: end})
		}
		return events, nil
	}
	switch from, err := strconv.ParseUint(options.ResourceVersion, 10, 64); {
	case unversioned:
		return nil, nil
	case err != nil:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", options.ResourceVersion))
	case from < seen.removed || from > seen.version:
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d", from))
	default:
		return changes[E](slices.DeleteFunc(slices.Clone(seen.items), func(it item[P]) bool { return it.born > from }), seen.items, from), nil
	}
}

// changes lead from the items at a version to later ones. A watch may resume from any of them:
// removals come first, with that version, and the others in order.
func changes[E any, P object[E]](before, after []item[P], version uint64) []watch.Event {
	gone := byName(before)
	var written, removed []watch.Event
	slices.SortFunc(after, func(a, b item[P]) int { return cmp.Compare(a.version, b.version) })
	for _, it := range after {
		if _, known := gone[nameOf(it.object)]; !known {
			written = append(written, watch.Event{Type: watch.Added, Object: it.object.DeepCopyObject()})
		} else if it.version > version {
			written = append(written, watch.Event{Type: watch.Modified, Object: it.object.DeepCopyObject()})
		}
		delete(gone, nameOf(it.object))
	}
	for _, it := range gone {
		last := it.object.DeepCopyObject().(P)
		last.SetResourceVersion(strconv.FormatUint(version, 10))
		removed = append(removed, watch.Event{Type: watch.Deleted, Object: last})
	}
	return append(removed, written...)
}

func send(ctx context.Context, events chan<- watch.Event, batch []watch.Event) bool {
	for _, event := range batch {
		select {
		case events <- event:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func receive[T any](ctx context.Context, from <-chan T) bool {
	select {
	case <-from:
		return true
	case <-ctx.Done():
		return false
	}
}
