package testbed

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"atoll.dev/atoll/internal/testbed/child"
)

// An Agent is a running atoll agent. It reaches both its hub and its member by way of the member's Link.
type Agent struct {
	// DataDir is the agent's data folder, and Token the one that it has used.
	DataDir, Token string

	t       testing.TB
	link    *Link
	process *child.Process
}

// joinByAgent returns once the member is Ready. From then on the link's faults are on the way to the hub.
func joinByAgent(hub *server, name string, link *Link, flags ...string) (*Agent, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	link.gate = newGate(listener)
	go link.gate.forward(hub.address)
	a, err := startAgent(hub, name, link, "https://"+listener.Addr().String(), flags...)
	if a == nil {
		err = errors.Join(err, listener.Close())
	}
	return a, err
}

// startAgent starts one that dials the given addresses, and returns once the member is Ready.
func startAgent(hub *server, name string, link *Link, addresses string, flags ...string) (*Agent, error) {
	token, err := tryAtoll(hub.kubeconfig(), append([]string{"token", name, "--hub", addresses}, flags...)...)
	if err != nil {
		return nil, err
	}
	a := &Agent{DataDir: newDir("agent"), Token: strings.TrimSpace(token), link: link}
	if err := a.start("--token", a.Token); err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", hub.kubeconfig())
	if err != nil {
		return a, err
	}
	config.QPS = -1
	client := kubernetes.NewForConfigOrDie(config).RESTClient()
	return a, a.process.Await(func() error {
		body, err := client.Get().AbsPath("/apis/cluster.karmada.io/v1alpha1/clusters", name).DoRaw(context.Background())
		c := Object{&unstructured.Unstructured{}}
		if err == nil && (c.UnmarshalJSON(body) != nil || c.Field(Condition("Ready", "status")) != "True") {
			err = errors.New(c.Field(Condition("Ready", "message")))
		}
		return err
	})
}

func (a *Agent) start(flags ...string) error {
	cmd, err := atoll(os.DevNull, append([]string{"agent", "--data-dir", a.DataDir, "--member-kubeconfig", a.link.agentKubeconfig}, flags...)...)
	if err == nil {
		a.process, err = group.Start(cmd)
	}
	return err
}

// lend ties the agent, if there is one, to a test.
func (a *Agent) lend(t testing.TB) *Agent {
	if a != nil {
		a.t = t
		t.Cleanup(func() {
			a.process.Kill()
			_ = a.link.gate.Close()
		})
		showLog(t, "an agent", a.process)
	}
	return a
}

// Process returns the agent's latest process, to stop or kill it, and for its log.
func (a *Agent) Process() *child.Process { return a.process }

// Restart kills the agent if it is running, and starts it again without its token and with any further flags.
func (a *Agent) Restart(flags ...string) {
	a.t.Helper()
	a.process.Kill()
	must(a.t, a.start(flags...))
	showLog(a.t, "a restarted agent", a.process)
}
