package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/testbed"
)

const limitsWatches = 12

func limitNamed(t *testing.T, err error, limit string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), limit) {
		t.Errorf("got %.500v, want a refusal with %q", err, limit)
	}
}

func limitRefuses(t *testing.T, hub *testbed.Hub, manifest, limit string) {
	t.Helper()
	_, err := hub.TryCreate(manifest)
	limitNamed(t, err, limit)
}

// limitItems returns n items with commas between them. The format takes each one's number.
func limitItems(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func pastSizeLimits(t *testing.T, f *testbed.Fleet) {
	text := func(bytes int) string { return "text: " + strings.Repeat("x", bytes) }
	f.Hub.Apply(gadgetDefinition, gadget("small", text(1)))
	limitRefuses(t, f.Hub, gadget("large", text(1_500_000)), "the limit is 1500000")
	limitRefuses(t, f.Hub, gadget("huge", text(3<<20)), "limit is 3145728")
	limitRefuses(t, f.Hub, workOf("large", workItems(configMap("large", text(512_000)))), "the limit is 512000 bytes")

	f.Hub.Create(configMap("full", text(1<<20-len("text"))))
	f.A.Await("configmap/full")
	f.Hub.Delete("configmap/full")
}

func pastNestingLimits(t *testing.T, f *testbed.Fleet) {
	const limit = "limit of 200 levels"
	deep := func(key string, levels int) string {
		return strings.Repeat(`{"`+key+`": `, levels) + "{}" + strings.Repeat("}", levels)
	}
	f.Hub.Create(gadget("nested", "a: "+deep("a", 150)))
	limitRefuses(t, f.Hub, gadget("deep", "a: "+deep("a", 1000)), limit)
	limitRefuses(t, f.Hub, workOf("deep", workItems(gadget("deep", "a: "+deep("a", 1000)))), limit)
	limitRefuses(t, f.Hub, configMap("deep", "", `managedFields: [{manager: m, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: `+deep("f:a", 1000)+`}]`), limit)
}

func pastSelectorLimits(t *testing.T, f *testbed.Fleet) {
	terms := "{matchLabels: {" + limitItems(1001, "k%d: v") + "}}"
	limitRefuses(t, f.Hub, propagation("terms", `{apiVersion: v1, kind: Secret, labelSelector: `+terms+`}`, "a"), "at most 1000")
	limitRefuses(t, f.Hub, propagation("names", configMaps, limitItems(10_001, "c%d")), "at most 10000")
	limitRefuses(t, f.Hub, `{apiVersion: atoll.dev/v1alpha1, kind: RolloutPolicy, metadata: {name: terms},
  spec: {resourceSelectors: [{}], stages: [{name: all, clusterSelector: `+terms+`}]}}`, "at most 1000")
	list := func(clusters int) error {
		return f.Hub.Client.CoreV1().RESTClient().Get().AbsPath("/fleet/api/v1/configmaps").
			Param("labelSelector", "atoll.dev/cluster in ("+limitItems(clusters, "cluster-%d")+")").Do(t.Context()).Error()
	}
	limitNamed(t, list(2001), "limit of 2000 terms")
	if err := list(1000); err != nil {
		t.Errorf("a selector for a thousand clusters: %.500v", err)
	}
}

func pastOverrideLimits(t *testing.T, f *testbed.Fleet) {
	limitRefuses(t, f.Hub, overriding("many", configMaps, ruleOn("", "plaintext: ["+limitItems(1001, "{operator: remove, path: /data/k%d}")+"]")), "at most 1000")

	// No override can copy. A patch to the hub itself can, and this one would double its object thirty times.
	limitRefuses(t, f.Hub, overriding("copy", configMaps, ruleOn("", "plaintext: [{operator: copy, path: /data/a}]")), `Unsupported value: "copy"`)
	doubling := "[" + limitItems(30, `{"op": "copy", "from": "/metadata", "path": "/metadata/k%d"}`) + "]"
	_, err := f.Hub.Client.CoreV1().ConfigMaps(f.Namespace).Patch(t.Context(), "alive", types.JSONPatchType, []byte(doubling), metav1.PatchOptions{})
	limitNamed(t, err, "the server rejected our request")

	aliases := func(n int) string {
		return fmt.Sprintf("doc: '{a: &a %s, b: [%s]}'", strings.Repeat("x", 200<<10), strings.Repeat("*a, ", n))
	}
	const editDocument = "fieldOverrider: [{fieldPath: /data/doc, yaml: [{operator: add, subPath: /c, value: 1}]}]"
	for name, c := range map[string]struct{ data, overriders, limit string }{
		"edits":  {"", "labelsOverrider: [{operator: remove, value: {" + limitItems(20_001, "k%d: v") + "}}]", "limit of 20000 edits"},
		"bomb":   {aliases(20_000), editDocument, "limit of 17 MiB"},
		"growth": {aliases(16), editDocument, "the limit is 3 MiB"},
	} {
		f.Hub.Create(overriding(name, `{apiVersion: v1, kind: ConfigMap, name: `+name+`}`, ruleOn("", c.overriders)), configMap(name, c.data))
		f.Hub.Await("rb/"+name+"-configmap", whyNot, testbed.Containing(c.limit))
		testbed.Now(t, f.A.Lacks("configmap/"+name))
		f.Hub.Delete("configmap/" + name)
	}
}

func pastCELLimits(t *testing.T, f *testbed.Fleet) {
	judged := func(expression string) string {
		return workOf("cel", workItems(configMap("judged", "")), workConfigs(workConfig("configmaps/judged",
			fmt.Sprintf("conditionRules: [{condition: Fine, type: CEL, celExpressions: [%q]}]", expression))))
	}
	limitRefuses(t, f.Hub, judged("true"+strings.Repeat(" ", 4096)), "4096")
	limitRefuses(t, f.Hub, judged("[1]"+strings.Repeat(".map(x, {x: x})", 16)+".size() > 0"), "limit of 16")

	f.Hub.Create(judged(strings.Repeat("[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(i, ", 12) + "true" + strings.Repeat(")", 12)))
	works := forWorks(f)
	works.reported("cel", manifestCondition(0, "Fine", "message"), testbed.Containing("limit of 1000000"))
	works.works.Delete(works.work("cel"))
}

func pastLuaLimits(t *testing.T, f *testbed.Fleet) {
	const accounts = `{apiVersion: v1, kind: ServiceAccount}`
	script := func(source string) string {
		return strings.Replace(gadgetScripts("dependencyInterpretation", source), gadgets, accounts, 1)
	}
	limitRefuses(t, f.Hub, script(strings.Repeat(" ", 129<<10)), "128 KiB")
	f.Hub.Create(script(`function GetDependencies(obj) local s = obj.metadata.name == "greedy" and "x" while true do s = s and s .. s end end`),
		propagation("accounts", accounts, "a", "propagateDeps: true"))
	for name, limit := range map[string]string{"greedy": "the limit is 64 MiB", "slow": "the limit is 1s"} {
		f.Hub.Create(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: ` + name + `}}`)
		f.Hub.Await("rb/"+name+"-serviceaccount", whyNot, testbed.Containing(limit))
		f.Hub.Delete("serviceaccount/" + name)
	}
}

func pastWatchLimits(t *testing.T, f *testbed.Fleet) {
	own := "/namespaces/" + f.Namespace
	paths := []string{
		"/apis/work.karmada.io/v1alpha2" + own + "/resourcebindings", "/fleet/api/v1" + own + "/configmaps", "/api/v1" + own + "/secrets",
		"/apis/cluster.karmada.io/v1alpha1/clusters/a/proxy/api/v1" + own + "/secrets",
	}
	ctx, closeAll := context.WithCancel(t.Context())
	defer closeAll()
	watch := func(ctx context.Context, user string, n int) error {
		_, err := f.Hub.As(user, "system:masters").Client.CoreV1().RESTClient().Get().AbsPath(paths[n%len(paths)]).Param("watch", "true").Stream(ctx)
		return err
	}
	// The first is a tenant who makes a new ServiceAccount for each watch.
	for _, caller := range []string{"system:serviceaccount:shop:robot-#", "ann", "bob", "cy"} {
		for n := range limitsWatches + len(paths) {
			if err := watch(ctx, strings.Replace(caller, "#", fmt.Sprint(n), 1), n); n >= limitsWatches {
				limitNamed(t, err, fmt.Sprintf("limit of %d open watches", limitsWatches))
			} else if err != nil {
				t.Fatalf("watch %d of %s: %v", n, caller, err)
			}
		}
	}
	if err := watch(ctx, "dee", 0); err != nil {
		t.Errorf("four callers have locked out a fifth: %v", err)
	}
	limitNamed(t, watch(ctx, "dee", 0), "the limit for each caller is 1")

	closeAll()
	testbed.Eventually(t, func() error { return watch(t.Context(), "ann", 0) })
}
