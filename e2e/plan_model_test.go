package e2e

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/testbed"
)

// TestPlanEqualsWhatTheEngineThenDoes plans random changes in every dialect, makes each, and compares the members with the plan.
func TestPlanEqualsWhatTheEngineThenDoes(t *testing.T) {
	t.Parallel()
	hub := testbed.NewHub(t, "--removal-threshold", "0")
	w := &planWorld{t: t, hub: hub, members: map[string]*testbed.Member{}, dice: planDice{rand.New(rand.NewPCG(8, 1))}, applied: map[string]string{}}
	for _, name := range []string{"a", "b", "c"} {
		w.members[name] = testbed.NewMember(t)
		hub.Join(name, w.members[name], "--label", "tier=gold")
	}
	hub.Apply(fedNamespace(fedEverywhere))
	for _, m := range w.members {
		m.Await("namespace/" + hub.Namespace)
	}

	seen := map[v1alpha1.Action]bool{}
	w.step(false, w.dice.everything())
	for range 40 {
		for _, o := range w.step(w.next()).Members {
			for _, c := range o.Changes {
				seen[c.Action] = true
			}
		}
	}
	testbed.Consistently(t, func() error { return w.compare(&v1alpha1.PlanStatus{}, w.look()) })
	testbed.Eventually(t, w.plansWithoutWriting)
	for _, action := range []v1alpha1.Action{
		v1alpha1.ActionCreate, v1alpha1.ActionChange, v1alpha1.ActionRescale, v1alpha1.ActionMoveIn, v1alpha1.ActionMoveOut, v1alpha1.ActionRemove,
	} {
		if !seen[action] {
			t.Errorf("no plan had the action %s, so the test shows nothing about it", action)
		}
	}
}

// planWorld is a fleet, with the copies that its members had after the last step.
type planWorld struct {
	t       *testing.T
	hub     *testbed.Hub
	members map[string]*testbed.Member
	dice    planDice
	// applied has the last manifest of each object on the hub, by the name under which the testbed finds it.
	applied map[string]string
	copies  map[planCopy]testbed.Object
}

type planCopy struct{ cluster, kind, name string }

// planEdit is a manifest, and the name of its object.
type planEdit struct{ ref, manifest string }

// next never edits two objects that bear on one another, since what a live engine does between two writes is a race.
func (w *planWorld) next() (deletes bool, edits []planEdit) {
	switch w.dice.IntN(8) {
	case 0:
		ref := planPick(w.dice, slices.Sorted(maps.Keys(w.applied))...)
		return true, []planEdit{{ref, w.applied[ref]}}
	case 1:
		return false, []planEdit{w.dice.cluster()}
	}
	return false, []planEdit{planPick(w.dice, w.dice.karmada()...), planPick(w.dice, w.dice.kubeFed()...), w.dice.work()}
}

func (w *planWorld) step(deletes bool, edits []planEdit) *v1alpha1.PlanStatus {
	w.t.Helper()
	spec := v1alpha1.PlanSpec{Delete: deletes, ServerSide: !deletes, ForceConflicts: !deletes, FieldManager: testbed.FieldManager}
	var manifests []string
	for _, edit := range edits {
		manifests = append(manifests, edit.manifest)
	}
	plan, err := planOf(w.t, w.hub.API, spec, manifests...)
	if err != nil {
		w.t.Fatal(err)
	}

	for _, edit := range edits {
		api := w.hub.API
		if strings.HasPrefix(edit.ref, "manifestwork/") {
			api = api.In("a")
		}
		if deletes {
			api.Delete(edit.ref)
			delete(w.applied, edit.ref)
			testbed.Eventually(w.t, func() error { w.look(); return api.Lacks(edit.ref)() })
		} else if w.hub.Apply(edit.manifest); !strings.HasPrefix(edit.ref, "cluster/") {
			w.applied[edit.ref] = edit.manifest
		}
	}
	var now map[planCopy]testbed.Object
	testbed.Eventually(w.t, func() error {
		now = w.look()
		if err := w.compare(plan, now); err != nil {
			shown, _ := yaml.Marshal(plan)
			return fmt.Errorf("%w\nafter (deleting: %t)\n%s\nfor which the plan was\n%s", err, deletes, strings.Join(manifests, "\n"), shown)
		}
		return w.atRest()
	})
	w.copies = now
	return plan
}

