package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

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

// keysOurs returns the resources and subresources that the hub adds to Kubernetes, with their groups and versions.
func keysOurs(t *testing.T, hub *testbed.Hub) (ours []metav1.APIResource) {
	t.Helper()
	_, lists, _ := hub.Client.Discovery().ServerGroupsAndResources() // Other tests' groups come and go.
	for _, list := range lists {
		group, version, _ := strings.Cut(list.GroupVersion, "/")
		if !slices.ContainsFunc([]string{"karmada.io", "kubefed.io", "open-cluster-management.io", "multicluster.x-k8s.io", "atoll.dev"},
			func(suffix string) bool { return strings.HasSuffix(group, suffix) }) {
			continue
		}
		for _, r := range list.APIResources {
			// Other tests add federated kinds.
			if added := group == federated.GroupVersion.Group && federated.DefaultFor(r.Name) == nil; !added && !strings.HasSuffix(r.Name, "/status") {
				r.Group, r.Version = group, version
				ours = append(ours, r)
			}
		}
	}
	if len(ours) < 50 {
		t.Fatalf("only %d resources were found", len(ours))
	}
	return ours
}

// A resource that is added to the hub fails this test until it is given to roles, or kept from them here.
func TestRolesCoverEveryResource(t *testing.T) {
	t.Parallel()
	hub := testbed.Shared(t).Hub
	const (
		secret = `overridepolicies clusteroverridepolicies manifestworks manifestworkreplicasets manifestworkreplicasets/works federatedsecrets `
		// Only an administrator reads these, and writes the next.
		adminReads  = `federatedclusterroles federatedclusterrolebindings checkups recoveries/resumption recoveries/strays`
		adminWrites = `clusters clusterpropagationpolicies clusteroverridepolicies clustertaintpolicies resourceinterpretercustomizations
			workloadrebalancers resourceregistries managedclustersets managedclustersetbindings federatedtypeconfigs kubefedclusters
			federatedclusterroles federatedclusterrolebindings serviceimports clusterrolloutpolicies clusterrollouts/pause clusterrollouts/resume
			clusterrollouts/undo credentials keyrings/rotation recoveries/resumption recoveries/handover`
		notTenants = `works manifestworks manifestworkreplicasets manifestworkreplicasets/works federatedtypeconfigs kubefedclusters`
	)
	ours := keysOurs(t, hub)
	testbed.Eventually(t, func() error {
		rules := map[string][]rbacv1.PolicyRule{}
		for _, name := range []string{"atoll:basic-user", "atoll-viewer", "atoll-tenant", "atoll-approver", "atoll-work-author", "atoll-reach"} {
			role, err := hub.Client.RbacV1().ClusterRoles().Get(t.Context(), name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			rules[name], rules["any"] = role.Rules, append(rules["any"], role.Rules...)
		}
		var wrong []error
		for _, r := range ours {
			listed := func(names string) bool { return slices.Contains(strings.Fields(names), r.Name) }
			expect := func(role, verb string, want bool) {
				asked := []rbacv1.PolicyRule{{Verbs: []string{verb}, APIGroups: []string{r.Group}, Resources: []string{r.Name}}}
				if may, _ := validation.Covers(slices.Concat(rules[role], rules["atoll:basic-user"]), asked); may != want && slices.Contains(r.Verbs, verb) {
					wrong = append(wrong, fmt.Errorf("%s may %s %s.%s: %t, want %t", role, verb, r.Name, r.Group, may, want))
				}
			}
			for _, verb := range []string{"get", "list", "watch"} {
				expect("atoll-viewer", verb, !listed(secret+adminReads))
				if r.Namespaced {
					expect("atoll-tenant", verb, !listed(notTenants))
				}
			}
			for _, verb := range []string{"create", "update", "patch", "delete"} {
				expect("atoll-viewer", verb, r.Name == "plans")
				expect("any", verb, !listed(adminWrites))
			}
			// atoll status reads these.
			if listed("resourcebindings rollouts") {
				expect("atoll-approver", "list", true)
				expect("atoll-work-author", "list", true)
			}
			if strings.HasSuffix(r.Name, "/approval") {
				expect("atoll-approver", "create", true)
				expect("atoll-tenant", "create", false)
				expect("atoll-work-author", "create", false)
			}
		}
		return errors.Join(wrong...)
	})
}

func TestViewerReadsNoSecretDataByAnyRoad(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	viewer := keysUser(t, f.Hub, f.Namespace, "--role", "viewer")
	feedback := workConfigs(workConfig("secrets/*", "feedbackRules: [{type: JSONPaths, jsonPaths: [{name: word, path: .data.word}]}]"))
	f.Hub.Apply(propagation("p", keysSecrets+", "+configMaps, "a"), configMap("open", "word: plain-pelican"),
		overriding("o", keysSecrets, ruleOn("a", plaintextAdd("/data/more", keysHeron))),
		`{apiVersion: v1, kind: Secret, stringData: {word: hidden-heron},
  metadata: {name: closed, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"word":"hidden-heron"}}'}}}`,
		fedNamespace(fedEverywhere), fedObject("Secret", "federated", fedOn("a"), "template: {stringData: {word: hidden-heron}}"),
		fedObject("Secret", "refused", fedOn("a"), "template: {data: {word: hidden-heron}}"),
		workOf("w", workItems(keysSecret("work")), feedback),
		setBinding("global"), setPlacement("p", setPredicate("a")), setOf("set", "{name: p}", workItems(keysSecret("set")), feedback))
	testbed.Eventually(t, f.A.Has("secret/closed", "data.more", keysHeron), f.A.Has("secret/federated"), f.A.Has("secret/work"), f.A.Has("secret/set"))
	f.A.Apply(workRole("all", `{apiGroups: [""], resources: ["*"], verbs: ["*"]}`), workRoleBinding("all", "{kind: User, name: $NAMESPACE}"))
	f.Hub.Apply(rolloutPolicy("{}", "{name: all, requireApproval: true}"))
	rolloutAt(f.Hub.API, "closed-secret", "Complete", "")
	f.Hub.Patch("secret/closed", `{data: {later: `+keysHeron+`}}`)
	rolloutAt(f.Hub.API, "closed-secret", "AwaitingApproval", "all")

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

	// A refusal is an answer too.
	paths := []string{"/api/v1/events", "/apis/work.open-cluster-management.io/v1alpha1" + in + "/manifestworkreplicasets/set/works"}
	for _, r := range keysOurs(t, f.Hub) {
		if slices.Contains(r.Verbs, "list") {
			paths = append(paths, "/apis/"+r.Group+"/"+r.Version+"/"+r.Name)
		}
	}
	for _, source := range []string{"Secret:$:closed", "FederatedSecret.types.kubefed.io:$:federated",
		"ManifestWork.work.open-cluster-management.io:a:$-w", "ManifestWorkReplicaSet.work.open-cluster-management.io:$:set"} {
		path := "/apis/atoll.dev/v1alpha1/explanations/" + strings.ReplaceAll(source, "$", f.Namespace)
		if _, err := read(path + "/diffs"); !apierrors.IsForbidden(err) {
			t.Errorf("the diffs of %s gave %v, want Forbidden", source, err)
		}
		paths = append(paths, path)
	}
	shown := map[string]string{}
	for _, path := range append(paths, "/apis/atoll.dev/v1alpha1"+in+"/rollouts/closed-secret") {
		shown[path], _ = read(path)
	}
	emptied := keysFile(t, "# A plan.\n{apiVersion: v1, kind: Secret, metadata: {name: closed}}")
	for _, command := range []string{"status", "status secret/closed", "plan -f " + emptied} {
		out, err := testbed.TryAtoll(append(strings.Fields(command), "-o", "json", "--kubeconfig", viewer.Kubeconfig)...)
		shown[command] = fmt.Sprint(out, err)
	}
	if works := shown["/apis/work.karmada.io/v1alpha1/works"]; !strings.Contains(works, "plain-pelican") || !strings.Contains(works, `"more":"***"`) {
		t.Error("the Works lack the ConfigMap or the Secret's keys")
	}
	for road, text := range shown {
		if strings.Contains(text, "hidden-heron") || strings.Contains(text, keysHeron) {
			t.Errorf("%s shows secret data", road)
		}
	}
	f.Hub.In("a").Delete("manifestwork/" + f.Namespace + "-w")
}
