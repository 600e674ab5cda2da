package e2e

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
)

// dashboardTimings runs in a page that has just begun to load. It waits for the grid to be whole and live, and then
// scrolls down and across it, a step each frame, and types into its filter. All times are in milliseconds.
const dashboardTimings = `(async () => {
  const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  const painted = () => frame().then(() => new Promise((resolve) => setTimeout(resolve)));
  while (!document.querySelector(".matrix .body .row") || document.querySelector("#liveness").textContent !== "Live") await frame();
  await painted();
  const times = { "first-paint-ms": performance.getEntriesByName("first-contentful-paint")[0].startTime, "grid-ms": performance.now() };

  const grid = document.querySelector(".matrix");
  for (const [name, down, across] of [["down", 100, 0], ["across", 0, 100], ["jump", 1500, 100]]) {
    grid.scrollTo(0, 0);
    const frames = [];
    for (let last = await frame(); frames.length < 200; ) {
      grid.scrollBy(across, down);
      const now = await frame();
      frames.push(now - last);
      last = now;
    }
    frames.sort((a, b) => a - b);
    Object.assign(times, { [name + "-median-ms"]: frames[100], [name + "-p95-ms"]: frames[190] });
  }
  times.elements = document.querySelectorAll("*").length;

  const filter = document.querySelector("input[name=filter]");
  const began = performance.now();
  filter.value = "1";
  filter.dispatchEvent(new Event("input"));
  await painted();
  times["filter-ms"] = performance.now() - began;
  return JSON.stringify(times);
})()`

// BenchmarkDashboard measures the page of a hub that is running already, such as that of "go run ./bench fleet".
func BenchmarkDashboard(b *testing.B) {
	kubeconfig := os.Getenv("ATOLL_BENCH_KUBECONFIG")
	if kubeconfig == "" {
		b.Skip("set ATOLL_BENCH_KUBECONFIG to the kubeconfig of a hub with many workloads")
	}
	tab := newDashboardTab(b, dashboardChromium(b))
	tab.do(chromedp.Navigate("about:blank"))
	link, _ := startDashboard(b, kubeconfig)
	tab.do(chromedp.Navigate(link))
	answer, err := tab.eval(dashboardTimings)
	if err != nil {
		b.Fatal(err)
	}
	var times map[string]float64
	if err := json.Unmarshal([]byte(answer), &times); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
	for unit, value := range times {
		b.ReportMetric(value, unit)
	}
}
