package services

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/queue"
)

const (
	// workers bounds the writes of status in flight to one member.
	workers = 8
	// patience is the failure that is logged. A kind that was just defined fails for a second or two.
	patience   = 5
	firstRetry = 500 * time.Millisecond
	lastRetry  = 5 * time.Minute
)

// A session's queue holds the keys of exports to read, those of imports to settle, and these two.
var (
	// rosterKey asks which exports the member has.
	rosterKey = object.Key{Kind: "Roster"}
	// everyImportKey stands for the keys of all imports.
	everyImportKey = object.Key{Kind: "EveryImport"}
)

func exportKey(service types.NamespacedName) object.Key {
	return exports.Key(service.Namespace, service.Name)
}

func importKey(service types.NamespacedName) object.Key {
	return imports.Key(service.Namespace, service.Name)
}

// session serves one member through one connection.
type session struct {
	footing
	set     *Set
	board   *board
	cluster string
	client  mirror.Client
	queue   *queue.Queue
	tasks   sync.WaitGroup
}

func newSession(set *Set, cluster string, f footing) *session {
	return &session{footing: f, set: set, board: set.board, cluster: cluster, client: f.conn.Client()}
}

// run returns when ctx ends or, for a member outside the set, when nothing is left on it.
func (s *session) run(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer s.tasks.Wait()
	defer stop()
	// What the last session said of the member's imports is no longer known.
	s.board.listen(ctx, s.cluster, nil, nil)
	if s.exports.Version == "" || s.imports.Version == "" {
		if s.role == inside {
			s.install(ctx)
		}
		return
	}

	importer := newImporter(s)
	if !s.persist(ctx, "cannot list the member's imports", importer.takeStock) {
		return
	}
	if s.role == outside {
		if len(importer.holdings) == 0 {
			return
		}
		importer.disown(ctx)
		importer.emptied = stop
	}

	s.queue = queue.New()
	exporter := newExporter(s)
	if s.role == inside {
		s.board.listen(ctx, s.cluster, s.queue, importer.remembered())
		s.tasks.Go(func() { exporter.watch.Run(ctx) })
		// Definitions that cannot be upgraded go on serving, and the next session tries again.
		s.tasks.Go(func() { _ = s.set.define(ctx, s.client) })
	}
	s.queue.Add(queue.Backlog, everyImportKey)
	s.queue.Run(ctx, workers, func(ctx context.Context, key object.Key) time.Duration {
		switch service := (types.NamespacedName{Namespace: key.Namespace, Name: key.Name}); key.Kind {
		case rosterKey.Kind:
			exporter.takeRoster(ctx)
		case exports.Kind:
			exporter.read(ctx, service)
		case everyImportKey.Kind:
			importer.wakeAll()
		default:
			return importer.settle(ctx, service)
		}
		return 0
	})
}

// install gives the member the API's kinds. Once the hub sees them, another session takes over.
func (s *session) install(ctx context.Context) {
	for round := 1; s.persist(ctx, "cannot install the definitions of ServiceExport and ServiceImport", func(ctx context.Context) error {
		return s.set.define(ctx, s.client)
	}); round++ {
		s.set.options.Recheck(s.cluster)
		s.board.blind(ctx, s.cluster, "does not serve ServiceExport and ServiceImport yet")
		if !moment.Sleep(ctx, queue.Backoff(round, 10*time.Second, lastRetry)) {
			return
		}
	}
}

// persist repeats a step until it succeeds, and reports whether it did before ctx ended.
// On a member outside the set, what the hub may not even see is not worth waiting for.
func (s *session) persist(ctx context.Context, complaint string, step func(context.Context) error) bool {
	for failures := 1; ; failures++ {
		err := step(ctx)
		if err == nil || ctx.Err() != nil || s.role == outside && apierrors.IsForbidden(err) {
			return err == nil && ctx.Err() == nil
		}
		why := complaint + ": " + phrase.Quote(err.Error())
		if failures == patience {
			klog.FromContext(ctx).Info("Member cannot take part in the cluster set", "why", why)
		}
		s.board.blind(ctx, s.cluster, why)
		moment.Sleep(ctx, queue.Backoff(failures, firstRetry, lastRetry))
	}
}

func nameOf(o *object.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
}
