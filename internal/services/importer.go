package services

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/services/plan"
)

var namespaces = object.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}

// importer gives one member what the board shows.
type importer struct {
	*session
	// emptied, if set, is called once the member holds nothing.
	emptied func()
	// A member that has never had anything to import is spared the deliverer and the watch.
	engaged    sync.Once
	deliverer  *deliver.Deliverer
	namespaces *mirror.Mirror
	// owners holds the service of each object that the deliverer has been told of.
	owners sync.Map

	mu       sync.Mutex
	holdings map[types.NamespacedName]*holding
}

// holding is one service on one member. Only the worker that holds the import's key uses it.
type holding struct {
	// objects are those that may exist.
	objects map[object.Key]object.Ref
	// ips are the addresses of its Services, by name.
	ips map[string][]string
	// denied holds, for each Service that cannot get its addresses back, since when.
	denied map[string]time.Time
	// memories tell of the exporters that the objects were made from, for as long as those are unread.
	memories map[string]plan.Memory
	// layouts are by exporter.
	layouts   map[string]*plan.Layout
	withdrawn sets.Set[string]

	exportStatus, importStatus scribe
}

func newImporter(s *session) *importer {
	return &importer{session: s, holdings: map[types.NamespacedName]*holding{}}
}

func (m *importer) holding(service types.NamespacedName) *holding {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.holdings[service] == nil {
		m.holdings[service] = &holding{
			objects: map[object.Key]object.Ref{}, ips: map[string][]string{}, denied: map[string]time.Time{}, layouts: map[string]*plan.Layout{},
		}
	}
	return m.holdings[service]
}

func (m *importer) drop(service types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.holdings, service); len(m.holdings) == 0 && m.emptied != nil {
		m.emptied()
	}
}

func (m *importer) wakeAll() {
	services := m.board.services()
	m.mu.Lock()
	defer m.mu.Unlock()
	for service := range services.Insert(slices.Collect(maps.Keys(m.holdings))...) {
		m.queue.Add(queue.Backlog, importKey(service))
	}
}

func (m *importer) engage(ctx context.Context) {
	m.engaged.Do(func() {
		m.deliverer = deliver.New(deliver.Options{
			Mark:    m.set.renderer.Mark(),
			Recheck: func() { m.set.options.Recheck(m.cluster) },
			Changed: func(key object.Key) {
				if service, known := m.owners.Load(key); known {
					m.queue.Add(queue.Backlog, importKey(service.(types.NamespacedName)))
				}
			},
		})
		m.deliverer.Connect(m.client)
		m.namespaces = &mirror.Mirror{
			Client: m.client, Resource: namespaces, Changed: m.namespaceChanged,
			Sight: func(error) { m.queue.Add(queue.Routine, everyImportKey) },
		}
		m.tasks.Go(func() { m.deliverer.Run(ctx) })
		m.tasks.Go(func() { m.namespaces.Run(ctx) })
	})
}

func (m *importer) namespaceChanged(before, after *object.Object) {
	if before != nil && after != nil && before.UID == after.UID && before.Deleting() == after.Deleting() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for service := range m.holdings {
		if service.Namespace == cmp.Or(before, after).Name {
			m.queue.Add(queue.Routine, importKey(service))
		}
	}
}

// settle brings the member's objects for one service, and the status of its own export, up to date.
func (m *importer) settle(ctx context.Context, service types.NamespacedName) time.Duration {
	h := m.holding(service)
	v := m.board.view(m.cluster, service, h.memories)
	if v.cold {
		return 0
	}
	p := &pass{importer: m, holding: h, service: service, alias: v.alias, wanted: sets.Set[object.Key]{}}
	p.decide(v)
	if p.im != nil || len(p.objects) > 0 {
		m.engage(ctx)
		p.run(ctx)
	}
	m.board.note(ctx, m.cluster, service, p.outcome)

	switch own := v.own; {
	case own.export != nil && own.blind.since.IsZero():
		reason := mcs.ServiceExportReasonExported
		if m.pull {
			reason = mcs.ServiceExportReasonReady
		}
		p.again(p.exportStatus.write(ctx, m.client, m.exports, own.export, status{Conditions: own.Conditions(p.im, reason)}))
	case p.im == nil && len(p.objects) == 0:
		m.drop(service)
	}
	return p.retry
}
