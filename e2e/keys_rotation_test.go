package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/testbed"
)

const keysSecrets = `{apiVersion: v1, kind: Secret}`

func keysSecret(name string) string {
	return `{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `}, stringData: {word: hidden-heron}}`
}

// keysHeron is that Secret's data as it is read.
const keysHeron = "aGlkZGVuLWhlcm9u"

func keysFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// keysAdmin is the path of the kubeconfig that the hub keeps up to date.
func keysAdmin(hub *testbed.Hub) string { return filepath.Join(hub.DataDir, "admin.kubeconfig") }

// keysAtoll is like Hub.Atoll, with that kubeconfig.
func keysAtoll(t *testing.T, hub *testbed.Hub, args ...string) string {
	t.Helper()
	out, err := testbed.TryAtoll(append(args, "--kubeconfig", keysAdmin(hub))...)
	if err != nil {
		t.Fatalf("%s%v", out, err)
	}
	return out
}

func keysWithToken(config *rest.Config, token string) *rest.Config {
	config = rest.AnonymousClientConfig(config)
	config.BearerToken = token
	return config
}

// keysCall makes a request that takes any credential, on a connection of its own.
func keysCall(config *rest.Config) error {
	config = rest.CopyConfig(config)
	config.Dial = (&net.Dialer{}).DialContext
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err == nil {
		_, err = client.ServerGroups()
	}
	return err
}

func keysAccepted(config *rest.Config) testbed.Check { return func() error { return keysCall(config) } }

func keysRefused(config *rest.Config) testbed.Check {
	return func() error {
		if err := keysCall(config); !apierrors.IsUnauthorized(err) {
			return errors.Join(errors.New("the credential is not refused"), err)
		}
		return nil
	}
}

func TestKeysRotateWithoutAnOutage(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "audit.log")
	hub, a, b := testbed.NewHub(t, "--audit-log-path", log), testbed.NewMember(t), testbed.NewMember(t)
	keysRotateNarrowToken(t, hub)
	hub.Join("a", a)
	agentFlags := agentArgs(t, b, hub.Atoll("token", "b"))
	agent := testbed.Start(t, agentFlags...)
	hub.Await("cluster/b", clusterReady, "True")
	hub.Apply(propagation("p", keysSecrets, "a, b"), keysSecret("closed"))
	testbed.Eventually(t, a.Has("secret/closed"), b.Has("secret/closed"), hub.Has("rb/closed-secret", fullyApplied, "True"))
	aStayed, bStayed := staysReady(t, hub, "a"), staysReady(t, hub, "b")

	t.Log("a member's token is replaced, and the old one revoked")
	oldToken := keysWithToken(a.Config, joinedToken(t, hub, "a"))
	joinSays(t, hub.Atoll("rotate", "token", "--all"), "a: the hub has a new token", "b: skipped")
	joinRefuses(t, hub, "atoll token b --replace", "rotate", "token", "b")
	account := hubAccount(hub)
	testbed.Now(t, keysAccepted(keysWithToken(a.Config, joinedToken(t, hub, "a"))), hub.Has("cluster/a", "spec.secretRef.name", "a"),
		hub.In("karmada-cluster").Lacks("secret/a.bridge"), a.In("atoll-system").Lacks("serviceaccount/"+account+".bridge"), a.Lacks("clusterrolebinding/"+account+".bridge"))

	t.Log("while two authorities overlap, what either issued is good")
	unspent := hub.Atoll("token", "b", "--replace")
	old := []*rest.Config{hub.Config, keysWithToken(hub.Config, memberToken(t, hub.API, "old", "view"))}
	if out := hub.Atoll("rotate", "ca"); strings.Contains(out, "away") {
		t.Errorf("the agent was not told:\n%s", out)
	}
	admin := testbed.Connect(t, keysAdmin(hub))
	fresh := keysWithToken(admin.Config, memberToken(t, admin, "new", "view"))
	testbed.Eventually(t, keysAccepted(admin.Config), keysAccepted(fresh))
	testbed.Now(t, keysAccepted(old[0]), keysAccepted(old[1]))
	joinRefuses(t, hub, "is not finished", "rotate", "ca")
	joinRefuses(t, hub, "would lock you out", "rotate", "ca", "--finish")
	joinSays(t, hub.Atoll("rotate"), "being replaced", "atoll rotate ca --finish")
	aStayed()
	bStayed()

	t.Log("finishing revokes the old one's")
	keysAtoll(t, hub, "rotate", "ca", "--finish")
	testbed.Now(t, keysRefused(old[0]), keysAccepted(admin.Config), keysAccepted(fresh))
	if n := strings.Count(agent.Log(), "Connected"); n != 1 {
		t.Errorf("the agent has connected %d times, want once", n)
	}

	t.Log("a new encryption key outlasts a crash, and reaches no member; nor does a binding that it cannot put back keep the hub from leading")
	admin.Delete("clusterrolebinding/atoll:basic-user")
	admin.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: "atoll:basic-user"}, roleRef: {kind: ClusterRole, name: view}}`)
	a.ForgetWrites()
	onB := unchanged(b.API, "secret/closed")
	command := testbed.Start(t, "rotate", "encryption-key", "--grace", "3s", "--kubeconfig", keysAdmin(hub))
	admin.Await("keyrings/hub", "encryptionKeys[0].generation", 2)
	hub.Kill()
	restartsUnready(t, hub, admin)
	if err := command.Wait(); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, admin.Has("keyrings/hub", "encryptionKeys[*].generation", 2), admin.Has("secret/closed", "data.word", keysHeron),
		admin.Has("rb/closed-secret", fullyApplied, "True"), keysRefused(old[1]), keysRefused(oldToken))
	testbed.Now(t, a.NoWrites(), onB)

	t.Log("an agent that was away, and a token from two authorities ago, still know the hub")
	agent.Kill()
	joinSays(t, keysAtoll(t, hub, "rotate", "ca"), "The agents of b are away")
	admin = testbed.Connect(t, keysAdmin(hub))
	key := admin.Get("cluster/b").Field(agentKey)
	for i, flags := range [][]string{agentFlags, agentArgs(t, b, unspent)} {
		agent = testbed.Start(t, flags...)
		name := fmt.Sprint("after-", i)
		admin.Apply(keysSecret(name))
		testbed.Eventually(t, a.Has("secret/"+name), b.Has("secret/"+name))
		agent.Kill()
	}
	if admin.Get("cluster/b").Field(agentKey) == key {
		t.Error("the agent on a new folder has the old key")
	}

	t.Log("the default audit policy has the users' deeds, without bodies")
	testbed.Now(t, keysAudited(log, `"name":"closed"`, `"username":"admin"`), keysAudited(log, `"atoll.dev/step":"RetireAuthority"`))
	keysNotAudited(t, log, `"requestObject"`, `"responseObject"`, `"username":"system:atoll"`)
}

