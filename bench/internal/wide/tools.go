package wide

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"atoll.dev/atoll/bench/internal/fleet"
)

var nothingStuck = command{line: "atoll status", prints: "Nothing is stuck"}

// applyBundle takes a bundle through kubectl, on the lone cluster and then on the hub.
func applyBundle(source bundleSource) func(context.Context, *session) {
	return func(ctx context.Context, s *session) {
		stream, err := source()
		if s.must("read the bundle", err); !s.startFleet(ctx) {
			return
		}
		in := s.load(ctx, stream)
		if in == nil {
			return
		}
		first, largest := in.labelled("first")
		second, _ := in.labelled("second")
		s.save("first.json", first)
		s.save("second.json", second)
		const old, changed = "-f first.json", "-f second.json"
		remove := command{line: "kubectl delete", more: changed, prints: " deleted", times: len(in)}
		s.warmUp(ctx)

		create := command{line: "kubectl apply --server-side", more: old, prints: " serverside-applied", times: len(in)}
		x := s.install(ctx, create, in, "default")
		for _, server := range []*fleet.Server{s.lone, s.hub} {
			s.read(ctx, server,
				command{line: "kubectl get", more: old + " -o name", prints: "\n", times: len(in)},
				command{line: "kubectl explain", more: "deployment.spec", prints: "replicas"},
				command{line: "kubectl api-resources", prints: "deployments"})
			s.once(ctx, server, command{line: "kubectl diff --server-side", more: changed, prints: "edition: second", exit: 1})
		}
		s.read(ctx, s.hub, nothingStuck, command{line: "atoll why", more: reference(in, x), prints: "everywhere"})
		s.once(ctx, s.hub, command{line: "atoll plan --server-side", more: changed, prints: "edition: second", exit: 1})
		create.title, create.more = create.line+", all changed", changed
		s.change(ctx, create, x)
		s.change(ctx, remove, x)

		// Client-side apply keeps each object in an annotation, which no cluster accepts of a larger one.
		if largest < validation.TotalAnnotationSizeLimitB-1024 {
			s.change(ctx, command{line: "kubectl apply", more: old, prints: " created", times: len(in)}, x)
			s.change(ctx, command{line: "kubectl apply", title: "kubectl apply, all changed", more: changed, prints: " configured", times: len(in)}, x)
		}
	}
}

// reference names the first of an input's objects that go to the members.
func reference(in input, x index) string {
	for _, o := range in {
		for resource, objects := range x {
			for name, indexed := range objects {
				if indexed == o {
					return fmt.Sprintf("%s/%s --namespace=%s", resource.GroupResource(), name.Name, name.Namespace)
				}
			}
		}
	}
	return ""
}

// installChart takes a chart through helm, on the lone cluster and then on the hub.
// The upgrade is to the same chart with another version, which most charts write into each object's labels.
func installChart(source chartSource) func(context.Context, *session) {
	return func(ctx context.Context, s *session) {
		const namespace = "shop"
		values := source(s)
		release := func(version string) string {
			out := s.run(ctx, nil, command{line: "helm package chart --destination . --version " + version})
			file := strings.TrimSpace(out[strings.LastIndex(out, ":")+1:])
			return fmt.Sprintf("release %s --namespace %s %s", file, namespace, values)
		}
		first, second := release("100.0.0"), release("100.0.1")
		rendered := s.run(ctx, nil, command{line: "helm template --include-crds --skip-tests", more: first})
		if !s.startFleet(ctx) {
			return
		}
		in := s.load(ctx, rendered)
		s.warmUp(ctx)
		x := s.install(ctx, command{line: "helm install --wait", more: first + " --create-namespace", prints: "deployed"}, in, namespace)
		s.read(ctx, s.hub, nothingStuck)
		s.change(ctx, command{line: "helm upgrade --wait", more: second, prints: "deployed"}, x)
		s.change(ctx, command{line: "helm uninstall --wait", more: "release --namespace " + namespace, prints: "uninstalled"}, x)
	}
}

// warmUp fills the caches that a user's second command finds.
func (s *session) warmUp(ctx context.Context) {
	s.run(ctx, s.lone, command{line: "kubectl explain deployment"})
	s.run(ctx, s.hub, command{line: "kubectl explain deployment"})
}

// install is the first change, before which the input's kinds may be unknown.
func (s *session) install(ctx context.Context, c command, in input, namespace string) index {
	s.once(ctx, s.lone, c)
	x := s.index(in, namespace)
	s.follow(ctx, c, x)
	return x
}

// change times a command on the lone cluster, and then on the hub.
func (s *session) change(ctx context.Context, c command, x index) {
	s.once(ctx, s.lone, c)
	s.follow(ctx, c, x)
}

// follow has the hub do to the members what a command has done to the lone cluster.
func (s *session) follow(ctx context.Context, c command, x index) {
	s.calm(ctx)
	s.write(ctx, c, s.likeLone(ctx, x))
	s.until(ctx, c.name(), s.sameContent(x))
	s.await(ctx, nothingStuck)
}
