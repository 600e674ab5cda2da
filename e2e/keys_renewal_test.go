package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/testbed"
	"atoll.dev/atoll/internal/testbed/child"
)

// keysOutlive waits until a kubeconfig's certificate and its authority have both expired.
func keysOutlive(t *testing.T, config *rest.Config) {
	t.Helper()
	authority, err := certutil.ParseCertsPEM(config.CAData)
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Until(authority[0].NotAfter.Add(time.Millisecond)))
}

// keysLasting returns a kubeconfig for a hub of the test's that depends on none of its certificates.
func keysLasting(t *testing.T, admin string) (path string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		hub := testbed.Connect(t, admin).In("default")
		_, err := hub.TryApply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: test}}`, `{apiVersion: rbac.authorization.k8s.io/v1,
  kind: ClusterRoleBinding, metadata: {name: test}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: atoll-admin},
  subjects: [{kind: ServiceAccount, namespace: default, name: test}]}`)
		token, tokenErr := member.RequestToken(t.Context(), hub.Client.CoreV1().ServiceAccounts("default"), "test", time.Hour)
		path = keysFile(t, fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}],
  clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: c, user: {token: %q}}]}`, hub.Config.Host, token))
		return errors.Join(err, tokenErr)
	})
	return path
}

func TestCertificatesRenewWhileRunningAndAtStart(t *testing.T) {
	t.Parallel()
	a, b := testbed.NewMember(t), testbed.NewMember(t)
	dir := t.TempDir()
	admin := filepath.Join(dir, "admin.kubeconfig")
	flags := []string{"--listen", child.FreeAddress(), "--certificate-lifetime", "6s", "--ca-lifetime", "6s"}
	process := serveIn(t, dir, flags...)
	first := awaitServing(t, process, dir).Config
	hub := testbed.Connect(t, keysLasting(t, admin))

	if _, err := testbed.TryAtoll("join", "a", "--member-kubeconfig", a.Kubeconfig, "--kubeconfig", hub.Kubeconfig); err != nil {
		t.Fatal(err)
	}
	var token string
	testbed.Eventually(t, func() (err error) { token, err = testbed.TryAtoll("token", "b", "--kubeconfig", admin); return err })
	hub.CreateNamespace()
	hub.Apply(propagation("p", configMaps, "a, b"))
	works := func(name string) {
		t.Helper()
		hub.Apply(configMap(name, ""))
		testbed.Eventually(t, a.Has("configmap/"+name), b.Has("configmap/"+name), func() error {
			config, err := clientcmd.BuildConfigFromFlags("", admin)
			if err != nil {
				return err
			}
			return keysCall(config)
		})
	}

	t.Log("the hub runs past every lifetime, and a token's pin is still good")
	keysOutlive(t, first)
	testbed.Start(t, agentArgs(t, b, token)...)
	works("running")
	first.CAData, first.Insecure = nil, true
	testbed.Now(t, keysRefused(first))
	testbed.Eventually(t, func() error {
		if out, err := testbed.TryAtoll("doctor", "--kubeconfig", hub.Kubeconfig); !strings.Contains(out, "All is well") {
			return errors.Join(fmt.Errorf("short lifetimes trouble the doctor:\n%s", out), err)
		}
		return nil
	})

	t.Log("all expires while it is stopped")
	process.Kill()
	keysOutlive(t, testbed.Connect(t, admin).Config)
	awaitServing(t, serveIn(t, dir, flags...), dir)
	works("restarted")
}

func TestServeSaysWhyItHasNoKeysOrStore(t *testing.T) {
	t.Parallel()
	serveRefuses(t, "give a lifetime of at least", t.TempDir(), "--certificate-lifetime", "1s")
	serveRefuses(t, "name one with --audit-log-path", t.TempDir(), "--audit-policy-file", os.DevNull)
	serveRefuses(t, "is not a root key", t.TempDir(), "--root-key-file", keysFile(t, "short"))
	serveRefuses(t, "needs --root-key-file", t.TempDir(), "--etcd-servers", "https://"+child.FreeAddress())
}