// plansWithoutWriting fails whenever anything else writes too, and always if a plan does.
func (w *planWorld) plansWithoutWriting() error {
	var manifests []string
	for _, edit := range append(w.dice.everything(), w.dice.cluster()) {
		manifests = append(manifests, edit.manifest)
	}
	checks, before := []error{}, w.hub.Revision()
	for _, m := range w.members {
		m.ForgetWrites()
	}
	for _, spec := range []v1alpha1.PlanSpec{{ServerSide: true, ForceConflicts: true, FieldManager: testbed.FieldManager}, {Delete: true}} {
		if plan, err := planOf(w.t, w.hub.API, spec, manifests...); err != nil || len(plan.Members) == 0 {
			return fmt.Errorf("the plan changes no member: %w", err)
		}
	}
	if after := w.hub.Revision(); after != before {
		return fmt.Errorf("the hub's store went from revision %d to %d", before, after)
	}
	for _, m := range w.members {
		checks = append(checks, m.NoWrites()())
	}
	return errors.Join(checks...)
}

// look returns the copies on the members, and does their Deployment controllers' work.
func (w *planWorld) look() map[planCopy]testbed.Object {
	copies := map[planCopy]testbed.Object{}
	for cluster, m := range w.members {
		for _, o := range slices.Concat(m.List("configmaps", atoll.HubLabel), m.List("deployments", atoll.HubLabel)) {
			copies[planCopy{cluster, o.GetKind(), o.GetName()}] = o
			if o.GetKind() == "Deployment" && o.Field("status.observedGeneration") != o.Field("metadata.generation") {
				// It may have changed or gone since, and is then seen to next time.
				_, _ = m.TryPatch("deployment/"+o.GetName(), fmt.Sprintf(
					`{status: {observedGeneration: %d, replicas: %[2]s, updatedReplicas: %[2]s, readyReplicas: %[2]s, availableReplicas: %[2]s}}`,
					o.GetGeneration(), o.Field("spec.replicas")), "status")
			}
		}
	}
	return copies
}

// atRest checks that the hub has heard of the workloads' health, from which the next division starts.
func (w *planWorld) atRest() error {
	client, err := hubclient.New(w.hub.Config)
	if err != nil {
		return err
	}
	for _, source := range []v1alpha1.ObjectRef{{Group: "apps", Kind: "Deployment", Name: "cart"}, {Group: "types.kubefed.io", Kind: "FederatedDeployment", Name: "till"}} {
		source.Namespace = w.hub.Namespace
		// One that was deleted has no explanation.
		why, _ := client.Why(w.t.Context(), source, false)
		for _, c := range why.Clusters {
			if strings.Contains(c.Waiting, "yet") || strings.Contains(c.Waiting, atoll.UnderWay) {
				return fmt.Errorf("%s on %s: %s", source.Name, c.Clusters, c.Waiting)
			}
		}
	}
	return nil
}

// compare checks that the members differ from the last step in just what a plan says.
func (w *planWorld) compare(plan *v1alpha1.PlanStatus, now map[planCopy]testbed.Object) error {
	planned := map[planCopy]v1alpha1.ClusterChange{}
	for _, o := range plan.Members {
		for _, c := range o.Changes {
			// What waits is held by a frozen placement, and is sent only once that thaws.
			if c.Waiting == "" && o.Object.Kind != "Namespace" {
				for _, cluster := range c.Clusters {
					planned[planCopy{cluster, o.Object.Kind, o.Object.Name}] = c
				}
			}
		}
	}
	for _, at := range slices.Concat(slices.Collect(maps.Keys(planned)), slices.Collect(maps.Keys(w.copies)), slices.Collect(maps.Keys(now))) {
		if err := planCameTrue(planned[at], w.copies[at], now[at]); err != nil {
			return fmt.Errorf("%v: %w", at, err)
		}
	}
	return nil
}

func planCameTrue(c v1alpha1.ClusterChange, before, after testbed.Object) error {
	digest := func(o testbed.Object) string { return o.GetAnnotations()[atoll.DigestAnnotation] }
	var happened []v1alpha1.Action
	switch {
	case before.Unstructured == nil && after.Unstructured != nil:
		happened = []v1alpha1.Action{v1alpha1.ActionCreate, v1alpha1.ActionMoveIn}
	case before.Unstructured != nil && after.Unstructured == nil:
		happened = []v1alpha1.Action{v1alpha1.ActionRemove, v1alpha1.ActionMoveOut}
	case before.Unstructured != nil && digest(before) != digest(after):
		happened = []v1alpha1.Action{v1alpha1.ActionChange, v1alpha1.ActionRescale}
	default:
		happened = []v1alpha1.Action{""}
	}
	if !slices.Contains(happened, c.Action) {
		return fmt.Errorf("the plan says %q, and what happened is %q", c.Action, happened[0])
	}
	if c.Replicas != nil && after.Unstructured != nil && after.Field("spec.replicas") != fmt.Sprint(c.Replicas.To) {
		return fmt.Errorf("the plan says %d replicas, and it has %s", c.Replicas.To, after.Field("spec.replicas"))
	}
	for line := range strings.Lines(c.Diff) {
		side := map[byte]testbed.Object{'-': before, '+': after}[line[0]]
		if text := strings.TrimLeft(line[1:], " -"); side.Unstructured != nil && !strings.Contains(side.String(), text) {
			return fmt.Errorf("the diff has the line %q, and the copy is\n%s", line, side)
		}
	}
	return nil
}

