package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/testbed"
)

// tenancy is a user with the ready-made role in the test's namespace, next to another team's.
// The tests of grants show that each is enough; these show that the role does not have them.
type tenancy struct {
	*testbed.Fleet
	t      *testing.T
	tenant *testbed.API
	other  string
}

func newTenancy(t *testing.T) tenancy {
	f := testbed.Shared(t)
	c := tenancy{f, t, keysUser(t, f.Hub, f.Namespace, "--role", "tenant", "-n", f.Namespace), f.Namespace + "-other"}
	testbed.Eventually(t, keysMay(t, c.tenant, true, "create", "propagationpolicies.policy.karmada.io"),
		keysMay(t, c.tenant, true, "get", "clusters.cluster.karmada.io/proxy"), keysMay(t, c.tenant, true, "create", "configmaps"))
	return c
}

func (c tenancy) refused(want string, manifests ...string) {
	c.t.Helper()
	for _, manifest := range manifests {
		_, err := c.tenant.TryApply(manifest)
		hubRefused(c.t, err, want)
	}
}

func TestTenantWritesOnlyItsOwnNamespace(t *testing.T) {
	t.Parallel()
	c := newTenancy(t)
	c.Hub.In(c.other).CreateNamespace()
	c.Hub.In(c.other).Apply(configMap("theirs", ""))
	c.refused("forbidden", configMap("flags", "", "namespace: "+c.other), clusterPropagation("p", configMaps, "a"),
		fedObject("ClusterRole", "$NAMESPACE", fedOn("a"), "template: {rules: []}"),
		workOf("w", workItems(configMap("flags", "", "namespace: "+c.other))),
		`{apiVersion: work.open-cluster-management.io/v1alpha1, kind: ManifestWorkReplicaSet, metadata: {name: s}}`)

	// Each of these is either refused, or taken to mean the tenant's own namespace.
	for _, manifest := range []string{
		propagation("theirs", `{apiVersion: v1, kind: ConfigMap, namespace: `+c.other+`}`, "a"),
		fedObject("ConfigMap", "moved", fedOn("a"), `template: {metadata: {namespace: `+c.other+`}}`),
		fedObject("Namespace", c.other, fedOn("a")),
	} {
		_, _ = c.tenant.TryApply(manifest)
	}
	c.tenant.Apply(fedNamespace(fedEverywhere), fedObject("ConfigMap", "federated", fedOn("a")), propagation("own", configMaps, "a"), configMap("flags", ""))
	testbed.Eventually(t, c.A.Has("configmap/flags"), c.A.Has("configmap/federated"), c.A.Has("namespace/"+c.other))
	there := c.A.In(c.other)
	testbed.Consistently(t, there.Lacks("configmap/theirs"), there.Lacks("configmap/moved"))
}

func TestTenantCannotOverrideAnIdentity(t *testing.T) {
	t.Parallel()
	c := newTenancy(t)
	federatedAt := func(path string) string {
		return fedObject("ConfigMap", "flags", fedOn("a"), `overrides: [{clusterName: a, clusterOverrides: [{path: `+path+`, value: `+c.other+`}]}]`)
	}
	for _, path := range []string{"/metadata/name", "/metadata/namespace", "/kind", "/apiVersion"} {
		c.refused("is invalid", overriding("o", configMaps, ruleOn("a", plaintextAdd(path, c.other))), federatedAt(path))
	}
	c.refused("is invalid", federatedAt("/metadata"))

	t.Log("a change that shows only when the override is applied stops the copy")
	c.tenant.Apply(overriding("o", configMaps, ruleOn("a", plaintextAdd("/metadata", "{name: $NAMESPACE, namespace: default}"))),
		propagation("p", configMaps, "a, b"), configMap("flags", ""))
	testbed.Eventually(t, c.B.Has("configmap/flags"), c.tenant.Has("rb/flags-configmap", "status", testbed.Containing("no override may change")))
	testbed.Now(t, c.A.Lacks("configmap/flags"), c.A.In("default").Lacks("configmap/"+c.Namespace))
}

