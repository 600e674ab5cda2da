package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"path"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

const (
	// pollPeriod is also that of the empty frames by which the page knows that its feed is alive.
	pollPeriod = 2 * time.Second
	// pollTimeout is how soon a hub that has frozen is found out, which no watch would show.
	pollTimeout = 5 * time.Second
	// framePause lets changes gather.
	framePause = 200 * time.Millisecond
)

var (
	clusters             = object.Resource{Group: cluster.GroupVersion.Group, Version: cluster.GroupVersion.Version, Plural: "clusters"}
	summaries            = ownResource("placementsummaries")
	clusterWideSummaries = ownResource("clusterplacementsummaries")
)

func ownResource(plural string) object.Resource {
	return object.Resource{Group: v1alpha1.GroupVersion.Group, Version: v1alpha1.GroupVersion.Version, Plural: plural}
}

// feed sends all that the page shows live, and then what changes, as one frame of JSON on each line.
func (h *hub) feed(w http.ResponseWriter, r *http.Request) {
	namespace := r.URL.Query().Get("namespace")
	if err := plainNames(namespace); err != nil {
		reply(w, http.StatusBadRequest, troubleOf(err))
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	out := newOutbox()
	running.Go(func() { poll(ctx, out, "hub", h.own.Recovery) })
	running.Go(func() { poll(ctx, out, "holds", h.own.Holds) })
	running.Go(func() { follow(ctx, out, "clusters", h.mirror(clusters, ""), rowOf) })
	running.Go(func() { follow(ctx, out, "workloads", h.mirror(summaries, namespace), summaryOf) })
	if namespace == "" {
		running.Go(func() { follow(ctx, out, "clusterWide", h.mirror(clusterWideSummaries, ""), summaryOf) })
	} else {
		out.see("clusterWide", nil)
	}
	send(ctx, w, out)
}

func send(ctx context.Context, w http.ResponseWriter, out *outbox) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	encoder, control := json.NewEncoder(w), http.NewResponseController(w)
	for {
		select {
		case <-ctx.Done():
			return
		case <-out.filled:
		case <-time.After(pollPeriod):
		}
		if encoder.Encode(out.take()) != nil || control.Flush() != nil {
			return
		}
		time.Sleep(framePause)
	}
}

func (h *hub) mirror(resource object.Resource, namespace string) *mirror.Mirror {
	return &mirror.Mirror{Client: h.watched, Resource: resource, Namespace: namespace}
}

// summaryOf also serves for cluster-wide summaries, which have the same fields.
// A Namespace that goes everywhere by itself is no workload, so the page has nothing under its key.
func summaryOf(s *v1alpha1.PlacementSummary) *v1alpha1.Summary {
	if s.Summary.Everywhere {
		return nil
	}
	return &s.Summary
}

// follow fills a topic with what the page shows of each watched object.
func follow[T, Shown any](ctx context.Context, out *outbox, topic string, m *mirror.Mirror, show func(*T) Shown) {
	m.Sight = func(err error) { out.see(topic, err) }
	m.Changed = func(before, after *object.Object) {
		var value json.RawMessage
		if typed := new(T); after != nil && object.Unmarshal(after.JSON, typed) == nil {
			value, _ = json.Marshal(show(typed)) // It is plain data.
		}
		o := cmp.Or(after, before)
		out.change(topic, path.Join(o.Namespace, o.Name), value)
	}
	m.Run(ctx)
}

// poll fills a topic with the one value of something that cannot be watched.
func poll[T any](ctx context.Context, out *outbox, topic string, read func(context.Context) (T, error)) {
	var sent []byte
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, pollTimeout)
		defer cancel()
		result, err := read(ctx)
		value, _ := json.Marshal(result) // It is plain data.
		if err != nil {
			value = []byte(err.Error())
		}
		if bytes.Equal(value, sent) {
			return
		}
		if sent = value; err == nil {
			out.change(topic, "", value)
		}
		out.see(topic, err)
	}, pollPeriod)
}
