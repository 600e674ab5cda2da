package e2e

import (
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

func TestSetAuthorStaysInItsNamespace(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	const user = "{kind: User, name: $NAMESPACE}"
	tenant := f.Hub.As(f.Namespace)
	allowed := func(manifest string) {
		testbed.Eventually(t, func() error {
			_, err := tenant.TryApply(manifest)
			return err
		})
	}
	set := func(manifest string, more ...string) string {
		return setOf("shop", "{name: p}", []string{manifest}, more...)
	}
	elsewhere := `{apiVersion: v1, kind: ConfigMap, metadata: {name: $NAMESPACE, namespace: default}}`

	f.Hub.Apply(workRole("owner", `{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`), workRoleBinding("owner", user))
	allowed(setPlacement("p", setPredicate("a")))
	workRefused(t, tenant, setBinding("global"), "managedclustersets/bind")
	workRefused(t, tenant, set(elsewhere), "write-anywhere")
	workRefused(t, tenant, set(workItems(workRole("greedy", ""))[0]), "write-anywhere")
	workRefused(t, tenant, set(elsewhere, strings.Replace(workExecutor, "$NAMESPACE", "kube-system", 1)), "execute-as")

	f.Hub.Apply(strings.ReplaceAll(workRole("$NAMESPACE",
		`{apiGroups: [cluster.open-cluster-management.io], resources: [managedclustersets/bind], verbs: [create], resourceNames: [global]}`), "kind: Role", "kind: ClusterRole"),
		strings.ReplaceAll(workRoleBinding("$NAMESPACE", user), "kind: Role", "kind: ClusterRole"))
	allowed(setBinding("global"))
	workRefused(t, tenant, setBinding("default"), "managedclustersets/bind")

	allowed(set(`{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-other, namespace: $NAMESPACE}}`))
	f.Hub.Await("mwrs/shop", testbed.Condition("ManifestworkApplied", "message"), testbed.Containing("is cluster-wide"))
	allowed(set(elsewhere, workExecutor))
	f.Hub.Await("mwrs/shop", testbed.Condition("ManifestworkApplied", "message"), testbed.Containing("may not create"))
	testbed.Now(t, f.A.Lacks("namespace/"+f.Namespace+"-other"), f.A.In("default").Lacks("configmap/"+f.Namespace))
}

func TestSetFieldsThatAreNotHonouredAreRefused(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	for field, manifest := range map[string]string{
		"celSelector":                          setPlacement("p", `predicates: [{requiredClusterSelector: {celSelector: {celExpressions: ["true"]}}}]`),
		"claimSelector":                        setPlacement("p", `predicates: [{requiredClusterSelector: {claimSelector: {matchExpressions: [{key: x, operator: Exists}]}}}]`),
		"addOn":                                setPlacement("p", `prioritizerPolicy: {configurations: [{scoreCoordinate: {type: AddOn, addOn: {resourceName: r, scoreName: s}}}]}`),
		"spreadPolicy":                         setPlacement("p", `spreadPolicy: {spreadConstraints: [{topologyKey: zone, topologyKeyType: Label}]}`),
		"sortBy":                               setPlacement("p", `sortBy: Score`),
		"keeps this set":                       setOfClusters("global", "a"),
		"ttlSecondsAfterFinished":              setOf("s", "{name: p}", setFlags("blue"), "deleteOption: {ttlSecondsAfterFinished: 1}"),
		"progressDeadline":                     setOf("s", "{name: p, rolloutStrategy: {all: {progressDeadline: soon}}}", setFlags("blue")),
		"remembers Complete":                   setOf("s", "{name: p}", setFlags("blue"), workConfigs(workConfig("configmaps/*", `conditionRules: [{condition: Complete, type: CEL, celExpressions: ["true"]}]`))),
		"manifestWorkTemplate.manifestConfigs": setOf("s", "{name: p}", setFlags("blue"), workConfigs(workConfig("configmaps/*", `conditionRules: [{condition: Ready, type: CEL, celExpressions: ["("]}]`))),
	} {
		workRefused(t, f.Hub.API, manifest, field)
	}
	scores := `prioritizerPolicy: {configurations: [{scoreCoordinate: {builtIn: Steady}, weight: 0}, {scoreCoordinate: {builtIn: Balance}}]}`
	if weights := f.Hub.Apply(setPlacement("p", scores)).Field("spec.prioritizerPolicy.configurations[*].weight"); weights != "0 1" {
		t.Errorf("the weights are %q, want 0 as written and 1 by default", weights)
	}
}

func TestWorkRefusedExecutorBlocksNobody(t *testing.T) {
	t.Parallel()
	f := sharedForWorks(t)
	f.Hub.Apply(workOf("refused", setFlags("red"), workExecutor))
	f.reported("refused", workSays, testbed.Containing("may not create"))
	f.Hub.Apply(workOf("later", setFlags("blue")))
	f.applied("later")
	testbed.Now(t, f.A.Has("configmap/flags", "data.colour", "blue"))
	f.deleteWork("later")
	testbed.Now(t, f.A.Lacks("configmap/flags"))
}
