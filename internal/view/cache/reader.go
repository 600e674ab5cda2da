package cache

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/clock"

	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/store"
)

const (
	// readSize is what a list parses in one turn. Each read also costs the member's connection a write.
	readSize = 32 << 10
	// maxPages is more than a store has room for, even in the shortest pages.
	maxPages    = 1_000_000 / leastPage
	pageTimeout = time.Minute
	// watchSeconds is the least time after which a watch is renewed.
	watchSeconds = 300
)

// reader lists and watches for a feed through one connection. Unlike a mirror it holds no objects, not even a page.
type reader struct {
	*feed
	client mirror.Client
	parser *item.Parser
	// version is how far the reader has got, or empty if it must list.
	version string
}

func (r *reader) run(ctx context.Context) {
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 10, Cap: 15 * time.Second}
	_ = backoff.DelayWithReset(clock.RealClock{}, 2*time.Minute).Until(ctx, true, false, func(ctx context.Context) (bool, error) {
		if err := r.follow(ctx); err != nil {
			r.version = ""
			r.see(ctx, err)
		}
		return false, nil
	})
}

// follow runs one watch, after a list if need be. It returns nil if the watch can be resumed.
func (r *reader) follow(ctx context.Context) error {
	if r.version == "" {
		if err := r.list(ctx); err != nil {
			return err
		}
		r.note(ctx, r.version, time.Time{})
		r.see(ctx, nil)
	}
	seconds := watchSeconds + rand.IntN(watchSeconds)
	limited, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second+pageTimeout)
	defer cancel()
	body, err := r.open(limited, url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "timeoutSeconds": {strconv.Itoa(seconds)}, "resourceVersion": {r.version},
	})
	if err != nil {
		return err
	}
	defer body.Close()
	stream := &watchBody{body: body, note: func(idle time.Time) { r.note(ctx, r.version, idle) }}
	err = r.parser.ReadWatch(stream, func(kind watch.EventType, i *item.Item) error {
		if r.version = i.Version; kind == watch.Bookmark {
			return nil
		}
		return r.take(ctx, i, func(i *item.Item) error { return r.store.Apply(kind, i) })
	})
	switch {
	case stream.broken:
		return nil
	case apierrors.IsResourceExpired(err) || apierrors.IsGone(err):
		return errListing
	}
	return err
}

// watchBody tells when a watch is idle, and whether it broke. One that did is resumed, unlike one that made no sense.
type watchBody struct {
	body io.Reader
	// note is called when all the whole events so far have been stored.
	note             func(idle time.Time)
	midEvent, broken bool
}

func (w *watchBody) Read(p []byte) (int, error) {
	if !w.midEvent {
		w.note(time.Now())
	}
	n, err := w.body.Read(p)
	w.note(time.Time{})
	if n > 0 {
		w.midEvent = p[n-1] != '\n'
	}
	w.broken = err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func (r *reader) list(ctx context.Context) error {
	defer r.crowd.join()()
	listing := r.store.List(r.cluster, r.namespace)
	next := ""
	for range maxPages {
		var err error
		if next, err = r.page(ctx, listing, next); err != nil {
			return err
		}
		if next == "" {
			return r.write(ctx, func() error { listing.Done(r.version); return nil })
		}
	}
	return store.ErrFull
}

func (r *reader) page(ctx context.Context, listing *store.Listing, token string) (next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := r.open(ctx, url.Values{"limit": {strconv.Itoa(r.crowd.pageSize())}, "continue": {token}})
	if err != nil {
		return "", err
	}
	body = r.crowd.pace(body)
	defer body.Close()
	meta, err := r.parser.ReadList(bufio.NewReaderSize(body, readSize), func(i *item.Item) error { return r.take(ctx, i, listing.Add) })
	r.version = meta.ResourceVersion
	return meta.Continue, err
}

func (r *reader) open(ctx context.Context, query url.Values) (io.ReadCloser, error) {
	return r.client.Open(ctx, object.Ref{Resource: r.store.Kind.Resource.Resource, Namespace: r.namespace}, query)
}

// take stores an item if it is one that was asked for, since who may see it depends on its namespace.
func (r *reader) take(ctx context.Context, i *item.Item, put func(*item.Item) error) error {
	if i.Name == "" || (i.Namespace != "") != r.store.Kind.Namespaced || r.namespace != "" && i.Namespace != r.namespace {
		return fmt.Errorf("it sent an object named %q in the namespace %q, which was not asked for", i.Name, i.Namespace)
	}
	return r.write(ctx, func() error { return put(i) })
}
