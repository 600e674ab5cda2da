package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/testbed"
)

// planOf asks the hub itself for a plan.
func planOf(t *testing.T, hub *testbed.API, spec v1alpha1.PlanSpec, manifests ...string) (*v1alpha1.PlanStatus, error) {
	t.Helper()
	client, err := hubclient.New(hub.Config)
	if err != nil {
		t.Fatal(err)
	}
	spec.Namespace = hub.Namespace
	for _, manifest := range manifests {
		data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(manifest, "$NAMESPACE", hub.Namespace)))
		if err != nil {
			t.Fatal(err)
		}
		spec.Objects = append(spec.Objects, runtime.RawExtension{Raw: data})
	}
	return client.Plan(t.Context(), spec)
}

// planFile holds manifests as documents of one file.
func planFile(t *testing.T, hub *testbed.Hub, manifests ...string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "change.yaml")
	if err := os.WriteFile(file, []byte(strings.ReplaceAll("---\n"+strings.Join(manifests, "\n---\n"), "$NAMESPACE", hub.Namespace)), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// planSays runs atoll plan, and checks its exit code and what it prints. A text that starts with ! must be absent.
func planSays(t *testing.T, hub *testbed.Hub, args []string, code int, texts ...string) {
	t.Helper()
	out, err := hub.TryAtoll(append([]string{"plan"}, args...)...)
	got := 0
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		got, out = exit.ExitCode(), out+err.Error()
	}
	if got != code {
		t.Fatalf("atoll plan ended with %d, and not %d:\n%s", got, code, out)
	}
	if err := insightSays(out, texts...); err != nil {
		t.Fatal(err)
	}
}

// insightSays checks for texts, whatever the spaces between their words. One that starts with ! must be absent.
func insightSays(out string, texts ...string) error {
	words := strings.Join(strings.Fields(out), " ")
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(words, text) == absent {
			return fmt.Errorf("%q is to be absent (%t) in:\n%s", text, absent, out)
		}
	}
	return nil
}

func planSecret(password string) string {
	return `{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {user: shop, password: ` + password + `}}`
}

const planSecrets = `{apiVersion: v1, kind: Secret}`

func TestPlanShowsChangesAndWritesNothing(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	file := func(manifests ...string) []string { return []string{"-f", planFile(t, f.Hub, manifests...)} }
	placed := []string{propagation("p", configMaps+", "+planSecrets, "a, b"), configMap("flags", "colour: blue"), planSecret("swordfish")}
	planSays(t, f.Hub, file(placed...), 1, "create on a, b", "+ colour: blue", "password: '***'", "Copies on 2 clusters: 4 to create.")
	testbed.Now(t, f.Hub.Lacks("pp/p"), f.Hub.Lacks("configmap/flags"), f.A.Lacks("configmap/flags"))

	f.Hub.Apply(placed...)
	for _, m := range []*testbed.Member{f.A, f.B} {
		m.Await("configmap/flags")
		m.Await("secret/db")
		m.ForgetWrites()
	}
	untouched := []testbed.Check{unchanged(f.Hub.API, "pp/p"), unchanged(f.Hub.API, "configmap/flags"), unchanged(f.Hub.API, "secret/db"), f.A.NoWrites(), f.B.NoWrites()}
	planSays(t, f.Hub, file(placed...), 0, "No changes.")
	planSays(t, f.Hub, file(configMap("flags", "colour: red"), planSecret("hunter2")), 1,
		"change on a, b", "- colour: blue + colour: red", "- password: '*** (before)' + password: '*** (after)' user: '***'",
		"!hunter2", "!"+base64.StdEncoding.EncodeToString([]byte("hunter2")), "!"+base64.StdEncoding.EncodeToString([]byte("swordfish")))
	planSays(t, f.Hub, file(propagation("p", configMaps+", "+planSecrets, "b, c, z")), 1, "move to c", "move from a", "z: has not joined")
	planSays(t, f.Hub, append(file(configMap("flags", "")), "--delete"), 1, "remove from a, b")
	planSays(t, f.Hub, append(file(`{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE}}`), "--delete"), 1, "Secret "+f.Namespace+"/db - remove from a, b")
	planSays(t, f.Hub, file(deployment("cart", "cart:1", 1)), 1, "no policy matches", "No copy on a member would change.")

	planSays(t, f.Hub, file(strings.Replace(planSecret("hunter2"), "stringData", "typo: 1, stringData", 1), configMap("Bad", "")), 2, "typo", "and 1 more", "!hunter2")
	planSays(t, f.Hub, file(strings.Replace(planSecret("hunter2"), "kind: Secret,", "", 1)), 2, "cannot read the input", "!hunter2")
	f.Hub.Apply(deployment("cart", "cart:1", 1))
	planSays(t, f.Hub, file(strings.Replace(deployment("cart", "cart:1", 1), "{name: app,", "{name: {a: b}}, {name: {a: b},", 1)), 2, "the hub would refuse")
	planSays(t, f.Hub, file(gadget("g", "")), 2, "no such kind")
	planSays(t, f.Hub, file(configMap("flags", "colour: red")+"\r---\r"+planSecret("hunter2")), 1, "lines that end in CR alone")
	planSays(t, f.Hub, file(slices.Repeat([]string{configMap("flags", "")}, v1alpha1.MaxPlanObjects+1)...), 2, "at most 5000 objects")
	testbed.Now(t, untouched...)
}

