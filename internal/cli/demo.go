package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/dashboard"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/sandbox"
)

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try Atoll on a hub and three simulated clusters",
		Long: `Start a hub and three members on this machine, place a sample on them, and run until interrupted.

The members are real Kubernetes control planes, over nodes that run no containers.
Every run starts empty. The demo also serves the dashboard, and prints its address.`,
		Example: `  atoll demo
  atoll demo --dir demo   # keep the kubeconfigs and logs`,
		Args: noArguments,
	}
	dir := cmd.Flags().String("dir", "", "the `folder` to leave kubeconfigs and logs in (default: a temporary one, removed at exit)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Closing the terminal should tidy up as Ctrl-C does.
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
		defer stop()
		out := cmd.OutOrStdout()
		fmt.Fprintln(out, "Starting a hub and three members...")
		done := waitingFor(cmd, "the servers to start and the sample to run")
		defer done()
		return sandbox.RunDemo(ctx, *dir, func(ctx context.Context, demo *sandbox.Demo) error {
			done()
			server, err := dashboard.Listen(dashboard.Options{Hub: demo.Config})
			if err != nil {
				return err
			}
			printServers(out, demo)
			printNextSteps(out, demo, server.Link())
			return server.Serve(ctx)
		})
	}
	return cmd
}

func printServers(out io.Writer, demo *sandbox.Demo) {
	var rows [][]string
	for _, s := range append([]*sandbox.Server{demo.Hub}, demo.Members...) {
		rows = append(rows, []string{s.Name, s.Labels.String(), fmt.Sprint(s.PID()), s.Kubeconfig})
	}
	var p page
	p.table(rows, "NAME", "LABELS", "PID", "KUBECONFIG")
	fmt.Fprint(out, p.String())
}

// The commands have no comments beside them, which some shells would not take when pasted.
const nextSteps = `
The Deployment %[1]s runs in full on all three members, and %[6]s is divided among them.
In another terminal, look around:

    export KUBECONFIG=%[2]s
    kubectl get clusters
    kubectl get propagationpolicy %[1]s -o yaml
    %[3]s status deployment/%[1]s

Ask why something is where it is, and what a change would do before you make it:

    %[3]s why -n shop deployment/search
    %[3]s plan -f %[10]s

See every member as one cluster, and reach a Pod through the hub:

    kubectl --context fleet get pods
    kubectl --context fleet logs -l app=%[1]s

Change %[1]s on the hub, and see a member follow:

    kubectl scale deployment %[1]s --replicas=3
    kubectl rollout status deployment %[1]s
    kubectl --kubeconfig %[4]s get pods

Roll out a good image and a bad one, in stages. The first stops for your approval; the second never leaves %[5]s:

    kubectl -n shop set image deployment/cart cart=registry.example/cart:2.5
    kubectl -n shop set image deployment/checkout checkout=never-ready
    %[3]s rollout status -n shop

Once cart awaits approval, "%[3]s approve -n shop deployment/cart" lets it go on,
and "%[3]s rollout undo -n shop deployment/checkout" takes the bad image back.

Take a member out of the policy's reach:

    kubectl label cluster %[5]s env=spare --overwrite
    %[3]s status deployment/%[1]s

Put it back:

    kubectl label cluster %[5]s env=staging --overwrite

Make %[7]s stop answering. Within a minute the others take over its share of %[6]s:

    kill -STOP %[8]d
    kubectl --kubeconfig %[4]s wait deployment/%[6]s --for=jsonpath=.status.availableReplicas=3 --timeout=3m
    %[3]s status deployment/%[6]s

Bring it back, and its old copy goes:

    kill -CONT %[8]d
    kubectl --kubeconfig %[9]s wait deployment/%[6]s --for=delete --timeout=3m

Watch it all in the dashboard. The link lets one browser in; %[3]s dashboard makes another:

  %[11]s

Press Ctrl-C to stop.
`

func printNextSteps(out io.Writer, demo *sandbox.Demo, link string) {
	watched, stopped, spare := demo.Members[0], demo.Members[1], demo.Members[2]
	fmt.Fprintf(out, nextSteps, sandbox.DuplicatedSample, shellWord(demo.Hub.Kubeconfig), shellWord(ownCommand()), shellWord(watched.Kubeconfig), spare.Name,
		sandbox.DividedSample, stopped.Name, stopped.PID(), shellWord(stopped.Kubeconfig), shellWord(demo.Change), link)
}

// ownCommand returns what to type in any folder to run this binary, which go run leaves off the PATH.
func ownCommand() string {
	self, err := os.Executable()
	if onPath, _ := exec.LookPath("atoll"); err != nil || onPath == self {
		return "atoll"
	}
	return self
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(phrase.Line(s), "'", `'\''`) + "'"
}