// keysRotateNarrowToken joins a member that has controllers, and so keeps the token in a Secret, and unjoins it again.
func keysRotateNarrowToken(t *testing.T, hub *testbed.Hub) {
	t.Log("the token of a narrow role is rotated with an administrator's help")
	m, credentials := testbed.NewFullMember(t), hub.In("karmada-cluster")
	hub.Join("c", m, "--role", "edit")
	account, stayed, system := hubAccount(hub), staysReady(t, hub, "c"), m.In("atoll-system")
	before := system.Get("serviceaccount/" + account).GetUID()
	noBridge := []testbed.Check{credentials.Lacks("secret/c.bridge"), system.Lacks("serviceaccount/" + account + ".bridge"),
		m.Lacks("clusterrole/" + account + ".bridge-base"), m.Lacks("clusterrolebinding/" + account + ".bridge")}

	joinRefuses(t, hub, "--member-kubeconfig", "rotate", "token", "c")
	joinRefuses(t, hub, "is not the one that joined", "rotate", "token", "c", "--member-kubeconfig", hub.Kubeconfig)
	hub.Atoll("rotate", "token", "c", "--member-kubeconfig", m.Kubeconfig)
	if system.Get("serviceaccount/"+account).GetUID() == before {
		t.Error("the account is the same, so its old tokens are still good")
	}
	hub.Apply(propagation("narrow", configMaps, "c"), configMap("flags", ""))
	testbed.Eventually(t, m.Has("configmap/flags"), m.Has("clusterrolebinding/"+account, "roleRef.name", "edit"),
		system.Has("secret/"+account, "data.token", credentials.Get("secret/c").Field("data.token")))
	testbed.Now(t, noBridge...)
	stayed()

	t.Log("a rotation that is cut short leaves a token that works, and an unjoin leaves no bridge")
	system.Patch("serviceaccount/"+account, `{metadata: {finalizers: [example.com/stay]}}`)
	command := testbed.Start(t, "rotate", "token", "c", "--member-kubeconfig", m.Kubeconfig, "--kubeconfig", hub.Kubeconfig)
	system.Await("serviceaccount/"+account, "metadata.deletionTimestamp", testbed.Containing("T"))
	command.Kill()
	hub.Apply(configMap("flags", "by: bridge"))
	m.Await("configmap/flags", "data.by", "bridge")
	system.Patch("serviceaccount/"+account, `{metadata: {finalizers: null}}`)
	hub.Atoll("unjoin", "c", "--member-kubeconfig", m.Kubeconfig)
	testbed.Now(t, noBridge...)
}

