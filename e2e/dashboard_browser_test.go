package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"atoll.dev/atoll/internal/testbed"
	"atoll.dev/atoll/internal/testbed/child"
)

// dashboardChromium returns the browser to test with.
func dashboardChromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{cmp.Or(os.Getenv("ATOLL_CHROMIUM"), "chromium"), "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		} else if os.Getenv("ATOLL_CHROMIUM") != "" {
			t.Fatalf("ATOLL_CHROMIUM names no program: %v", err)
		}
	}
	const missing = "no Chromium is on the PATH; install one, or set ATOLL_CHROMIUM"
	if stockBin != "" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

var dashboardLink = regexp.MustCompile(`http://127\.0\.0\.1:\d+/#token=\w+`)

// startDashboard runs atoll dashboard, and returns its link.
func startDashboard(t testing.TB, kubeconfig string) (link string, p *child.Process) {
	t.Helper()
	p = testbed.Start(t, "dashboard", "--kubeconfig", kubeconfig)
	testbed.Eventually(t, func() error {
		if link = dashboardLink.FindString(p.Log()); link == "" {
			return fmt.Errorf("atoll dashboard has printed no link: %s", p.Log())
		}
		return nil
	})
	return link, p
}

// A dashboardTab is a tab of a headless browser. A script error or a breach of the content policy fails its test.
type dashboardTab struct {
	t     testing.TB
	ctx   context.Context
	close func()
}

// newDashboardTab starts a browser. As root, and only then, chromedp turns its sandbox off.
func newDashboardTab(t testing.TB, chromium string) *dashboardTab {
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1440, 900), chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(cancel)
	return (&dashboardTab{t: t, ctx: ctx}).another()
}

// another opens a tab of the same browser.
func (b *dashboardTab) another() *dashboardTab {
	ctx, cancel := chromedp.NewContext(b.ctx)
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Type == chromedp.ConsoleError && m.Source != "network") {
				b.t.Errorf("the page reported at %s:%d: %s", m.URL, m.Line+1, m)
			}
		}
	}()
	b.t.Cleanup(func() {
		cancel()
		<-ended
	})
	return &dashboardTab{b.t, ctx, cancel}
}

func (b *dashboardTab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// toFront makes the tab visible again, without which it neither draws nor follows the hub.
func (b *dashboardTab) toFront() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *dashboardTab) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// filter types into the field that "/" leads to. Unlike a keyboard, chromedp sends the character of a key that was taken.
func (b *dashboardTab) filter(text string) {
	b.t.Helper()
	b.press("/", kb.Backspace, text)
}

// eval returns the value of an expression as text, having waited for it if it is a promise.
func (b *dashboardTab) eval(expression string) (string, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
}

func (b *dashboardTab) has(expression, want string) testbed.Check {
	return func() error {
		got, err := b.eval(expression)
		if err == nil && !strings.Contains(got, want) {
			return fmt.Errorf("%s lacks %q: %s", expression, want, got)
		}
		return err
	}
}

// await waits until the text of what a selector picks has all that is wanted.
func (b *dashboardTab) await(selector string, wants ...string) {
	b.t.Helper()
	for _, want := range wants {
		testbed.Eventually(b.t, b.has(fmt.Sprintf("Array.from(document.querySelectorAll(%q), (e) => e.textContent).join(' | ')", selector), want))
	}
}

// awaitCell waits until a cell of the grid tells a screen reader something.
func (b *dashboardTab) awaitCell(selector, want string) {
	b.t.Helper()
	testbed.Eventually(b.t, b.has(fmt.Sprintf("Array.from(document.querySelectorAll(%q), (e) => e.ariaLabel).join(' | ')", selector), want))
}

// choose presses Tab until a control with that text has the focus, and then Enter.
func (b *dashboardTab) choose(text string) {
	b.t.Helper()
	focused := b.has(`"<" + (document.activeElement.ariaLabel ?? document.activeElement.textContent) + ">"`, "<"+text+">")
	testbed.Eventually(b.t, func() error {
		err := focused()
		if err != nil {
			b.press("\t")
		}
		return err
	})
	b.press("\r")
}
