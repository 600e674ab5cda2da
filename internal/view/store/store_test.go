package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"pgregory.net/rapid"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/version"
)

var pods = item.NewKind(item.Resource{Resource: object.Resource{Version: "v1", Kind: "Pod"}, Namespaced: true})

type pod struct{ version, uid, app string }

func (p pod) item(key item.Key) *item.Item {
	i, _ := pods.Parser(key.Cluster).Parse(fmt.Appendf(nil,
		`{"metadata":{"namespace":%q,"name":%q,"resourceVersion":%q,"uid":%q,"labels":{"app":%q,"all":"y"}}}`, key.Namespace, key.Name, p.version, p.uid, p.app))
	return i
}

// world is the members as they are, and a store that is fed from them.
type world struct {
	store      *Store
	pods       map[item.Key]pod
	versions   map[string]int
	followed   map[string]Namespaces
	registered map[string]Namespaces
	cut        sets.Set[string]
}

func (w *world) write(t *rapid.T, cluster string) {
	key := item.Key{Cluster: cluster, Namespace: pick(t, "x", "y"), Name: pick(t, "p", "q", "r")}
	w.versions[cluster]++
	p, exists := w.pods[key]
	if p.version = strconv.Itoa(w.versions[cluster]); !exists {
		p.uid = p.version
	}
	kind := watch.Modified
	if exists && rapid.Bool().Draw(t, "delete") {
		kind = watch.Deleted
		delete(w.pods, key)
	} else {
		p.app = pick(t, "cart", "shop")
		w.pods[key] = p
	}
	if !w.cut.Has(cluster) && covers(w.followed[cluster], key.Namespace) {
		_ = w.store.Apply(kind, p.item(key))
	}
}

func (w *world) relist(cluster string) {
	w.cut.Delete(cluster)
	for _, namespace := range sets.List(w.followed[cluster]) {
		listing := w.store.List(cluster, namespace)
		for _, key := range sorted(w.pods) {
			if key.Cluster == cluster && covers(sets.New(namespace), key.Namespace) {
				_ = listing.Add(w.pods[key].item(key))
			}
		}
		listing.Done(strconv.Itoa(w.versions[cluster]))
	}
}

func (w *world) step(t *rapid.T) {
	switch cluster := pick(t, "a", "b"); pick(t, "write", "write", "write", "scope", "cut", "relist") {
	case "write":
		w.write(t, cluster)
	case "cut":
		w.cut.Insert(cluster)
	case "scope":
		w.registered[cluster] = pick(t, sets.New(""), nil, sets.New("x"), sets.New("x", "y"))
		w.followed[cluster] = pick(t, w.registered[cluster], sets.New(""))
		w.store.Scope(cluster, w.followed[cluster], w.registered[cluster])
		fallthrough
	default:
		w.relist(cluster)
	}
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

func sorted[V any](m map[item.Key]V) []item.Key {
	return slices.SortedFunc(maps.Keys(m), func(a, b item.Key) int { return a.Compare(&b) })
}

// contents are members' versions by key.
type contents map[item.Key]string

// read takes one item at a time, as the smallest pages would.
func read(s *Snapshot, q Query) contents {
	c := contents{}
	for after, more := (item.Key{}), true; more; {
		more = false
		for i := range s.Items(q, after) {
			c[i.Key], after, more = i.Version, i.Key, true
			break
		}
	}
	return c
}

// client is what a caller holds at some point.
type client struct {
	revision uint64
	vector   version.Vector
	holds    contents
}

// follow applies all events, and returns the client after each that it saw.
func (c client) follow(t *rapid.T, cursor *Cursor, q Query) []client {
	states := []client{c}
	for {
		events, _, err := cursor.Next("")
		if err != nil {
			t.Fatal(err)
		}
		if len(events) == 0 {
			return states
		}
		for _, e := range events {
			kind, i := e.Seen(q)
			if i == nil {
				continue
			}
			if _, known := c.holds[i.Key]; known == (kind == watch.Added) {
				t.Fatalf("%s %v does not follow from %v", kind, i.Key, c.holds)
			}
			c = client{e.Revision, maps.Clone(c.vector), maps.Clone(c.holds)}
			if c.vector[e.Cluster], c.holds[i.Key] = e.Position, i.Version; kind == watch.Deleted {
				delete(c.holds, i.Key)
			}
			states = append(states, c)
		}
	}
}

func TestEveryPointCanBeListedAndWatchedFrom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{New(pods), map[item.Key]pod{}, map[string]int{"a": 1, "b": 1}, map[string]Namespaces{}, map[string]Namespaces{}, sets.New[string]()}
		byLabels, _ := labels.Parse(pick(t, "", "app=cart", "all=y,app=shop", "app!=cart"))
		selector, _ := pods.Select(item.Selection{Labels: byLabels, Fields: fields.Everything()})
		selector.Namespace, selector.Name = pick(t, "", "x", "y"), pick(t, "", "", "q")
		q := Query{Selector: selector, Clusters: func(string) bool { return true }, Registered: rapid.Bool().Draw(t, "registered")}

		first := w.store.Now()
		var listed []client
		for range 60 {
			w.step(t)
			now := w.store.Now()
			listed = append(listed, client{now.Revision(), now.Vector(q.Clusters), read(now, q)})
		}
		w.relist("a")
		w.relist("b")
		scope, want := w.followed, contents{}
		if q.Registered {
			scope = w.registered
		}
		for key, p := range w.pods {
			if covers(scope[key.Cluster], key.Namespace) && covers(sets.New(q.Namespace), key.Namespace) &&
				(q.Name == "" || q.Name == key.Name) && byLabels.Matches(labels.Set{"app": p.app, "all": "y"}) {
				want[key] = p.version
			}
		}

		watched := client{first.Revision(), version.Vector{}, contents{}}.follow(t, first.Follow(), q)
		for _, c := range append(listed, watched...) {
			snapshot, err := w.store.At(c.revision)
			known := func(string) bool { return true }
			if q.Registered {
				snapshot, err = w.store.AtVector(c.vector)
				known = func(cluster string) bool { return c.vector[cluster] != "" }
			}
			if err != nil {
				t.Fatalf("at %v: %v", c, err)
			}
			if got := read(snapshot, Query{selector, known, q.Registered}); !maps.Equal(got, c.holds) {
				t.Fatalf("at %v the list is %v", c, got)
			}
			c.holds = read(snapshot, q)
			if got := snapshot.Count(q, item.Key{}); got != int64(len(c.holds)) {
				t.Fatalf("at %v the count is %d", c, got)
			}
			if states := c.follow(t, snapshot.Follow(), q); !maps.Equal(states[len(states)-1].holds, want) {
				t.Fatalf("a watch from %v ends with %v, want %v", c, states[len(states)-1].holds, want)
			}
		}
	})
}

