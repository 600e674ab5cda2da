package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/join"
)

// installTimeout leaves time to pull the image.
const installTimeout = 3 * time.Minute

// checkMode refuses the flags that a mode would ignore, and reports whether it is pull.
func checkMode(cmd *cobra.Command, mode, image string) (pull bool, _ error) {
	pull = strings.EqualFold(mode, "pull")
	foreign := []string{"image", "hub", "storage-class", "dry-run"}
	switch {
	case pull && image == "":
		return false, errors.New("pull mode runs an agent in the member; name Atoll's image with --image")
	case pull:
		foreign = []string{"endpoint"}
	case !strings.EqualFold(mode, "push"):
		return false, fmt.Errorf("there is no mode %q; give --mode push or --mode pull", mode)
	}
	for _, name := range foreign {
		if cmd.Flags().Changed(name) {
			return false, fmt.Errorf("--%s has no meaning in %s mode; remove it, or change --mode", name, mode)
		}
	}
	return pull, nil
}

func joinByPull(cmd *cobra.Command, hub *join.Hub, req join.Installation, timeout time.Duration) error {
	done := waitingFor(cmd, "%s to take the agent's manifests", req.Name)
	grant, err := hub.Install(cmd.Context(), req)
	if done(); err != nil {
		return err
	}
	printGrant(cmd.OutOrStdout(), req.Name, grant)
	warnOfLoopback(cmd.OutOrStdout(), cmp.Or(req.Hub, hub.URL()))
	return awaitReady(cmd, hub, req.Name, timeout)
}

// printManifests prints no secret, so that its output can be committed.
func printManifests(ctx context.Context, w io.Writer, hub *join.Hub, req join.Installation) error {
	objects, secret, err := hub.Manifests(ctx, req)
	if err != nil {
		return err
	}
	command := "atoll token " + req.Name
	if req.Hub != "" {
		command += " --hub " + req.Hub
	}
	for _, key := range slices.Sorted(maps.Keys(req.Labels)) {
		command += " --label " + key + "=" + req.Labels[key]
	}
	say(w, "# Apply this to the member. Then give the agent its token:")
	say(w, "#   %s > token", command)
	say(w, "#   kubectl --kubeconfig MEMBER -n %s create secret generic %s --from-file %s=token", join.Namespace, secret, atoll.AgentTokenKey)
	for _, object := range objects {
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}

func warnOfLoopback(w io.Writer, address string) {
	if u, err := url.Parse(address); err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		say(w, "The agent will dial %s, which in a Pod is the Pod itself. If the hub is elsewhere, join again with --hub URL.", address)
	}
}
