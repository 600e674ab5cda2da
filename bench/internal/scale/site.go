package scale

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"atoll.dev/atoll/bench/internal/fleet"
	"atoll.dev/atoll/bench/internal/pace"
	"atoll.dev/atoll/bench/internal/sim"
	"atoll.dev/atoll/internal/testbed/child"
)

const nodesEach = 3

// A site is a hub and its simulated members.
type site struct {
	Size
	group   *child.Group
	hub     *fleet.Atoll
	members *sim.Fleet
}

// start returns a site whose members have yet to join. It must be closed even beside an error.
func start(ctx context.Context, size Size, program string) (s *site, err error) {
	s = &site{Size: size}
	if s.group, err = child.NewGroup(); err != nil {
		return s, err
	}
	if s.hub, err = (&fleet.Launcher{Group: s.group, Program: program}).Atoll(ctx, fleet.Push, nil); err != nil {
		return s, err
	}
	var names []string
	for i := range s.Clusters {
		names = append(names, clusterName(i))
	}
	if s.members, err = sim.Start(names); err != nil {
		return s, err
	}
	return s, errors.Join(s.seed("/nodes", "", nodesEach, node), s.seed("/pods", namespace, s.Pods, pod))
}

func (s *site) close() {
	if s.group != nil {
		_ = s.group.Close() // At worst a temporary folder stays.
	}
	if s.members != nil {
		_ = s.members.Close()
	}
}

func (s *site) seed(resource, namespace string, n int, manifest func(int) []byte) error {
	for i := range n {
		text := manifest(i)
		for _, m := range s.members.Members {
			if err := m.Seed(resource, namespace, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// defineKinds returns once the hub serves the custom kinds.
func (s *site) defineKinds(ctx context.Context) error {
	if err := s.createEach(ctx, s.Kinds, definition); err != nil {
		return err
	}
	return pace.Poll(ctx, func(context.Context) (bool, error) {
		served, err := s.hub.Typed.Discovery().ServerResourcesForGroupVersion(customGroup + "/v1")
		return s.Kinds == 0 || err == nil && len(served.APIResources) == s.Kinds, nil
	})
}

// join returns once the hub has put the workloads' Namespace on every member. They serve all that it does, apart from a hub's own APIs.
func (s *site) join(ctx context.Context) error {
	log.Printf("joining %d clusters", s.Clusters)
	if err := s.members.CopyAPIs(ctx, s.hub.Typed.Discovery().RESTClient(), "karmada.io", "kubefed.io", "open-cluster-management.io", "atoll.dev"); err != nil {
		return err
	}
	return s.await(ctx, s.Clusters, creating(namespace), func() error {
		return errors.Join(
			s.createEach(ctx, s.Clusters, func(i int) manifest { return credential(s.members.Members[i], s.members.CA) }),
			s.createEach(ctx, s.Clusters, func(i int) manifest { return cluster(s.members.Members[i], i/s.Spread) }),
			s.create(ctx, namespaceManifest),
		)
	})
}

func (s *site) govern(ctx context.Context) error { return s.createEach(ctx, s.Policies, s.policy) }

// deliver returns once every copy of every workload exists.
func (s *site) deliver(ctx context.Context) error {
	log.Printf("delivering %d objects", s.Workloads*s.Spread)
	return s.await(ctx, s.Workloads*s.Spread, toWorkloads(http.MethodPost), func() error {
		return s.createEach(ctx, s.Workloads, func(i int) manifest { return s.workload(i, 0) })
	})
}

func creating(name string) func(sim.Write) bool {
	return func(w sim.Write) bool { return w.Verb == http.MethodPost && w.Name == name }
}

func toWorkloads(verb string) func(sim.Write) bool {
	return func(w sim.Write) bool { return w.Verb == verb && strings.HasPrefix(w.Name, "app-") }
}

// await runs cause, and waits until members have accepted n writes that count.
func (s *site) await(ctx context.Context, n int, counts func(sim.Write) bool, cause func() error) error {
	var seen atomic.Int64
	all := make(chan struct{})
	s.members.Observe(func(w sim.Write) {
		if counts(w) && seen.Add(1) == int64(n) {
			close(all)
		}
	})
	if err := cause(); err != nil {
		return err
	}
	for {
		select {
		case <-all:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("%d of %d writes arrived: %w", seen.Load(), n, context.Cause(ctx))
		case <-time.After(30 * time.Second):
			log.Printf("%d of %d have arrived", seen.Load(), n)
		}
	}
}

func (s *site) createEach(ctx context.Context, n int, nth func(int) manifest) error {
	return pace.Share(ctx, pace.Clients, count(n), func(ctx context.Context, i int) error { return s.create(ctx, nth(i)) })
}

func (s *site) create(ctx context.Context, m manifest) error {
	return s.request(http.MethodPost, m.path).SetHeader("Content-Type", "application/json").Body([]byte(m.body)).Do(ctx).Error()
}

func (s *site) request(verb, path string) *rest.Request {
	return s.hub.Typed.Discovery().RESTClient().Verb(verb).AbsPath(path).SetHeader("Accept", "application/json")
}

// Serve keeps a hub of the given size running until ctx ends, for trying things by hand.
func Serve(ctx context.Context, out io.Writer, size Size, program string) error {
	if err := size.complete(); err != nil {
		return err
	}
	s, err := start(ctx, size, program)
	defer s.close()
	if err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{s.defineKinds, s.join, s.govern, s.deliver} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if _, err := fmt.Fprintf(out, "export KUBECONFIG=%s\n", s.hub.Kubeconfig); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
