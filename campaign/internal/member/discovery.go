package member

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
)

// damage is an API group that cannot be listed, as when the server behind it is down.
type damage struct {
	group string
	met   atomic.Bool
}

// FailDiscovery hides the kinds of an API group until ctx ends, and reports whether anyone asked for them.
func (m *Member) FailDiscovery(ctx context.Context, group string) bool {
	d := &damage{group: group}
	if !m.discovery.CompareAndSwap(nil, d) {
		return false
	}
	<-ctx.Done()
	m.discovery.Store(nil)
	return d.met.Load()
}

func (m *Member) serveDiscovery(r *http.Request) reply {
	switch d := m.discovery.Load(); {
	case d == nil:
	case strings.HasPrefix(r.URL.Path, "/apis/"+d.group+"/"):
		d.met.Store(true)
		return reply{code: http.StatusServiceUnavailable}
	case r.URL.Path == "/apis":
		r.Header.Del("If-None-Match")
		return d.spoil(m.relay(r, nil))
	}
	return m.relay(r, nil)
}

// spoil marks the group as stale in an aggregated discovery document.
func (d *damage) spoil(answer reply) reply {
	var list discoveryv2.APIGroupDiscoveryList
	if json.Unmarshal(answer.body, &list) != nil {
		return answer
	}
	for _, group := range list.Items {
		if group.Name != d.group {
			continue
		}
		for i, version := range group.Versions {
			group.Versions[i] = discoveryv2.APIVersionDiscovery{Version: version.Version, Freshness: discoveryv2.DiscoveryFreshnessStale}
		}
		answer.body, _ = json.Marshal(list) // It has just been read from JSON.
		answer.header.Set("ETag", `"without `+d.group+`"`)
		d.met.Store(true)
	}
	return answer
}