func TestKeysAreSharedByReplicas(t *testing.T) {
	t.Parallel()
	etcd, a := testbed.NewEtcd(t, 1), testbed.NewMember(t)
	leader, others := testbed.NewReplicas(t, etcd, 2).Leader()
	other := others[0]
	leader.Join("a", a)
	leader.Apply(propagation("p", keysSecrets, "a"), rolloutPolicy(keysSecrets, "{name: all, requireApproval: true}"), keysSecret("closed"))
	testbed.Eventually(t, other.Has("secret/closed", "data.word", keysHeron), a.Has("secret/closed"))
	rolloutAt(leader.API, "closed-secret", "Complete", "")
	leader.Patch("secret/closed", `{data: {word: bmV3}}`)
	rolloutAt(leader.API, "closed-secret", "AwaitingApproval", "all")

	// The other replica passes each of these on to the leader, with a certificate of its own.
	keysAtoll(t, other, "rotate", "encryption-key", "--grace", "3s")
	keysAtoll(t, other, "rotate", "ca")
	testbed.Eventually(t, func() error {
		_, err := testbed.TryAtoll("rotate", "ca", "--finish", "--kubeconfig", keysAdmin(other))
		return err
	})
	for _, replica := range []*testbed.Hub{leader, other} {
		admin := testbed.Connect(t, keysAdmin(replica))
		testbed.Eventually(t, keysRefused(replica.Config), admin.Has("secret/closed", "data.word", "bmV3"),
			admin.Has("keyrings/hub", "authorities[*].generation", 2, "encryptionKeys[*].generation", 2))
	}

	t.Log("the next leader, which has only the new key, repairs from the revision that the member is held at")
	leader.Stop()
	a.Patch("secret/closed", `{data: {word: ZHJpZnQ=}}`)
	a.Await("secret/closed", "data.word", keysHeron)

	wrong := keysFile(t, strings.Repeat("another key ", 4))
	serveRefuses(t, "is not the one that this store was sealed with", t.TempDir(), append(etcd.Flags(), "--root-key-file", wrong)...)
	other.Stop()
	serveRefuses(t, "is that of a hub on an outside etcd", other.DataDir)
}