// planDice makes up manifests.
type planDice struct{ *rand.Rand }

func planPick[T any](d planDice, among ...T) T { return among[d.IntN(len(among))] }

func (d planDice) colour() string { return planPick(d, "red", "green", "blue") }
func (d planDice) image() string  { return planPick(d, "app:1", "app:2") }
func (d planDice) tier() string   { return planPick(d, "gold", "silver") }
func (d planDice) some() []string {
	return planPick(d, []string{"a"}, []string{"b"}, []string{"c"}, []string{"a", "b"}, []string{"b", "c"}, []string{"a", "b", "c"})
}

// everything is new together, the policies first.
func (d planDice) everything() []planEdit {
	return slices.Concat(d.karmada(), d.kubeFed()[1:], []planEdit{d.work()})
}

func (d planDice) karmada() []planEdit {
	affinity := func() string {
		return planPick(d, "clusterNames: ["+strings.Join(d.some(), ", ")+"]", "labelSelector: {matchLabels: {tier: "+d.tier()+"}}", "exclude: ["+d.some()[0]+"]")
	}
	division := planPick(d, "", ", replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}")
	policy := func(kind, name, spec string) planEdit {
		return planEdit{kind + "/" + name, fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}`, kind, name, spec)}
	}
	cart := strings.Replace(deployment("cart", d.image(), 1+d.IntN(6)), "name: app,", "name: app, envFrom: [{configMapRef: {name: needed}}],", 1)
	return []planEdit{
		policy("OverridePolicy", "paint", fmt.Sprintf(`resourceSelectors: [%s, %s], overrideRules: [{targetCluster: {%s},
  overriders: {labelsOverrider: [{operator: add, value: {paint: %s}}]}}]`, deployments, configMaps, affinity(), d.colour())),
		policy("PropagationPolicy", "cart", fmt.Sprintf(`resourceSelectors: [%s], propagateDeps: true, placement: {clusterAffinity: {%s}%s}`, deployments, affinity(), division)),
		policy("PropagationPolicy", "flags", fmt.Sprintf(`resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: flags}], placement: {clusterAffinity: {%s}}`, affinity())),
		{"configmap/needed", configMap("needed", "colour: "+d.colour())},
		{"configmap/flags", configMap("flags", "colour: "+d.colour())},
		{"deployment/cart", cart},
	}
}

func (d planDice) kubeFed() []planEdit {
	placement := func() string {
		return planPick(d, fedOn(d.some()...), "{clusterSelector: {matchLabels: {tier: "+d.tier()+"}}}")
	}
	return []planEdit{
		{"rsp/till", fedPreference("till", fmt.Sprintf(`totalReplicas: %d, rebalance: true, clusters: {a: {weight: %d}, b: {weight: 1}}`, 2+d.IntN(6), 1+d.IntN(3)))},
		{"federateddeployment/till", fedObject("Deployment", "till", placement(), fedWorkload("till", d.image()))},
		{"federatedconfigmap/prices", fedObject("ConfigMap", "prices", placement(), "template: {data: {colour: "+d.colour()+"}}",
			"overrides: [{clusterName: "+d.some()[0]+", clusterOverrides: [{path: /data/colour, value: black}]}]")},
	}
}

func (d planDice) work() planEdit {
	var items []string
	for _, name := range d.some() {
		items = append(items, configMap("item-"+name, "colour: "+d.colour()))
	}
	return planEdit{"manifestwork/stock", strings.Replace(workOf("stock", workItems(items...)), "$NAMESPACE-stock", "stock", 1)}
}

func (d planDice) cluster() planEdit {
	name := planPick(d, "a", "b", "c")
	return planEdit{"cluster/" + name, fmt.Sprintf(`{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: %s, labels: {tier: %s}}}`, name, d.tier())}
}
