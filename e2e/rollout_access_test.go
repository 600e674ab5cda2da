package e2e

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/testbed"
)

func TestRolloutApprovalIsARightOfItsOwn(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	steerAs := func(user string, verb v1alpha1.RolloutVerb, revision string) error {
		client, err := hubclient.New(f.Hub.As(user).Config)
		if err != nil {
			t.Fatal(err)
		}
		seen := &v1alpha1.Rollout{Status: v1alpha1.RolloutStatus{Revision: revision, Stage: "prod"}}
		seen.Namespace, seen.Name = f.Namespace, "flags-configmap"
		return client.SteerRollout(t.Context(), verb, seen)
	}
	for user, resources := range map[string]string{"driver": "rollouts, rollouts/pause, rollouts/resume, rollouts/undo", "approver": "rollouts/approval"} {
		f.Hub.Apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s}, rules: [{apiGroups: [atoll.dev], resources: [%s], verbs: ["*"]}]}`, user, resources),
			fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %s}, roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, user))
	}
	f.Hub.Apply(propagation("all", configMaps, "b"), canaryThenApproval(configMaps), configMap("flags", "colour: red"))
	f.B.Await("configmap/flags")
	f.Hub.Apply(configMap("flags", "colour: blue"))
	revision := rolloutAt(f.Hub.API, "flags-configmap", "AwaitingApproval", "prod").Field("status.revision")

	for _, c := range []struct {
		user     string
		verb     v1alpha1.RolloutVerb
		revision string
		ends     func(error) bool
	}{
		{"driver", v1alpha1.RolloutApprove, revision, apierrors.IsForbidden},
		{"driver", v1alpha1.RolloutResume, revision, func(err error) bool { return err == nil }},
		{"approver", v1alpha1.RolloutUndo, revision, apierrors.IsForbidden},
		{"approver", v1alpha1.RolloutApprove, "", apierrors.IsBadRequest},
		{"approver", v1alpha1.RolloutApprove, "another", apierrors.IsConflict},
	} {
		if err := steerAs(c.user, c.verb, c.revision); !c.ends(err) {
			t.Errorf("%s of revision %q by the %s ends with %v", c.verb, c.revision, c.user, err)
		}
	}
	testbed.Now(t, f.Hub.Has("rollouts.atoll.dev/flags-configmap", "status.phase", "AwaitingApproval"), neverSent("blue", f.B))
	if err := steerAs("approver", v1alpha1.RolloutApprove, revision); err != nil {
		t.Fatal(err)
	}
	f.B.Await("configmap/flags", "data.colour", "blue")
}

func TestRolloutPolicyIsChecked(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	for field, policy := range map[string]string{
		"spec.resourceSelectors":               rolloutPolicy("", "{name: all}"),
		"spec.resourceSelectors[0].apiVersion": rolloutPolicy("{apiVersion: apps}", "{name: all}"),
		"spec.resourceSelectors[0].namespace":  rolloutPolicy("{namespace: other}", "{name: all}"),
		"spec.stages":                          rolloutPolicy("{}"),
		"spec.stages[0].clusterSelector":       rolloutPolicy("{}", "{name: all}", "{name: none}"),
		"spec.stages[1].name":                  rolloutPolicy("{}", rolloutStage("one", "a"), "{name: one}"),
		"spec.stages[0].concurrency":           rolloutPolicy("{}", "{name: all, concurrency: 0}"),
		"spec.stages[0].maxFailures":           rolloutPolicy("{}", "{name: all, maxFailures: 101%}"),
		"spec.stages[0].deadline":              rolloutPolicy("{}", "{name: all, deadline: 0s}"),
		"spec.stages[0].healthGate":            rolloutPolicy("{}", "{name: all, healthGate: Ready}"),
	} {
		if _, err := f.Hub.TryApply(policy); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), field+":") {
			t.Errorf("a bad %s ends with %v", field, err)
		}
	}
}
