package view

import (
	"errors"
	"maps"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/util/flowcontrol"

	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/store"
	"atoll.dev/atoll/internal/view/version"
	"atoll.dev/atoll/internal/view/wire"
)

const (
	// recheckInterval is how long a watch can outlive its caller's rights. Bookmarks are sent as often, if they have news.
	recheckInterval = 5 * time.Second
	// A watch without a timeout lasts between once and twice as long as leastWatch.
	leastWatch = 30 * time.Minute
)

// watcher sends the events of one watch.
type watcher struct {
	*reading
	stream *wire.Stream
	// at is how far the watcher has got, and told the last version that the client was sent.
	at      point
	told    string
	speller version.Speller
	// recheck ticks when the caller's rights are due to be checked again.
	recheck <-chan time.Time
}

func (r *reading) watch() error {
	snapshot, at, known, err := r.watched()
	if err != nil && !errors.Is(err, errExpired) {
		return err
	}
	flowcontrol.WatchInitialized(r.ctx)
	w := &watcher{reading: r, stream: r.out.Stream(), at: at, recheck: time.Tick(recheckInterval)}
	if err == nil {
		err = w.introduce(snapshot, known)
	}
	if err == nil {
		err = w.follow(snapshot.Follow())
	}
	if err != nil {
		// As in Kubernetes, even a version that has expired before the start is told in the stream.
		w.stream.Fail(err)
	}
	return nil
}

// watched returns where a watch starts, and which clusters the client already has as they are there.
func (r *reading) watched() (snapshot *store.Snapshot, at point, known func(string) bool, err error) {
	if r.sendsInitialEvents() || isLatest(r.options.ResourceVersion) {
		snapshot, at, err = r.latest(r.options.ResourceVersion)
		return snapshot, at, func(string) bool { return !r.sendsInitialEvents() }, err
	}
	snapshot, given, err := r.exactly(r.options.ResourceVersion)
	if at = given; err == nil && given.vector != nil {
		at.vector = snapshot.Vector(r.picks.Clusters)
		maps.Copy(at.vector, given.vector)
	}
	return snapshot, at, given.holds, err
}

func (r *reading) sendsInitialEvents() bool {
	return r.options.SendInitialEvents != nil && *r.options.SendInitialEvents
}

// introduce sends the objects of the clusters that the client does not know.
func (w *watcher) introduce(snapshot *store.Snapshot, known func(string) bool) error {
	picks := w.picks
	picks.Clusters = func(cluster string) bool { return !known(cluster) && w.picks.Clusters(cluster) }
	for i := range snapshot.Items(picks, item.Key{}) {
		shown := w.versionOf(i)
		if !w.qualified() {
			// No store is ever at this position, so a watch that is cut short here is not resumed with a hole.
			shown = version.Vector{i.Cluster: version.Local(i.Version, 0)}.String()
		}
		w.stream.Event(watch.Added, i, shown)
		if err := w.checkIfDue(); err != nil {
			return err
		}
	}
	if w.sendsInitialEvents() && w.options.AllowWatchBookmarks {
		w.stream.Bookmark(w.version(), true)
	}
	return nil
}

func (w *watcher) follow(cursor *store.Cursor) error {
	var shutdown <-chan struct{}
	if signal := request.ServerShutdownSignalFrom(w.ctx); signal != nil {
		shutdown = signal.ShuttingDown()
	}
	timeout := time.After(w.timeout())
	for {
		events, more, err := cursor.Next(w.picks.Namespace)
		if err != nil {
			return errExpired
		}
		if err := w.send(events); err != nil {
			return err
		}
		select {
		case <-more:
		case <-w.recheck:
			if err := w.access.recheck(); err != nil {
				return err
			}
			w.bookmark()
		case <-timeout:
			w.bookmark()
			w.stream.Flush()
			return nil
		case <-shutdown:
			return nil
		case <-w.ctx.Done():
			return nil
		}
	}
}

func (w *watcher) timeout() time.Duration {
	const longest = int64(365 * 24 * time.Hour / time.Second)
	if seconds := w.options.TimeoutSeconds; seconds != nil && *seconds > 0 {
		return time.Duration(min(*seconds, longest)) * time.Second
	}
	return leastWatch + rand.N(leastWatch)
}

func (w *watcher) send(events []*store.Event) error {
	for _, e := range events {
		var kind watch.EventType
		var i *item.Item
		if w.picks.Clusters(e.Cluster) {
			kind, i = e.Seen(w.picks)
		}
		if w.at.advance(e, i != nil); i == nil {
			continue
		}
		w.told = w.version()
		w.stream.Event(kind, i, w.told)
		if err := w.checkIfDue(); err != nil {
			return err
		}
	}
	w.stream.Flush()
	return w.stream.Err()
}

// version spells how far the watcher has got.
func (w *watcher) version() string {
	if w.at.vector == nil {
		return w.at.String()
	}
	return w.speller.Spell(w.at.vector)
}

// checkIfDue keeps a client from outlasting its rights by reading slowly.
func (w *watcher) checkIfDue() error {
	select {
	case <-w.recheck:
		return w.access.recheck()
	default:
		return w.stream.Err()
	}
}

func (w *watcher) bookmark() {
	if at := w.version(); at != w.told && w.options.AllowWatchBookmarks {
		w.told = at
		w.stream.Bookmark(at, false)
	}
}
