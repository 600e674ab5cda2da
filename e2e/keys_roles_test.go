package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/testbed"
)

// keysUser returns the client of a user with a kubeconfig of its own, issued with the given flags.
func keysUser(t *testing.T, hub *testbed.Hub, name string, flags ...string) *testbed.API {
	t.Helper()
	return testbed.Connect(t, keysFile(t, hub.Atoll(append([]string{"kubeconfig", "--user", name}, flags...)...)))
}

// keysMay checks whether a caller is allowed a verb on a resource, given as RESOURCE.GROUP/SUBRESOURCE, in its namespace.
func keysMay(t *testing.T, api *testbed.API, want bool, verb, resource string) testbed.Check {
	return func() error {
		name, subresource, _ := strings.Cut(resource, "/")
		gr := schema.ParseGroupResource(name)
		review, err := api.Client.AuthorizationV1().SelfSubjectAccessReviews().Create(t.Context(), &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: api.Namespace, Verb: verb, Group: gr.Group, Resource: gr.Resource, Subresource: subresource,
			}},
		}, metav1.CreateOptions{})
		if err == nil && review.Status.Allowed != want {
			return fmt.Errorf("%s on %s is allowed: %t, want %t", verb, resource, !want, want)
		}
		return err
	}
}

func TestKubeconfigIsIssuedOnlyForWhomTheCallerCanBe(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	hub, clerk := f.Hub, f.Namespace
	ann := keysUser(t, hub, clerk+"-ann", "--group", "shop", "--hub", strings.Replace(hub.Config.Host, "127.0.0.1", "localhost", 1))
	brief := keysUser(t, hub, "brief", "--ttl", "1s")
	testbed.Eventually(t, keysKnownAs(t, ann.Config, clerk+"-ann", "shop"), keysMay(t, ann, false, "get", "configmaps"), keysRefused(brief.Config))

	for want, flags := range map[string][]string{
		"are reserved": {"--user", "system:atoll:replica"}, "groups[0]": {"--user", "x", "--group", "system:nodes"},
		"366 days": {"--user", "x", "--ttl", "9000h"}, "control character": {"--user", "x\ny"},
		"say whose": {"--group", "shop"}, "name it with -n": {"--user", "x", "--role", "tenant"}, "no ready-made role": {"--user", "x", "--role", "boss"},
	} {
		joinRefuses(t, hub, want, append([]string{"kubeconfig"}, flags...)...)
	}

	kubeconfig := keysUser(t, hub, clerk).Kubeconfig
	issues := func(refusal string, flags ...string) testbed.Check {
		return proxySays(refusal, func() error {
			_, err := testbed.TryAtoll(append([]string{"kubeconfig", "--kubeconfig", kubeconfig, "--user"}, flags...)...)
			return err
		})
	}
	testbed.Now(t, issues(`cannot create resource "credentials"`, "bob"))
	proxyGrant(hub.API, "ClusterRole", "issue", clerk, `apiGroups: [atoll.dev], resources: [credentials], verbs: [create]`)
	proxyGrant(hub.API, "ClusterRole", "bind", clerk, `apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], verbs: [create, patch]`)
	proxyGrant(hub.API, "ClusterRole", "be", clerk, `apiGroups: [""], resources: [users, groups], verbs: [impersonate], resourceNames: [bob, shop]`)
	testbed.Eventually(t, issues("", "bob", "--group", "shop"))
	testbed.Now(t, issues(`"users" with the name "eve"`, "eve"), issues(`"groups" with the name "system:masters"`, "bob", "--group", "system:masters"),
		issues("not currently held", "bob", "--role", "admin"))
}