func newStoreOf(cluster string) *Store {
	s := New(pods)
	s.Scope(cluster, sets.New(""), sets.New(""))
	return s
}

func TestAReaderThatFallsBehindIsCutOffAlone(t *testing.T) {
	s := newStoreOf("a")
	slow, quick := s.Follow(), s.Follow()
	heavy := strings.Repeat("x", 1<<20)
	for n := range 2 * journalWeight / len(heavy) {
		_ = s.Apply(watch.Modified, pod{version: strconv.Itoa(n + 1), app: heavy}.item(item.Key{Cluster: "a", Name: "p"}))
		if events, _, err := quick.Next(""); err != nil || len(events) != 1 {
			t.Fatalf("the quick reader got %d events and %v", len(events), err)
		}
	}
	if _, _, err := slow.Next(""); !errors.Is(err, ErrExpired) {
		t.Fatalf("the slow reader got %v", err)
	}
}

func TestAReaderOfOneNamespaceSleepsThroughOthersAndIsNotLeftBehind(t *testing.T) {
	s := newStoreOf("a")
	cursor, writes := s.Follow(), 0
	wakesFor := func(namespace, app string) bool {
		_, more, err := cursor.Next("shop")
		if err != nil {
			t.Fatal(err)
		}
		writes++
		_ = s.Apply(watch.Modified, pod{version: strconv.Itoa(writes), app: app}.item(item.Key{Cluster: "a", Namespace: namespace, Name: "p"}))
		select {
		case <-more:
			return true
		default:
			return false
		}
	}
	if wakesFor("bank", "cart") || !wakesFor("shop", "cart") {
		t.Fatal("it did not wake for its own namespace alone")
	}
	heavy := strings.Repeat("x", mostUnheard)
	if wakesFor("bank", heavy); !wakesFor("bank", heavy) {
		t.Fatal("it sleeps on while the journal fills")
	}
}

func TestOnlyOldAndForeignPointsExpire(t *testing.T) {
	s := newStoreOf("a")
	before := s.Now().Revision()
	_ = s.Apply(watch.Added, pod{version: "5"}.item(item.Key{Cluster: "a", Name: "p"}))
	for range ages + 1 {
		if _, err := s.At(before); err != nil {
			t.Fatal("a recent point has expired")
		}
		s.Age()
	}
	head := s.Now().Revision()
	for revision, want := range map[uint64]error{before: ErrExpired, head: nil, head - 1: ErrExpired, head + step: ErrExpired} {
		if _, err := s.At(revision); !errors.Is(err, want) {
			t.Errorf("%d from the head: got %v, want %v", int64(revision-head), err, want)
		}
	}
}

func TestAClusterCannotFillTheHub(t *testing.T) {
	s := newStoreOf("a")
	s.Scope("b", sets.New(""), nil)
	template := pod{version: "1", app: strings.Repeat("x", 1<<20)}.item(item.Key{})
	add := func(cluster string, n int) error {
		i := *template
		i.Cluster, i.Name = cluster, strconv.Itoa(n)
		return s.Apply(watch.Added, &i)
	}
	for n := 0; !errors.Is(add("a", n), ErrFull); n++ {
		if n > maxWeight>>20 {
			t.Fatal("there is no limit")
		}
	}
	if err := add("b", 0); err != nil {
		t.Fatalf("another cluster got %v", err)
	}
}
