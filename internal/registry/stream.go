package registry

import (
	"context"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// Start is where a watch from memory begins. If it neither lists nor resumes, that is the present.
type Start struct {
	// Lists says that it first tells of all that there is.
	Lists bool
	// Resumes says that it goes on from the version From.
	Resumes  bool
	From     uint64
	bookmark bool
}

// StartOf reads a watch's options.
func StartOf(options *internalversion.ListOptions) (start Start, err error) {
	unversioned := options.ResourceVersion == "" || options.ResourceVersion == "0"
	start.Lists = ptr.Deref(options.SendInitialEvents, unversioned)
	start.bookmark = options.SendInitialEvents != nil && options.AllowWatchBookmarks
	if start.Resumes = !unversioned && !start.Lists; start.Resumes {
		if start.From, err = strconv.ParseUint(options.ResourceVersion, 10, 64); err != nil {
			return start, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", options.ResourceVersion))
		}
	}
	return start, nil
}

// EndListing follows the events of a listing with the bookmark that ends them, if the client wants one.
func EndListing[E any, P object[E]](start Start, events []watch.Event, version uint64) []watch.Event {
	if !start.bookmark {
		return events
	}
	end := P(new(E))
	end.SetResourceVersion(strconv.FormatUint(version, 10))
	end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	return append(events, watch.Event{Type: watch.Bookmark, Object: end})
}

// Expired tells a client to list again.
func Expired(version uint64) *apierrors.StatusError {
	return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d", version))
}

// Stream returns a watch that lasts until feed returns. Feed's context ends, and send fails, once the client has gone.
func Stream(ctx context.Context, feed func(ctx context.Context, send func(...watch.Event) bool)) watch.Interface {
	ctx, stop := context.WithCancel(ctx)
	s := stream{make(chan watch.Event), stop}
	go func() {
		defer stop()
		defer close(s.events)
		feed(ctx, func(batch ...watch.Event) bool {
			for _, event := range batch {
				select {
				case s.events <- event:
				case <-ctx.Done():
					return false
				}
			}
			return true
		})
	}()
	return s
}

type stream struct {
	events chan watch.Event
	stop   context.CancelFunc
}

func (s stream) ResultChan() <-chan watch.Event { return s.events }
func (s stream) Stop()                          { s.stop() }
