package registry

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/moment"
)

// watchPause lets changes gather, since each look costs as much as the shelf is large.
const watchPause = 100 * time.Millisecond

// Watch implements rest.Watcher. A shelf has no history, so a watch tells how each look differs from
// the last, and one that would start before a removal is told to list again.
func (s *Shelf[E, P]) Watch(ctx context.Context, options *internalversion.ListOptions) (watch.Interface, error) {
	q := QueryOf(ctx, options)
	seen, err := s.look(q)
	if err != nil {
		return nil, err
	}
	batch, err := opening[E](seen, options)
	if err != nil {
		return nil, err
	}
	return Stream(ctx, func(ctx context.Context, send func(...watch.Event) bool) {
		for send(batch...) && moment.Sleep(ctx, watchPause) {
			select {
			case <-seen.moved:
			case <-ctx.Done():
				return
			}
			next, err := s.look(q)
			if err != nil {
				return
			}
			batch, seen = changes[E](seen.items, next.items, seen.version), next
		}
	}), nil
}

func opening[E any, P object[E]](seen snapshot[P], options *internalversion.ListOptions) ([]watch.Event, error) {
	switch start, err := StartOf(options); {
	case err != nil:
		return nil, err
	case start.Lists:
		return EndListing[E, P](start, changes[E](nil, seen.items, 0), seen.version), nil
	case !start.Resumes:
		return nil, nil
	case start.From < seen.removed || start.From > seen.version:
		return nil, Expired(start.From)
	default:
		known := slices.DeleteFunc(slices.Clone(seen.items), func(it item[P]) bool { return it.born > start.From })
		return changes[E](known, seen.items, start.From), nil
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
