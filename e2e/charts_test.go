package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/testbed"
	"atoll.dev/atoll/internal/testbed/child"
)

// The charts, as seen from the folder that stock programs run in.
const (
	hubChart   = "../../../deploy/charts/atoll --set image.repository=registry.example/atoll"
	agentChart = "../../../deploy/charts/atoll-agent --set image.repository=registry.example/atoll"
	onEtcd     = " --set replicas=3,etcd.servers={https://etcd.example:2379},etcd.tlsSecret=etcd,rootKeySecret=root"
)

// No Pod runs here, so the test runs each Pod's arguments itself.
func TestCharts(t *testing.T) {
	if stockBin == "" {
		t.Skip("set ATOLL_STOCK_BIN to the absolute path of a folder with helm")
	}
	t.Parallel()
	m := testbed.NewMember(t)
	m.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	host := stockUser{t, m.Kubeconfig, m.Namespace, t.TempDir()}
	system := stockUser{t, m.Kubeconfig, "atoll-system", host.home}
	for _, chart := range []string{hubChart, hubChart + onEtcd, agentChart} {
		system.run("helm lint --strict " + chart)
	}
	for line, cause := range map[string]string{
		hubChart + " --set replicas=2":                  "name an outside etcd",
		hubChart + onEtcd + " --set rootKeySecret=null": "share a root key",
		hubChart + " --set replicaCount=2":              "replicaCount",
		agentChart:                                      "--namespace atoll-system",
	} {
		if _, err := testbed.TryRun(host.command("helm template refused " + line)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, not a refusal with %q", line, err, cause)
		}
	}

	t.Log("both forms of the hub install, and their Pods pass the restricted standard")
	host.run("helm install one " + hubChart)
	host.run("helm install three " + hubChart + onEtcd)
	set, err := m.Client.AppsV1().StatefulSets(m.Namespace).Get(t.Context(), "one", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	replicas, err := m.Client.AppsV1().Deployments(m.Namespace).Get(t.Context(), "three", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	single := set.Spec.Template.Spec
	single.Volumes = []corev1.Volume{{Name: "data"}}
	checkRestricted(t, m, single, replicas.Spec.Template.Spec)
	m.Await("pdb/three")
	if _, err := testbed.TryAtoll(append(replicas.Spec.Template.Spec.Containers[0].Args, "--help")...); err != nil {
		t.Errorf("the replicas' flags are refused: %v", err)
	}
	admin := hubPod(t, single.Containers[0])
	hub := testbed.Connect(t, admin)

	t.Log("the agent joins that hub")
	token, err := testbed.TryAtoll("token", "a", "--kubeconfig", hub.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	system.run("helm install " + m.Namespace + " " + agentChart + " --create-namespace --set-literal token=" + strings.TrimSpace(token))
	checkRestricted(t, m, agentDeployment(t, m, m.Namespace).Spec.Template.Spec)
	pod := agentPod(t, m, m.Namespace, "")
	hub.Await("cluster/a", clusterReady, "True")

	t.Log("a new Pod knows the hub after more rotations than its token could, and after an upgrade without that token, to a narrow role")
	for range 8 {
		for _, step := range []v1alpha1.RotationStep{v1alpha1.NewAuthority, v1alpha1.RetireAuthority} {
			client, err := hubclient.New(hub.Config)
			if err == nil {
				_, err = client.Rotate(t.Context(), v1alpha1.KeyRotation{Step: step})
			}
			if err != nil {
				t.Fatal(err)
			}
			hub = testbed.Connect(t, admin)
		}
	}
	pod.Kill()
	m.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NAMESPACE}, rules: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]}`)
	system.run("helm upgrade " + m.Namespace + " " + agentChart + " --set role=" + m.Namespace)
	testbed.Now(t, m.Lacks("clusterrolebinding/atoll-agent-"+m.Namespace+":cluster-admin"))
	agentPod(t, m, m.Namespace, "")
	hub.CreateNamespace()
	hub.Apply(propagation("p", configMaps, "a"), configMap("flags", "x: '1'"))
	m.Await("configmap/flags", "data.x", 1)
}

func checkRestricted(t *testing.T, m *testbed.Member, specs ...corev1.PodSpec) {
	t.Helper()
	for _, spec := range specs {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: spec}
		if _, err := m.Client.CoreV1().Pods(m.Namespace).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
			t.Errorf("the Pod of %s is refused: %v", spec.Containers[0].Name, err)
		}
	}
}

// hubPod runs a hub's container on loopback, and returns its kubeconfig once a kubelet's probes would pass.
func hubPod(t *testing.T, container corev1.Container) string {
	t.Helper()
	address := child.FreeAddress()
	local := strings.NewReplacer(container.VolumeMounts[0].MountPath, t.TempDir(), "0.0.0.0:7443", address)
	testbed.Start(t, strings.Fields(local.Replace(strings.Join(container.Args, " ")))...)

	kubelet := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}} //nolint:gosec // As a kubelet.
	defer kubelet.CloseIdleConnections()
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		testbed.Eventually(t, func() error {
			answer, err := kubelet.Get("https://" + address + probe.HTTPGet.Path) //nolint:noctx // Loopback.
			if err != nil {
				return err
			}
			if answer.Body.Close(); answer.StatusCode != http.StatusOK {
				return fmt.Errorf("%s answers %s", probe.HTTPGet.Path, answer.Status)
			}
			return nil
		})
	}
	kubeconfig := local.Replace(container.Env[1].Value)
	testbed.Eventually(t, func() error {
		_, err := os.Stat(kubeconfig)
		return err
	})
	return kubeconfig
}
