package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"k8s.io/client-go/tools/clientcmd"

	"atoll.dev/atoll/internal/testbed"
)

// dashboardMarkup is a valid name for a Role.
const dashboardMarkup = `<img src=x onerror=document.title='broken'><b>`

// dashboardTrial is a hub with two members, and an administrator's page of it.
type dashboardTrial struct {
	*dashboardTab
	hub  *testbed.Hub
	a, b *testbed.Member
	link string
}

// The steps share one hub and one browser, and each builds on the last.
func TestDashboard(t *testing.T) {
	t.Parallel()
	chromium := dashboardChromium(t)
	d := &dashboardTrial{hub: testbed.NewHub(t, "--removal-threshold", "2"), a: testbed.NewMember(t), b: testbed.NewMember(t)}
	d.hub.Join("a", d.a, "--label", "env=prod", "--label", "ring=first")
	d.hub.Join("b", d.b, "--label", "env=prod")
	d.link, _ = startDashboard(t, d.hub.Kubeconfig)
	d.dashboardTab = newDashboardTab(t, chromium)
	d.do(chromedp.Navigate(d.link))
	d.await("#liveness", "Live")

	d.updatesLive()
	d.keepsMarkupAsText()
	d.steersARollout()
	d.approvesAHold()
	d.drawsOnlyWhatIsInSight()
	d.letsOneBrowserIn()
	d.servesATenant()
	d.tellsOfAnOutageAndAPause()
}

func (d *dashboardTrial) address(view string) string {
	base, _, _ := strings.Cut(d.link, "#")
	return base + "#/" + view
}

func (d *dashboardTrial) updatesLive() {
	d.await("main", "Nothing is placed yet")
	d.hub.Apply(propagation("cart", deployments, "a, b"), deployment("cart", "cart:1", 2))
	d.awaitCell("[role=gridcell]", "cart on a: Unhealthy, 0 of 2 ready")
	reportReady(d.a, "cart", 2)
	reportReady(d.b, "cart", 1)
	d.awaitCell("[role=gridcell]", "cart on a: Healthy, 2 of 2 ready | cart on b: Unhealthy, 1 of 2 ready")
	reportReady(d.b, "cart", 2)
	d.await(".tile", "Clusters ready2 of 2", "Workloads healthy1 of 1")

	d.press("gc")
	d.await("[role=rowheader]", "aenv=prod · ring=first")
	d.hub.Atoll("cordon", "b")
	d.await("[aria-rowindex='3']", "Cordoned")
	d.hub.Atoll("uncordon", "b")
	d.press(kb.ArrowDown, kb.Enter)
	testbed.Eventually(d.t, d.has("location.hash", "#/workloads?clusters=b"))
}

func (d *dashboardTrial) keepsMarkupAsText() {
	byLabel := strings.Replace(propagation("prod", configMaps+`, {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}`, ""),
		"clusterNames: []", "labelSelector: {matchLabels: {env: prod}}", 1)
	override := func(name, cluster, edit string) string {
		return fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: %s}, spec: {resourceSelectors: [%s],
  overrideRules: [{targetCluster: {clusterNames: [%s]}, overriders: {plaintext: [%s]}}]}}`, name, configMaps, cluster, edit)
	}
	d.hub.Apply(byLabel,
		override("good", "a", fmt.Sprintf(`{operator: replace, path: /data/banner, value: %q}`, dashboardMarkup)),
		override("bad", "b", fmt.Sprintf(`{operator: replace, path: %q, value: x}`, "/data/banner/"+dashboardMarkup)),
		configMap("flags", "banner: plain"),
		fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %q}}`, dashboardMarkup))
	noMarkup := d.has("document.querySelector('main img, main b') === null", "true")

	d.press("gw")
	d.await("[role=rowheader]", dashboardMarkup, "flags")
	testbed.Now(d.t, noMarkup)
	d.filter("flags" + kb.Enter)
	d.await("[aria-rowindex='2']", "flags")
	d.press(kb.End)
	d.awaitCell("#active-cell", "flags on b: Stuck")
	d.press(kb.Enter)
	d.await(".notice", dashboardMarkup)
	d.await("ins", dashboardMarkup)
	d.await("[data-key='Why here']", "Chosen", "PropagationPolicy "+d.hub.Namespace+"/prod")
	d.await(".chip.chosen", "b")
	testbed.Now(d.t, noMarkup)

	d.do(chromedp.Navigate(d.address("search?kind=roles.rbac.authorization.k8s.io&namespace=" + d.hub.Namespace)))
	d.await("tbody tr", dashboardMarkup+"a", dashboardMarkup+"b")
	d.filter("IMG @b")
	d.await(".summary", "1 of 2 objects")
	testbed.Now(d.t, noMarkup)
	d.hub.Delete("overridepolicy/bad")
	d.b.Await("configmap/flags")
}