func TestTenantHasNoGrantAndCannotGiveItselfOne(t *testing.T) {
	t.Parallel()
	c := newTenancy(t)
	label := ruleOn("a", plaintextAdd("/metadata/labels/site", "edge"))
	c.refused(`"override-rbac"`, overriding("o", `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}`, label), overriding("o", "", label))
	c.refused(`"label-namespaces"`, fedNamespace(fedEverywhere, `template: {metadata: {labels: {enforce: privileged}}}`))
	c.refused("forbidden", `{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE, labels: {enforce: privileged}}}`)
	const overwrite = "annotations: {work.karmada.io/conflict-resolution: overwrite}"
	c.refused(`"adopt"`, propagation("p", configMaps, "a", "conflictResolution: Overwrite"), configMap("flags", "", overwrite),
		fedObject("ConfigMap", "flags, "+overwrite, fedOn("a")))
	c.refused("not currently held", workRole("more", `{apiGroups: [atoll.dev], resources: [members], verbs: [adopt]}`),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: more},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: atoll-admin}, subjects: [{kind: User, name: $NAMESPACE}]}`)

	t.Log("nor does an override, or a federated template, bring adoption in by the back door")
	c.A.CreateNamespace()
	c.A.Apply(configMap("first", "owner: member"), configMap("second", "owner: member"))
	first, second := unchanged(c.A.API, "configmap/first"), unchanged(c.A.API, "configmap/second")
	_, _ = c.tenant.TryApply(overriding("o", configMaps, ruleOn("a", `annotationsOverrider: [{operator: add, value: {work.karmada.io/conflict-resolution: overwrite}}]`)))
	_, _ = c.tenant.TryApply(fedNamespace(fedEverywhere), fedObject("ConfigMap", "second", fedOn("a"), "template: {metadata: {"+overwrite+"}}"))
	c.tenant.Apply(propagation("p", configMaps, "a"), configMap("first", "owner: tenant"))
	c.tenant.Await("rb/first-configmap", fullyApplied, "False")
	testbed.Consistently(t, first, second)
}

func TestTenantReachesNoReservedNamespaceAndWritesNoBinding(t *testing.T) {
	t.Parallel()
	c := newTenancy(t)
	for _, reserved := range []string{"a", "karmada-es-a", "karmada-cluster", "karmada-system"} {
		c.refused("forbidden", configMap("flags", "", "namespace: "+reserved))
		testbed.Now(t, keysMay(t, c.tenant.In(reserved), false, "list", "secrets"), keysMay(t, c.tenant.In(reserved), false, "list", "works.work.karmada.io"))
	}
	c.tenant.Apply(propagation("p", configMaps, "a"), configMap("flags", ""))
	c.tenant.Await("rb/flags-configmap", placedOn, "a")
	for _, writer := range []*testbed.API{c.tenant, c.Hub.API} {
		_, err := writer.TryPatch("rb/flags-configmap", `{spec: {clusters: [{name: b}]}}`)
		if err == nil || writer.TryDelete("rb/flags-configmap", metav1.DeleteOptions{}) == nil {
			t.Error("a binding was written")
		}
	}

	t.Log("a tenant of a cluster's namespace can neither propagate from it nor write a work there")
	lodger := keysUser(t, c.Hub, c.other, "--role", "tenant", "-n", "b").In("b")
	testbed.Eventually(t, keysMay(t, lodger, true, "create", "configmaps"), keysMay(t, lodger, false, "create", "manifestworks.work.open-cluster-management.io"))
	lodger.Apply(configMap(c.other, ""))
	_, _ = lodger.TryApply(propagation(c.other, `{apiVersion: v1, kind: ConfigMap, name: `+c.other+`}`, "a"))
	testbed.Consistently(t, c.A.In("b").Lacks("configmap/"+c.other), c.A.Lacks("namespace/b"))
}

func TestTenantReachesAMemberOnlyAsItself(t *testing.T) {
	t.Parallel()
	c := newTenancy(t)
	out, err := testbed.TryAtoll("kubeconfig", "a", "--kubeconfig", c.tenant.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	a := testbed.Connect(t, keysFile(t, out))
	lists := func(api *testbed.API, refusal string) testbed.Check {
		return proxySays(refusal, func() error {
			_, err := api.Client.CoreV1().ConfigMaps(api.Namespace).List(t.Context(), metav1.ListOptions{})
			return err
		})
	}
	testbed.Now(t, keysKnownAs(t, a.Config, c.Namespace), lists(a, `User "`+c.Namespace+`" cannot list`),
		lists(a.In("kube-system"), "the hub's RBAC must allow this too"), lists(a.As("admin", "system:masters"), "cannot impersonate"))

	t.Log("a ServiceAccount of its own does not pass for the member's of that name")
	robot := "system:serviceaccount:" + c.Namespace + ":robot"
	rights := []string{workRole("read", `{apiGroups: [""], resources: [configmaps], verbs: [list]}`),
		workRoleBinding("read", "{kind: ServiceAccount, namespace: $NAMESPACE, name: robot}, {kind: User, name: $NAMESPACE}")}
	c.A.CreateNamespace()
	c.A.Apply(rights...)
	c.tenant.Apply(rights...)
	proxyGrant(c.Hub.API, "ClusterRole", "door", robot, proxyRule("get", "a"))
	testbed.Eventually(t, lists(a, ""), lists(a.As(robot), `User "atoll:`+robot+`" cannot list`))
}
