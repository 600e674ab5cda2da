package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/rollout"
)

func configMapText(name, value string) string {
	return fmt.Sprintf(`{"kind":"ConfigMap","metadata":{"name":%q},"data":{"value":%q}}`, name, value)
}

func cartText(image, config string) string {
	return fmt.Sprintf(`{"kind":"Deployment","metadata":{"name":"cart"},"spec":{"template":{"spec":{"containers":[
		{"name":"app","image":%q,"envFrom":[{"configMapRef":{"name":%q}}]}]}}}}`, image, config)
}

// withCanary has the image "first" and the ConfigMap "one" on a, which is the first stage, and on b.
func withCanary(t *testing.T, test func(*rig)) {
	withRig(t, func(r *rig) {
		policy, err := rollout.NewPolicy("shop", "careful", &v1alpha1.RolloutPolicySpec{
			ResourceSelectors: []v1alpha1.RolloutSelector{{Kind: cart.Kind}},
			Stages: []v1alpha1.RolloutStage{
				{Name: "canary", ClusterSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"name": "a"}}, Deadline: &metav1.Duration{Duration: time.Second}},
			},
		})
		if err != nil {
			r.t.Fatal(err)
		}
		r.stageBy(policy)
		r.ask(r.pinnedTo("a b", configMapText("one", "red")), r.pinnedTo("a b", cartText("first", "one")))
		r.expect("first", "a b")
		test(r)
	})
}

func (r *rig) stageBy(policies ...*rollout.Policy) {
	r.policies = rollout.NewPolicies(policies)
	r.engine.SetRolloutPolicies(r.policies)
	r.settle()
}

func (r *rig) steer(verb v1alpha1.RolloutVerb) {
	r.t.Helper()
	seen := r.outcomes[cart.Key()].Rollout
	if err := r.engine.Steer(r.t.Context(), cart.Key(), rollout.Request{Verb: verb, Revision: seen.Revision, Stage: seen.Stage}); err != nil {
		r.t.Fatal(err)
	}
	r.settle()
}

func (r *rig) expectPhase(phase v1alpha1.RolloutPhase) {
	r.t.Helper()
	if status := r.outcomes[cart.Key()].Rollout; status == nil || status.Phase != phase {
		r.t.Fatalf("the rollout is %+v, want %s", status, phase)
	}
}

func TestAnEditWhileNoEngineRunsIsStaged(t *testing.T) {
	for bad, edit := range map[string]string{"bad-image": cartText("bad-image", "one"), "bad-value": configMapText("one", "bad-value")} {
		t.Run(bad, func(t *testing.T) {
			withCanary(t, func(r *rig) {
				r.stop()
				r.ask(r.pinnedTo("a b", edit))
				for range 2 {
					r.restart()
					r.expect(bad, "a")
					r.expectPhase(v1alpha1.RolloutHalted)
				}
				r.steer(v1alpha1.RolloutUndo)
				r.expect(bad, "")
			})
		})
	}
}

func TestDeletingAPolicyLetsNoHaltedChangeLoose(t *testing.T) {
	withCanary(t, func(r *rig) {
		r.ask(r.pinnedTo("a b", configMapText("one", "blue")), r.pinnedTo("a b", cartText("bad", "one")))
		r.stageBy()
		r.restart()
		r.expectPhase(v1alpha1.RolloutHalted)
		r.steer(v1alpha1.RolloutResume)
		r.expectPhase(v1alpha1.RolloutAwaitingApproval)
		r.expect(`"bad"`, "a")
		r.expect("blue", "a")
		if canary := r.outcomes[cart.Key()].Rollout.Stages[0].Clusters[0]; canary.Phase != v1alpha1.RolloutFailed {
			r.t.Fatalf("the unhealthy canary says %+v", canary)
		}

		r.steer(v1alpha1.RolloutApprove)
		r.expect(`"bad"`, "a b")
		r.expect("blue", "a b")
		if status := r.outcomes[cart.Key()].Rollout; status != nil || len(r.contents) > 0 {
			r.t.Fatalf("%d revisions are still stored, and the rollout is %+v", len(r.contents), status)
		}
	})
}

func TestAPrunedDependencyOutlastsTheRevisionsThatNeedIt(t *testing.T) {
	withCanary(t, func(r *rig) {
		one := r.pinnedTo("", configMapText("one", "")).Source
		// The deletion overtakes the edit.
		r.ask(r.pinnedTo("a b", configMapText("two", "blue")), &Intent{Source: one, Deleted: true}, r.pinnedTo("a b", cartText("bad", "two")))
		r.restart()
		r.expectPhase(v1alpha1.RolloutHalted)
		r.expect(`"red"`, "a b")
		if !r.outcomes[one.Key()].AwaitsRollouts() {
			r.t.Fatalf("the deletion says %q", r.outcomes[one.Key()].Problem())
		}

		r.ask(r.pinnedTo("a b", cartText("second", "two")))
		r.expect("second", "a b")
		r.expect(`"red"`, "")

		r.ask(&Intent{Source: r.pinnedTo("", configMapText("two", "")).Source, Deleted: true})
		r.expect("blue", "")
	})
}

func TestEachClusterGetsKindsInOrderAtItsOwnPace(t *testing.T) {
	withRig(t, func(r *rig) {
		intent := r.pinnedTo("a b", configMapText("app", ""), configMapText("base", ""))
		intent.Handling = map[object.Key]Handling{intent.Manifests[0].Key(): {Tier: 2}, intent.Manifests[1].Key(): {Tier: 1}}
		r.slow = "a"
		r.ask(intent)
		if !slices.Equal(r.sent["a"], []string{"base"}) || !slices.Equal(r.sent["b"], []string{"base", "app"}) {
			r.t.Fatalf("while a is slow, the members are sent %v", r.sent)
		}
	})
}

func TestACopyWhoseUIDWasNeverStoredDoesNotShrinkFirst(t *testing.T) {
	withRig(t, func(r *rig) {
		divided := func(onA, onB int32) *Intent {
			intent := r.pinnedTo("a b", cartText("first", "one"))
			intent.Rules.Divided, intent.Workload.Is, intent.Workload.Replicas = true, true, onA+onB
			intent.Pin.Targets[0].Replicas, intent.Pin.Targets[1].Replicas = onA, onB
			return intent
		}
		r.slow = "b"
		r.ask(divided(7, 1))
		r.stop()
		if stored := string(r.records[cart.Key()]); strings.Contains(stored, `"uid":"uid"`) {
			r.t.Fatalf("a UID is on record: %s", stored)
		}
		r.ask(divided(2, 6))
		r.restart()
		r.expect(`"replicas":7`, "a")

		r.slow = ""
		r.restart()
		r.expect(`"replicas":2`, "a")
	})
}