func (d *dashboardTrial) steersARollout() {
	d.hub.Apply(`{apiVersion: atoll.dev/v1alpha1, kind: RolloutPolicy, metadata: {name: rings}, spec: {resourceSelectors: [{kind: Deployment}], stages: [
  {name: first, clusterSelector: {matchLabels: {ring: first}}, healthGate: Applied}, {name: second, requireApproval: true}]}}`)
	d.do(chromedp.Navigate(d.address("workload?group=apps&kind=Deployment&name=cart&namespace=" + d.hub.Namespace)))
	const phase = "[data-key=Rollout] > header > .badge"
	d.await(phase, "Complete")
	d.hub.Apply(deployment("cart", "cart:2", 2))
	d.await(phase, "To approve")
	d.await("[data-key=Placement]", "Behind")
	d.await("[aria-current=step]", "second")

	d.choose("Pause")
	d.await(phase, "Paused")
	d.choose("Resume")
	d.await(phase, "To approve")
	testbed.Now(d.t, d.b.Has("deployment/cart", image, "cart:1"))

	d.press("ga")
	d.await("[data-key=Rollouts]", "cart")
	d.choose("Approve")
	d.await("dialog", "Start the stage second?")
	d.choose("Approve")
	d.b.Await("deployment/cart", image, "cart:2")

	d.do(chromedp.Navigate(d.address("workload?group=apps&kind=Deployment&name=cart&namespace=" + d.hub.Namespace)))
	d.await(phase, "Progressing")
	d.choose("Undo")
	d.await("dialog", "Undo this rollout?")
	d.choose("Undo")
	testbed.Eventually(d.t, d.a.Has("deployment/cart", image, "cart:1"), d.b.Has("deployment/cart", image, "cart:1"))
}

func (d *dashboardTrial) approvesAHold() {
	d.press("ga")
	d.hub.Patch("cluster/b", `{metadata: {labels: {env: test}}}`)
	d.await("[data-key='Held removals']", "2 objects would leave 1 cluster", "labels of cluster b changed", dashboardMarkup)

	// Enter alone, on a dialog that has just opened, agrees to nothing.
	d.choose("Approve removal")
	d.await("dialog :focus", "Cancel")
	d.press(kb.Enter)
	testbed.Consistently(d.t, d.b.Has("configmap/flags"))
	d.choose("Approve removal")
	d.choose("Remove them")
	d.b.AwaitGone("configmap/flags")
	d.await("main", "No removal is held")
}

func (d *dashboardTrial) drawsOnlyWhatIsInSight() {
	var many []string
	for i := range 60 {
		many = append(many, configMap(fmt.Sprintf("many-%02d", i), "banner: plain"))
	}
	d.hub.Apply(many...)
	d.press("gw")
	d.await(".summary", "63")
	testbed.Now(d.t, d.has("document.querySelectorAll('[role=row]').length < 30", "true"))
	d.do(chromedp.KeyEvent(kb.End, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	d.await("#active-cell", "many-59")
}

func (d *dashboardTrial) letsOneBrowserIn() {
	testbed.Now(d.t, d.has("location.href.includes('token')", "false"))
	d.do(chromedp.Reload())
	d.await("#liveness", "Live")
	second := d.another()
	second.do(chromedp.Navigate(d.address("clusters")))
	second.await("[role=rowheader]", "benv=test")

	// Another name for the same server has storage of its own, as another browser would.
	second.do(chromedp.Navigate(strings.Replace(d.link, "127.0.0.1", "localhost", 1)))
	second.await("main", "This browser has not been let in")
	second.close()
}

func (d *dashboardTrial) servesATenant() {
	d.hub.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: ann}, subjects: [{kind: User, name: ann}],
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}`)
	config, err := clientcmd.LoadFromFile(d.hub.Kubeconfig)
	if err != nil {
		d.t.Fatal(err)
	}
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = "ann"
	kubeconfig := filepath.Join(d.t.TempDir(), "ann.kubeconfig")
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		d.t.Fatal(err)
	}
	link, process := startDashboard(d.t, kubeconfig)
	ann := d.another()
	defer ann.close()
	ann.do(chromedp.Navigate(link))
	ann.await("#top", "ann at", "Live")
	ann.awaitCell("[role=gridcell]", "cart on b")
	ann.press("gc")
	ann.await("main", "You may not see the clusters")
	ann.press("ga")
	ann.await("main", "You may not see the removal guard's holds", "Undone")
	ann.choose("Resume")
	ann.await("dialog", "Resume this rollout?")
	ann.choose("Resume")
	ann.await("dialog", "The hub refused", `"ann" cannot`)
	ann.press(kb.Escape)

	base, _, _ := strings.Cut(link, "#")
	ann.do(chromedp.Navigate(base + "#/workload?kind=ConfigMap&namespace=default&name=x"))
	ann.await("main", "You may not see its placement", "You may not see this object")

	process.Kill()
	ann.await("#banners", "The dashboard has stopped")
}

func (d *dashboardTrial) tellsOfAnOutageAndAPause() {
	d.toFront()
	d.await("#liveness", "Live")
	backup := filepath.Join(d.t.TempDir(), "backup")
	d.hub.Atoll("backup", backup)
	d.hub.Kill()
	d.await("#banners", "The hub cannot be reached", "What you see is from about")
	d.await(".stale #liveness", "Not live")

	if err := os.RemoveAll(d.hub.DataDir); err != nil {
		d.t.Fatal(err)
	}
	if _, err := testbed.TryAtoll("restore", backup, "--data-dir", d.hub.DataDir); err != nil {
		d.t.Fatal(err)
	}
	d.hub.Restart()
	d.await("#banners", "The hub is paused")
	d.await("body:not(.stale) #liveness", "Live")
}
