package wide

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/bench/internal/fleet"
	"atoll.dev/atoll/internal/testbed/child"
)

const (
	divided = `apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: divided}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: v1, kind: Service}]
  propagateDeps: true
  placement: {replicaScheduling: {replicaSchedulingType: Divided}}
`
	staged = `apiVersion: atoll.dev/v1alpha1
kind: RolloutPolicy
metadata: {name: staged}
spec:
  resourceSelectors: [{kind: Deployment}]
  stages: [{name: all, requireApproval: true}]
`
	registry = `apiVersion: search.karmada.io/v1alpha1
kind: ResourceRegistry
metadata: {name: pods}
spec: {targetCluster: {}, resourceSelectors: [{apiVersion: v1, kind: Pod}]}
`
)

// withoutHub times the commands that need no hub.
func withoutHub(ctx context.Context, s *session) {
	s.read(ctx, nil, command{line: "atoll version", prints: "Kubernetes"}, command{line: "atoll completion bash", prints: "complete"})
	var demo *child.Process
	s.timed(ctx, "atoll demo, until its sample runs", returned, func() {
		demo = s.start(ctx, nil, command{line: "atoll demo"})
		s.until(ctx, "atoll demo", printed(demo, "Press Ctrl-C"))
	})
	s.stop(ctx, "atoll demo, to stop", demo)
}

// An operator runs a fleet with so many applications, each with one replica on each member.
type operator struct {
	*session
	apps int
}

// operate takes a hub through its life.
func operate(apps int) func(context.Context, *session) {
	return func(ctx context.Context, s *session) {
		o := operator{s, apps}
		for _, step := range []func(context.Context){o.found, o.look, o.view, o.handOver, o.stage, o.pull, o.restore, o.drain, o.rotate, o.leave} {
			if ctx.Err() == nil {
				step(ctx)
			}
		}
	}
}

// has checks that each of some clusters has so many Deployments, of all or of those with the hub's mark.
func has(n int, selector string, clusters ...*fleet.Server) check {
	return func(ctx context.Context) error {
		for _, cluster := range clusters {
			names, err := cluster.Collection(appsv1.SchemeGroupVersion.WithResource("deployments"), "default").Labelled(selector).Names(ctx)
			if err != nil {
				return err
			}
			if len(names) != n {
				return fmt.Errorf("%s has %d Deployments that match %q, not %d", cluster.Name, len(names), selector, n)
			}
		}
		return nil
	}
}

// running lists all Pods through a server, which is a path on the hub or "".
func (o operator) running(title, door string, pods int) command {
	c := command{line: "kubectl get pods", title: title, prints: " Running ", times: pods}
	if door != "" {
		c.more = "--server " + o.hub.URL + door
	}
	return c
}

func (o operator) found(ctx context.Context) {
	o.startClusters(ctx)
	o.timed(ctx, "atoll serve, on a new folder", returned, func() { o.startHub(ctx, "hub") })
	o.once(ctx, o.hub, join("east"), join("west"))
	o.save("apps.yaml", apps(o.apps, ""))
	o.save("changed.yaml", strings.ReplaceAll(apps(o.apps, ""), "app:1", "app:2"))
	o.save("policies.yaml", divided+"---\n"+registry)
	o.run(ctx, o.hub, command{line: "kubectl apply -f policies.yaml -f apps.yaml"})
	o.run(ctx, o.lone, command{line: "kubectl apply -f apps.yaml"})
	o.await(ctx, command{line: "kubectl get deployments", prints: " 2/2 ", times: o.apps})
	o.await(ctx, command{line: "kubectl get deployments --kubeconfig lone/admin.kubeconfig", prints: " 2/2 ", times: o.apps})
}

func (o operator) look(ctx context.Context) {
	o.read(ctx, o.hub,
		nothingStuck,
		command{line: "atoll status deployment/app-0", prints: "west"},
		command{line: "atoll why deployment/app-0", prints: "divided"},
		command{line: "atoll plan", more: "-f changed.yaml", prints: "app:2", times: o.apps, exit: 1},
		command{line: "atoll doctor", prints: "All is well"},
		command{line: "atoll kubeconfig", prints: "/fleet"},
		command{line: "atoll kubeconfig --user ann", prints: "client-certificate-data"})
	o.timed(ctx, "atoll dashboard, until it shows a workload", returned, func() { o.dashboard(ctx) })
}

func (o operator) view(ctx context.Context) {
	// A change comes first, or rollout status would have nothing to wait for.
	for _, server := range []*fleet.Server{o.lone, o.hub} {
		o.timed(ctx, "kubectl set image, then rollout status", o.columnOf(server), func() {
			o.run(ctx, server, command{line: "kubectl set image deployment/app-0 app=registry.example/shop/app:3"})
			o.run(ctx, server, command{line: "kubectl rollout status deployment/app-0", prints: "successfully rolled out"})
		})
	}
	all, proxied := 2*o.apps, "kubectl get pods, by the cluster proxy"
	o.read(ctx, o.members[0], o.running(proxied, "", o.apps))
	o.read(ctx, o.hub, o.running(proxied, "/apis/cluster.karmada.io/v1alpha1/clusters/east/proxy", o.apps))
	for _, door := range []struct{ name, path string }{
		{"/fleet", "/fleet"},
		{"the search proxy", "/apis/search.karmada.io/v1alpha1/proxying/karmada/proxy"},
		{"all clusters' proxy", "/apis/cluster.karmada.io/v1alpha1/clusters/*/proxy"},
	} {
		title := "kubectl get pods, by " + door.name
		o.read(ctx, o.lone, o.running(title, "", all))
		o.read(ctx, o.hub, o.running(title, door.path, all))
	}
	o.run(ctx, o.lone, command{line: "kubectl delete -f apps.yaml --wait=false"})
}

