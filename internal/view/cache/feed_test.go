package cache

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"atoll.dev/atoll/api/karmada/search"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
)

var pods = item.Resource{Resource: object.Resource{Version: "v1", Kind: "Pod", Plural: "pods"}, Namespaced: true}

func podList(namespace, name string) string {
	return fmt.Sprintf(`{"metadata":{"resourceVersion":"5"},"items":[{"metadata":{"namespace":%q,"name":%q}}]}`, namespace, name)
}

// fedBy follows the namespace shop on a server that does what no real one can be made to.
func fedBy(t *testing.T, answer func(watch bool) string) (*Kind, *member.State) {
	return servedBy(t, func(w http.ResponseWriter, r *http.Request) {
		if body := answer(r.URL.Query().Has("watch")); body != "" {
			_, _ = w.Write([]byte(body))
		} else {
			<-r.Context().Done()
		}
	})
}

func servedBy(t *testing.T, handler http.HandlerFunc) (*Kind, *member.State) {
	server := httptest.NewServer(handler)
	c := New()
	t.Cleanup(server.Close)
	t.Cleanup(c.end)
	address, _ := url.Parse(server.URL)
	state := &member.State{Probed: true, Conn: &member.Conn{HTTP: server.Client(), URL: address}}
	k := c.add(pods)
	k.follow("a", state, sets.New("shop"), nil)
	return k, state
}

var clusterA = Part{Clusters: []string{"a"}}

func TestAFaultyListIsToldAndNotKept(t *testing.T) {
	for list, want := range map[string]string{
		podList("bank", "web"): "was not asked for",
		podList("", "web"):     "was not asked for",
		`{"kind":"Status"}`:    "other than a list",
		strings.Replace(podList("shop", "other"), "5", strings.Repeat("5", 99), 1): "more than 32 bytes",
	} {
		k, _ := fedBy(t, func(bool) string { return list })
		await(t, func() bool { return strings.Contains(fmt.Sprint(k.Await(t.Context(), clusterA)), want) })
		if k.Store.Get(item.Key{Cluster: "a", Namespace: "bank", Name: "web"}) != nil {
			t.Errorf("kept an object of %s", list)
		}
	}
}

func TestAnExpiredWatchIsMadeGoodByAList(t *testing.T) {
	var lists atomic.Int32
	k, state := fedBy(t, func(watch bool) string {
		switch {
		case !watch:
			return podList("shop", fmt.Sprint("web", lists.Add(1)))
		case lists.Load() == 1:
			return `{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}`
		}
		return ""
	})
	has := func(name string) bool {
		return k.Store.Get(item.Key{Cluster: "a", Namespace: "shop", Name: name}) != nil
	}
	await(t, func() bool { return has("web2") && !has("web1") && len(k.gaps(clusterA)) == 0 })

	k.follow("a", state, sets.New("shop"), sets.New("shop"))
	if gaps := k.Await(t.Context(), clusterA); len(gaps) > 0 || lists.Load() != 2 {
		t.Fatalf("a change that did not affect the feed restarted it: %v after %d lists", gaps, lists.Load())
	}
}

func TestMembersThatStallInAListHoldUpNoOther(t *testing.T) {
	k, state := servedBy(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/stall/") {
			_, _ = w.Write([]byte(`{"items":[{"metadata":{"namespace":"stall","name":"web"}},{"meta`))
		} else if !r.URL.Query().Has("watch") {
			_, _ = w.Write([]byte(podList("shop", "web")))
			return
		}
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	for n := range cap(k.cache.crowd.parsing) + 1 {
		key := item.Key{Cluster: fmt.Sprint("slow", n), Namespace: "stall", Name: "web"}
		k.follow(key.Cluster, state, sets.New(key.Namespace), nil)
		await(t, func() bool { return k.Store.Get(key) != nil })
	}
	k.follow("b", state, sets.New("shop"), nil)
	await(t, func() bool { return len(k.gaps(Part{Clusters: []string{"b"}})) == 0 })
}

func TestAKindIsDroppedOnceIdleAndUnregistered(t *testing.T) {
	c := New()
	k, release := c.Demand(pods)
	expect := func(when string, sweeps int, cached bool) {
		t.Helper()
		for range sweeps {
			c.sweep()
		}
		if _, _, err := k.Store.Follow().Next(""); (err == nil) != cached {
			t.Fatalf("%s: got %v", when, err)
		}
	}
	expect("in use", 2*idleSweeps, true)
	release()
	expect("lately used", idleSweeps-1, true)
	expect("idle", 1, false)

	c.SetRegistry("pods", &search.RegistrySpec{ResourceSelectors: []search.ResourceSelector{{APIVersion: "v1", Kind: "Pod"}}})
	k = c.Registered(pods)
	expect("registered", 2*idleSweeps, true)
	c.SetRegistry("pods", nil)
	expect("no longer registered", 0, false)
}

func await(t *testing.T, done func() bool) {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil }); err != nil {
		t.Fatal(err)
	}
}
