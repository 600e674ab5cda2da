package sim

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// A selection knows labels, a namespace and a name. It takes every other field to match.
type selection struct {
	labels labels.Selector
	name   types.NamespacedName
}

func (s selection) matches(i *item) bool {
	return i != nil && cmp.Or(s.name.Namespace, i.name.Namespace) == i.name.Namespace && cmp.Or(s.name.Name, i.name.Name) == i.name.Name &&
		s.labels.Matches(i.labels)
}

// since returns what is selected and was written after a version, oldest first. It needs the member's lock.
func (r *resource) since(version int64, s selection) (items []*item) {
	candidates := r.items
	if s.name.Namespace != "" && s.name.Name != "" {
		candidates = map[types.NamespacedName]*item{s.name: r.items[s.name]}
	}
	for _, i := range candidates {
		if s.matches(i) && i.version > version {
			items = append(items, i)
		}
	}
	slices.SortFunc(items, func(a, b *item) int { return cmp.Compare(a.version, b.version) })
	return items
}

func (c call) collection(w http.ResponseWriter) *apierrors.StatusError {
	query := c.URL.Query()
	byLabel, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(query.Get("fieldSelector"))
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	s := selection{labels: byLabel, name: c.name}
	s.name.Name, _ = byField.RequiresExactMatch("metadata.name")
	if query.Get("watch") == "" {
		limit, _ := strconv.Atoi(query.Get("limit"))
		c.list(w, s, limit, query.Get("continue"))
		return nil
	}
	version, _ := strconv.ParseInt(query.Get("resourceVersion"), 10, 64)
	seconds, _ := strconv.Atoi(query.Get("timeoutSeconds"))
	ctx, cancel := context.WithTimeout(c.Context(), time.Duration(cmp.Or(seconds, 600))*time.Second)
	defer cancel()
	return c.watch(ctx, w, s, version)
}

// list pages by version and keeps no snapshot, so an object that changes meanwhile comes again.
func (c call) list(w http.ResponseWriter, s selection, limit int, token string) {
	var version, after int64
	_, _ = fmt.Sscanf(token, "%d-%d", &version, &after) // A first page has neither.
	m := c.member
	m.mu.Lock()
	items, version := m.resource(c.resource).since(after, s), cmp.Or(version, m.version)
	m.mu.Unlock()
	next := ""
	if limit > 0 && len(items) > limit {
		items, next = items[:limit], fmt.Sprintf("%d-%d", version, items[limit-1].version)
	}

	b := fmt.Appendf(nil, `{"apiVersion":%q,"kind":"%sList","metadata":{"resourceVersion":"%d","continue":%q},"items":[`,
		path.Join(c.PathValue("group"), c.PathValue("version")), m.fleet.discovery.Load().kinds[c.resource], version, next)
	for n, i := range items {
		if n > 0 {
			b = append(b, ',')
		}
		if b = i.appendJSON(b); len(b) > 32<<10 {
			_, _ = w.Write(b)
			b = b[:0]
		}
	}
	_, _ = w.Write(append(b, "]}"...))
}

func (c call) watch(ctx context.Context, out http.ResponseWriter, s selection, version int64) *apierrors.StatusError {
	m, w := c.member, &watcher{selection: s, ready: make(chan struct{}, 1)}
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.resource(c.resource)
	if version < r.deleted {
		return apierrors.NewResourceExpired("deletions are not remembered")
	}
	for _, i := range r.since(version, s) {
		w.add(event{watch.Modified, i})
	}
	r.watchers[w] = true
	defer delete(r.watchers, w)

	for ctx.Err() == nil {
		events := w.events
		w.events = nil
		m.mu.Unlock()
		send(out, events)
		select {
		case <-ctx.Done():
		case <-w.ready:
		}
		m.mu.Lock()
	}
	return nil
}

func send(w http.ResponseWriter, events []event) {
	var b []byte
	for _, e := range events {
		b = append(e.appendJSON(fmt.Appendf(b, `{"type":"%s","object":`, e.kind)), "}\n"...)
	}
	_, _ = w.Write(b)
	_ = http.NewResponseController(w).Flush()
}