func TestPlanCountsOnTheNamespaceAndDefinitionInItsInput(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	input := func(spec string) []string {
		definition := strings.Replace(gadgetDefinition, "x-kubernetes-preserve-unknown-fields: true",
			"properties: {spec: {type: object, properties: {size: {type: integer, default: 3}}}}", 1)
		return []string{"-n", f.Namespace + "-new", "-f", planFile(t, f.Hub,
			`{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-new}}`,
			clusterPropagation("kind", theGadgetDefinition, "a"), definition, propagation("p", gadgets, "a, b"), gadget("g", spec))}
	}
	planSays(t, f.Hub, input(""), 1, "Namespace "+f.Namespace+"-new + create on a, b, c", "b: does not serve Gadget", "+ create on a @@", "+ size: 3")
	planSays(t, f.Hub, input("size: large"), 2, "spec.size")
	testbed.Now(t, f.Hub.Lacks("namespace/"+f.Namespace+"-new"), f.Hub.Lacks(gadgetDefinitionIn(f)))
}

func TestPlanForeseesTheGuardAndTheStages(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.Hub.Apply(propagation("p", configMaps, "a, b"))
	for i := range 50 {
		f.Hub.Apply(configMap(fmt.Sprint("c", i), "colour: blue"))
	}
	f.B.Await("configmap/c49")
	planSays(t, f.Hub, []string{"-f", planFile(t, f.Hub, propagation("p", configMaps, "a"))}, 1,
		"remove from b; the removal is held, because the placement of PropagationPolicy", "would hold 50 of the removals")

	stages := `{apiVersion: atoll.dev/v1alpha1, kind: RolloutPolicy, metadata: {name: careful}, spec: {resourceSelectors: [{kind: ConfigMap}],
  stages: [{name: canary, clusterSelector: {matchLabels: {name: a}}}, {name: wide, requireApproval: true}]}}`
	planSays(t, f.Hub, []string{"-f", planFile(t, f.Hub, stages, configMap("c0", "colour: red"))}, 1,
		"change on a; in rollout stage 1 of 2, canary", "change on b; in rollout stage 2 of 2, wide, which needs approval")

	t.Log("in mid-rollout, a plan shows nothing of the change that is under way")
	f.Hub.Apply(stages)
	f.Hub.Await("rollouts.atoll.dev/c0-configmap")
	f.Hub.Apply(configMap("c0", "colour: red"))
	f.Hub.Await("rollouts.atoll.dev/c0-configmap", "status.phase", "AwaitingApproval")
	file := func(manifest string) []string { return []string{"-f", planFile(t, f.Hub, manifest)} }
	planSays(t, f.Hub, file(propagation("p", configMaps, "a, b, c")), 1, "/c0 + create on c; at the last good revision", "!change on")
	planSays(t, f.Hub, append(file(stages), "--delete"), 1, "No copy on a member would change.")
	planSays(t, f.Hub, file(configMap("c0", "colour: green")), 1, "- colour: red + colour: green", "- colour: blue + colour: green")
	planSays(t, f.Hub, file(configMap("c0", "colour: blue")), 1, "change on a @@", "!on b")
}

func TestPlanIsNoOracleForWhatTheCallerMayNotRead(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.Hub.Apply(propagation("p", planSecrets, "a"), planSecret("swordfish"),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{apiGroups: [policy.karmada.io], resources: ["*"], verbs: ["*"]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: r}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{kind: User, name: ann}]}`)
	f.A.Await("secret/db")
	ann := f.Hub.As("ann")
	for _, guess := range []string{"swordfish", "hunter2"} {
		testbed.Eventually(t, func() error {
			plan, err := planOf(t, ann, v1alpha1.PlanSpec{}, fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: guess},
  spec: {resourceSelectors: [%s], overrideRules: [{overriders: {plaintext: [{path: /data/password, operator: replace, value: %s}]}}]}}`,
				planSecrets, base64.StdEncoding.EncodeToString([]byte(guess))))
			if err == nil && (plan.Hidden != 1 || len(plan.Members) > 0) {
				err = fmt.Errorf("the guess %s gives %+v", guess, plan)
			}
			return err
		})
	}
	if _, err := planOf(t, ann, v1alpha1.PlanSpec{}, planSecret("swordfish")); err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("planning a Secret that the caller may not read gives %v", err)
	}
}
