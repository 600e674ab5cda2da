package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

// A rollout in mid-stage, a Secret that is held back, and a set share one hub and its one restart.
func TestRolloutsAndSetsSurviveARestart(t *testing.T) {
	t.Parallel()
	hub, a, b, c := testbed.NewHub(t, "--removal-threshold", "2"), testbed.NewMember(t), testbed.NewMember(t), testbed.NewMember(t)
	for name, m := range map[string]*testbed.Member{"a": a, "b": b, "c": c} {
		hub.Join(name, m, "--label", "name="+name)
	}
	const cart, flags, rollout, banner = "deployment/cart", "configmap/flags", "cart-deployment", "configmap/banner"
	// No part of these repeats, so compression alone would not hide them.
	const heldSecret, setSecret = "q7Zx2Lm9Vb4Rk8Tw", "h3Jd6Ns1Yc5Pf0Gu"
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	secret := func(name, value string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `}, data: {key: ` + encoded(value) + `}}`
	}

	hub.Apply(setBinding("global"), setPlacement("p", "numberOfClusters: 1", setPredicate("b")),
		setOf("shop", "{name: p, rolloutStrategy: {type: Progressive}}", workItems(configMap("banner", ""), secret("key", setSecret))))
	hub.Apply(propagation("cart", deployments, "a, b, c", "propagateDeps: true"), propagation("token", "{apiVersion: v1, kind: Secret}", "c"),
		rolloutPolicy(deployments+", {kind: Secret}", `{name: all, concurrency: 1}`),
		configMap("flags", "colour: red"), flaggedDeployment("cart", "cart:1"), secret("token", heldSecret))
	testbed.Eventually(t, c.Has(cart), c.Has(flags), c.Has("secret/token"), hub.Has("mwrs/shop", setApplied, "True"))
	rolloutAt(hub.API, "flags-configmap", "Complete", "")
	hub.Atoll("rollout", "pause", "secret/token")

	hub.Apply(setPlacement("p", "numberOfClusters: 1"), secret("token", "next"), configMap("flags", "colour: blue"), flaggedDeployment("cart", "cart:2"))
	hub.Await("placement/p", testbed.Condition("PlacementSatisfied", "observedGeneration"), 2)
	a.Await(cart, image, "cart:2")
	reportReady(a, "cart", 1)
	b.Await(cart, image, "cart:2")
	hub.Kill()

	for path, content := range filesUnder(t, hub.DataDir) {
		for _, value := range []string{heldSecret, setSecret} {
			if text := string(content); strings.Contains(text, value) || strings.Contains(text, encoded(value)) {
				t.Errorf("%s holds the Secret %s in the clear", path, value)
			}
		}
	}
	c.Patch(flags, `{data: {colour: drifted}}`)
	c.Delete("secret/token")
	a.ForgetWrites()
	b.ForgetWrites()
	hub.Restart()

	t.Log("turns are not stored, so the new engine tells from the members who has had one")
	testbed.Eventually(t, c.Has(flags, "data.colour", "red"), c.Has("secret/token", "data.key", encoded(heldSecret)))
	hub.Await("rollouts.atoll.dev/"+rollout, "status.stages[0].clusters[*].phase", "Complete Progressing Pending")
	hub.In("b").Await("manifestwork/shop."+hub.Namespace+".set", workApplied, "True")
	testbed.Now(t, a.NoWrites(), b.NoWrites(), neverSent("cart:2", c), neverSent("blue", c),
		hub.Has("placementdecision/p-decision-1", "status.decisions[*].clusterName", "b"), a.Lacks(banner))
	reportReady(b, "cart", 1)
	c.Await(cart, image, "cart:2")
	reportReady(c, "cart", 1)
	rolloutAt(hub.API, rollout, "Complete", "")

	t.Log("a set that moves meets the removal guard")
	hub.Apply(setPlacement("p", setPredicate("a")))
	hub.Await("mwrs/shop", testbed.Condition("ManifestworkApplied", "message"), testbed.Containing("the choice of Placement "+hub.Namespace+"/p changed"))
	testbed.Now(t, a.Has(banner), b.Has(banner))
	hub.Atoll("approve", "--all")
	b.AwaitGone(banner)
	hub.Delete("mwrs/shop")
	testbed.Eventually(t, a.Lacks(banner), a.Lacks("secret/key"))
}
