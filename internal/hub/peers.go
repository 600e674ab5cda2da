package hub

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"atoll.dev/atoll/internal/agent/gate"
)

const (
	// policyPath is where a replica hears that another has stored a policy.
	policyPath = "/atoll/replicas/policy"
	// policyPatience bounds how long the answer to a policy's write waits for a replica that lags.
	policyPatience = 2 * time.Second
)

// checkReplicaAddress refuses options with which the other replicas could not find this one.
func (o Options) checkReplicaAddress() error {
	everywhere := func(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
	if o.ReplicaAddress == "" {
		if host, _, err := net.SplitHostPort(o.Listen); err == nil && o.Etcd.Outside() && everywhere(host) {
			return fmt.Errorf("--listen %s does not say where the other replicas reach this one; give that HOST:PORT with --replica-address", o.Listen)
		}
		return nil
	}
	if !o.Etcd.Outside() {
		return errors.New("--replica-address is for replicas on an outside etcd; name that with --etcd-servers")
	}
	host, port, _ := net.SplitHostPort(o.ReplicaAddress)
	if number, _ := strconv.ParseUint(port, 10, 17); everywhere(host) || number == 0 || number > 65535 || strings.ContainsAny(host, "/@?# ") {
		return fmt.Errorf("the other replicas cannot dial %q; give --replica-address as HOST:PORT", o.ReplicaAddress)
	}
	return nil
}

// address is where the others reach a replica that serves at url.
func (o Options) address(url string) string {
	if host, port, err := net.SplitHostPort(o.ReplicaAddress); err == nil {
		return net.JoinHostPort(host, port)
	}
	return strings.TrimPrefix(url, "https://")
}

// fromPeers answers what one replica asks of another. For anyone else the paths do not exist.
func (r *replica) fromPeers() feature {
	handlers := map[string]http.HandlerFunc{
		gate.LendPath: r.agents.gate.Lend,
		policyPath: func(_ http.ResponseWriter, req *http.Request) {
			r.catchUp(req.URL.Query().Get("resource"), req.URL.Query().Get("version"))
		},
	}
	return feature{front: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if handle, hub := handlers[req.URL.Path], r.hub.Load(); handle != nil && hub != nil && hub.plane.IsPeer(req) {
				handle(w, req)
			} else {
				next.ServeHTTP(w, req)
			}
		})
	}}
}

// policyWritten is called after each create or update of a policy, before the response is sent. So the writer's
// next template meets the policy on whichever replica admits it, and on the leader, which delivers it.
func (r *replica) policyWritten(resource, resourceVersion string) {
	var others sync.WaitGroup
	defer others.Wait()
	if hub := r.hub.Load(); hub != nil && hub.peers != nil {
		others.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), policyPatience)
			defer cancel()
			hub.peers.Tell(ctx, policyPath+"?"+url.Values{"resource": {resource}, "version": {resourceVersion}}.Encode())
		})
	}
	r.catchUp(resource, resourceVersion)
}

func (r *replica) catchUp(resource, resourceVersion string) {
	for _, f := range r.features {
		if f.catchUp != nil {
			f.catchUp(resource, resourceVersion)
		}
	}
	if source := r.source.Load(); source != nil {
		source.CatchUp(resource, resourceVersion)
	}
}