// A kind that is added to the hub fails this test until it is given to the viewer or kept from it.
func TestViewerReadsEveryKindButThoseWithSecretData(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	viewer := keysUser(t, f.Hub, f.Namespace, "--role", "viewer")
	closed := []string{
		"overridepolicies", "clusteroverridepolicies", "manifestworks", "manifestworkreplicasets", "federatedsecrets",
		"federatedclusterroles", "federatedclusterrolebindings", "checkups",
	}
	_, lists, _ := f.Hub.Client.Discovery().ServerGroupsAndResources() // Other tests' groups come and go.
	var checks []testbed.Check
	for _, list := range lists {
		group, _, _ := strings.Cut(list.GroupVersion, "/")
		ours := slices.ContainsFunc([]string{"karmada.io", "kubefed.io", "open-cluster-management.io", "x-k8s.io", "atoll.dev"},
			func(suffix string) bool { return strings.HasSuffix(group, suffix) })
		for _, r := range list.APIResources {
			// Other tests add federated kinds.
			added := group == federated.GroupVersion.Group && federated.DefaultFor(r.Name) == nil
			if ours && !added && !strings.Contains(r.Name, "/") && slices.Contains(r.Verbs, "get") {
				checks = append(checks, keysMay(t, viewer, !slices.Contains(closed, r.Name), "get", r.Name+"."+group), keysMay(t, viewer, false, "update", r.Name+"."+group))
			}
		}
	}
	if len(checks) < 60 {
		t.Fatalf("only %d kinds were found", len(checks)/2)
	}
	testbed.Eventually(t, checks...)
}

func TestViewerReadsNoSecretDataByAnyRoad(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	viewer := keysUser(t, f.Hub, f.Namespace, "--role", "viewer")
	f.Hub.Apply(propagation("p", keysSecrets+", "+configMaps, "a"), configMap("open", "word: plain-pelican"),
		overriding("o", keysSecrets, ruleOn("a", plaintextAdd("/data/more", keysHeron))),
		`{apiVersion: v1, kind: Secret, stringData: {word: hidden-heron},
  metadata: {name: closed, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"word":"hidden-heron"}}'}}}`)
	f.A.Await("secret/closed", "data.more", keysHeron)
	f.A.Apply(workRole("all", `{apiGroups: [""], resources: ["*"], verbs: ["*"]}`), workRoleBinding("all", "{kind: User, name: $NAMESPACE}"))

	in := "/namespaces/" + f.Namespace
	read := func(path string) (string, error) {
		body, err := viewer.Client.Discovery().RESTClient().Get().AbsPath(path).DoRaw(t.Context())
		return string(body), err
	}
	doors := []string{"", "/fleet", "/apis/cluster.karmada.io/v1alpha1/clusters/a/proxy", "/apis/cluster.karmada.io/v1alpha1/clusters/*/proxy"}
	for _, door := range doors {
		testbed.Eventually(t, proxySays("", func() error { _, err := read(door + "/api/v1" + in + "/configmaps"); return err }))
	}
	for _, door := range append(doors, "/apis/search.karmada.io/v1alpha1/proxying/karmada/proxy", "/apis/search.karmada.io/v1alpha1/search/cache") {
		if _, err := read(door + "/api/v1" + in + "/secrets"); !apierrors.IsForbidden(err) {
			t.Errorf("Secrets under %q gave %v, want Forbidden", door, err)
		}
	}

	f.Hub.Await("rb/closed-secret", fullyApplied, "True")
	works, err := read("/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-a/works")
	if err != nil || !strings.Contains(works, "plain-pelican") {
		t.Errorf("the Works lack the ConfigMap (%v)", err)
	}
	shown := []string{works, viewer.Get("rb/closed-secret").String(), fmt.Sprint(viewer.List("events"), viewer.List("placementsummaries"))}
	for _, command := range []string{"why", "status"} {
		out, err := testbed.TryAtoll(command, "secret/closed", "-o", "json", "--kubeconfig", viewer.Kubeconfig)
		shown = append(shown, fmt.Sprint(out, err))
	}
	for i, text := range shown {
		if strings.Contains(text, "hidden-heron") || strings.Contains(text, keysHeron) {
			t.Errorf("answer %d shows secret data", i)
		}
	}
}
