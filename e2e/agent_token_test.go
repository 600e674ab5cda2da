package e2e

import (
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"

	"atoll.dev/atoll/internal/agent/invite"
	"atoll.dev/atoll/internal/agent/tunnel"
	"atoll.dev/atoll/internal/testbed"
)

// agentArgs are those of an agent with a new folder.
func agentArgs(t *testing.T, m *testbed.Member, token string, more ...string) []string {
	return append([]string{"agent", "--data-dir", t.TempDir(), "--member-kubeconfig", m.Kubeconfig, "--token", token}, more...)
}

func TestAgentTokenAdmitsOneAgentToOneName(t *testing.T) {
	t.Parallel()
	testbed.Pull(t)
	f := testbed.Private(t, 1)
	hub, other := f.Hub, testbed.NewMember(t)
	first, err := invite.Parse(f.A.Agent.Token)
	if err != nil {
		t.Fatal(err)
	}

	t.Log("a token that is used, expired, replaced, renamed or made up admits nobody")
	joinRefuses(t, hub, "no token that is still unused", agentArgs(t, f.A, f.A.Agent.Token)...)
	joinRefuses(t, hub, "has expired", agentArgs(t, other, hub.Atoll("token", "b", "--ttl", "1ms"))...)
	replaced, fresh := hub.Atoll("token", "b"), hub.Atoll("token", "b", "--label", "site=edge")
	joinRefuses(t, hub, "no token that is still unused", agentArgs(t, other, replaced)...)
	renamed, _ := invite.Parse(fresh)
	if stored := hub.Get("cluster/b").String(); strings.Contains(stored, renamed.Secret) {
		t.Errorf("the hub stores the token:\n%s", stored)
	}
	for _, name := range []string{"a", "nobody"} {
		renamed.Name = name
		joinRefuses(t, hub, "no token that is still unused", agentArgs(t, f.A, renamed.Encode())...)
	}
	joinRefuses(t, hub, "not a join token", agentArgs(t, other, fresh[:40])...)
	joinRefuses(t, hub, "has not joined a hub yet", agentArgs(t, other, "")...)
	joinRefuses(t, hub, "cannot last", "token", "b", "--ttl", "0s")
	hub.Await("cluster/b", clusterReady, "False", clusterWhy, testbed.Containing("not connected"), agentKey, "")

	t.Log("it is shown to no server but its hub")
	var asked atomic.Int32
	stranger := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	stranger.Config.ErrorLog = log.New(io.Discard, "", 0)
	stranger.StartTLS()
	t.Cleanup(stranger.Close)
	joinRefuses(t, hub, "not the hub that issued the token", agentArgs(t, other, fresh, "--hub", stranger.URL)...)
	if asked.Load() > 0 {
		t.Error("the agent sent a request to a stranger")
	}

	t.Log("an agent joins through a proxy, which alone knows the hub's name")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { tunnelTo(w, hub.Address) }))
	t.Cleanup(proxy.Close)
	testbed.StartWith(t, []string{"HTTPS_PROXY=" + proxy.URL, "NO_PROXY=localhost"}, agentArgs(t, other, fresh, "--hub", "https://hub.invalid")...)
	hub.Await("cluster/b", clusterReady, "True", "metadata.labels.site", "edge", "spec.id", kubeSystemUID(other.API))

	t.Log("one agent's key opens neither another's line nor the hub's API")
	encoded, err := os.ReadFile(filepath.Join(f.A.Agent.DataDir, "agent.key"))
	key, _ := keyutil.ParsePrivateKeyPEM(encoded)
	if err != nil || key == nil {
		t.Fatalf("cannot read the agent's key: %v", err)
	}
	asB := first
	asB.Name = "b"
	if _, err := tunnel.Dial(t.Context(), asB, kubeSystemUID(other.API), key.(crypto.Signer), time.Minute); !errors.Is(err, tunnel.ErrRefused) {
		t.Errorf("calling as b with the key of a: %v", err)
	}
	if _, err := agentClient(t, hub, encoded).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{}); !apierrors.IsUnauthorized(err) {
		t.Errorf("listing the hub's Secrets with the key of a: %v", err)
	}

	t.Log("strangers who keep calling are slowed, and a known agent is not")
	asB.Name = "nobody"
	testbed.Eventually(t, func() (err error) {
		for range 200 {
			if _, err = tunnel.Dial(t.Context(), asB, "", key.(crypto.Signer), time.Minute); err != nil && strings.Contains(err.Error(), "503") {
				return nil
			}
		}
		return fmt.Errorf("the last of many calls was answered: %w", err)
	})
	if session, err := tunnel.Dial(t.Context(), first, kubeSystemUID(f.A.API), key.(crypto.Signer), time.Minute); err != nil {
		t.Errorf("calling as a with its own key: %v", err)
	} else {
		session.Close()
	}

	t.Log("making a token takes the right to make the Cluster, and replacing an agent takes more")
	hub.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: inviter}, rules: [{apiGroups: [cluster.karmada.io], resources: [clusters], verbs: [create]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: inviter}, roleRef: {kind: ClusterRole, name: inviter}, subjects: [{kind: User, name: ida}]}`)
	joinRefuses(t, hub, "forbidden", "token", "c", "--kubeconfig", agentInviter(t, hub, "nora"))
	testbed.Eventually(t, func() error {
		_, err := hub.TryAtoll("token", "c", "--kubeconfig", agentInviter(t, hub, "ida"))
		return err
	})
	joinRefuses(t, hub, "forbidden", "token", "a", "--replace", "--kubeconfig", agentInviter(t, hub, "ida"))
	joinRefuses(t, hub, "add --replace", "token", "a")

	t.Log("a replacement must serve the same cluster, and ends the old agent's time")
	replacement := hub.Atoll("token", "a", "--replace")
	joinRefuses(t, hub, "belongs to another cluster", agentArgs(t, other, replacement)...)
	f.A.Agent.Process().Kill()
	joinRefuses(t, hub, "agent of another cluster", "agent", "--data-dir", f.A.Agent.DataDir, "--member-kubeconfig", other.Kubeconfig)
	f.A.Agent.Restart("--hub", "https://"+hub.Address)
	testbed.Eventually(t, agentLogs(f.A.Agent.Process(), "Connected", 1))
	second := testbed.Start(t, agentArgs(t, f.A, replacement)...)
	testbed.Eventually(t, agentLogs(f.A.Agent.Process(), "refuses this agent", 1))

	t.Log("replacing the Cluster keeps its agent; unjoining revokes it, and an export does not bring it back")
	export := hub.Get("cluster/a")
	hub.Replace(`{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: a, finalizers: [karmada.io/cluster-controller]}, spec: {syncMode: Pull}}`)
	hub.Apply(propagation("p", configMaps, "a"), configMap("flags", ""))
	kept := sameObject(f.A.API, "configmap/flags")
	joinSays(t, hub.Atoll("unjoin", "a"), "Its agent is refused")
	testbed.Eventually(t, kept, f.A.Has("configmap/flags", hubMark, ""), agentLogs(second, "refuses this agent", 1))
	export.SetResourceVersion("")
	hub.Create(export.String())
	hub.Await("cluster/a", clusterReady, "False", clusterWhy, testbed.Containing("not connected"), agentKey, "")
}

// agentInviter returns a kubeconfig that acts on the hub as a user.
func agentInviter(t *testing.T, hub *testbed.Hub, user string) string {
	t.Helper()
	file, err := clientcmd.LoadFromFile(hub.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	file.AuthInfos[file.Contexts[file.CurrentContext].AuthInfo].Impersonate = user
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*file, path); err != nil {
		t.Fatal(err)
	}
	return path
}

// agentClient calls the hub's API with a certificate such as an agent makes for itself.
func agentClient(t *testing.T, hub *testbed.Hub, keyPEM []byte) kubernetes.Interface {
	t.Helper()
	key, _ := keyutil.ParsePrivateKeyPEM(keyPEM)
	// A client offers only a certificate that names an issuer which the server accepts.
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "atoll-ca"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.(crypto.Signer).Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	config := rest.AnonymousClientConfig(hub.Config)
	config.CertData, config.KeyData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM
	return kubernetes.NewForConfigOrDie(config)
}