func (o operator) handOver(ctx context.Context) {
	o.write(ctx, command{line: "atoll release --all", prints: "released"}, has(0, atoll.HubLabel, o.members...))
	o.write(ctx, command{line: "atoll adopt --all", more: "--accept-shares", prints: "adopted"}, has(o.apps, atoll.HubLabel, o.members...))
}

func (o operator) stage(ctx context.Context) {
	o.save("staged.yaml", staged)
	o.run(ctx, o.hub, command{line: "kubectl apply -f staged.yaml"})
	// Each ConfigMap is listed too, as its Deployment's dependency.
	list := command{line: "atoll rollout status", prints: "Complete", times: 2 * o.apps}
	o.await(ctx, list)
	o.read(ctx, o.hub, list)
	o.run(ctx, o.hub, command{line: "kubectl label deployment/app-0 edition=second"})
	waiting := command{line: "atoll rollout status deployment/app-0", prints: "AwaitingApproval"}
	o.await(ctx, waiting)
	o.once(ctx, o.hub,
		command{line: "atoll rollout pause", more: "deployment/app-0", prints: "paused"},
		command{line: "atoll rollout undo", more: "deployment/app-0", prints: "undone"},
		command{line: "atoll rollout resume", more: "deployment/app-0"})
	o.await(ctx, waiting)
	o.write(ctx, command{line: "atoll approve", more: "deployment/app-0", prints: "Approved"}, has(1, "edition=second", o.members...))
	o.once(ctx, o.hub, command{line: "atoll rollout status --wait", more: "deployment/app-0", prints: "Complete"})
	o.run(ctx, o.hub, command{line: "kubectl delete -f staged.yaml"})
}

// pull has the lone cluster join through an agent, and leave again.
func (o operator) pull(ctx context.Context) {
	var token string
	o.timed(ctx, "atoll token", returned, func() { token = o.run(ctx, o.hub, command{line: "atoll token lone"}) })
	var agent *child.Process
	o.timed(ctx, "atoll agent, until Ready", returned, func() {
		agent = o.start(ctx, nil, command{line: "atoll agent", more: "--data-dir agent --member-kubeconfig lone/admin.kubeconfig --token " + token})
		o.until(ctx, "atoll agent", func(ctx context.Context) error { return o.hub.CheckReady(ctx, "lone") })
	})
	o.await(ctx, command{line: "kubectl get services --kubeconfig lone/admin.kubeconfig -o name -l " + atoll.HubLabel, prints: "service/", times: o.apps})
	o.stop(ctx, "atoll agent, to stop", agent)
	o.once(ctx, o.hub, command{line: "atoll unjoin lone", title: "atoll unjoin, of a member that is away", prints: "has left"})
}

func (o operator) restore(ctx context.Context) {
	o.once(ctx, o.hub, command{line: "atoll backup", more: "hub.backup", prints: "Saved"})
	o.stop(ctx, "atoll serve, to stop", o.hubProcess)
	o.timed(ctx, "atoll serve, again", returned, func() { o.startHub(ctx, "hub") })
	o.await(ctx, nothingStuck)
	o.must("stop the hub", o.hubProcess.Stop())
	o.once(ctx, o.hub, command{line: "atoll restore", more: "hub.backup --data-dir restored", prints: "Restored"})
	o.timed(ctx, "atoll serve, restored", returned, func() { o.startHub(ctx, "restored") })
	o.once(ctx, o.hub, command{line: "atoll resume", more: "--yes", prints: "would create 0, change 0, delete 0"})
	o.await(ctx, nothingStuck)
}

func (o operator) drain(ctx context.Context) {
	o.once(ctx, o.hub, command{line: "atoll cordon east", prints: "east is cordoned"})
	o.write(ctx, command{line: "atoll drain east", prints: "is drained"}, has(0, "", o.members[0]))
	o.once(ctx, o.hub, command{line: "atoll uncordon east", prints: "east is uncordoned"})
}

func (o operator) rotate(ctx context.Context) {
	o.once(ctx, o.hub,
		command{line: "atoll rotate token --all", prints: "has a new token", times: len(o.members)},
		command{line: "atoll rotate encryption-key --grace 3s", prints: "is dropped"},
		command{line: "atoll rotate ca"},
		command{line: "atoll rotate ca --finish"})
	o.run(ctx, o.hub, command{line: "atoll doctor", prints: "All is well"})
}

func (o operator) leave(ctx context.Context) {
	o.once(ctx, o.hub, command{line: "atoll unjoin east", prints: "has left"})
	o.write(ctx, command{line: "atoll unjoin west --purge", prints: "are deleted"}, has(0, "", o.members[1]))
}
