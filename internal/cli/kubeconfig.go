package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"atoll.dev/atoll/internal/proxy"
)

func newKubeconfig() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kubeconfig [MEMBER] [--user NAME]",
		Short: "Print a kubeconfig for the fleet or one member, or issue one for a person or a pipeline",
		Long: `Print a kubeconfig that shows all members as one cluster or, given a name, reaches that member through the hub.
It holds your own credentials for the hub and grants nothing more. Keep it as private as the kubeconfig that it is made from.

With --user it holds a new certificate for that user, which expires, and leads to the hub and the fleet.
The user has only the rights that are bound to it, with --role or with kubectl.`,
		Example: `  (umask 077; atoll kubeconfig > fleet.yaml; atoll kubeconfig paris > paris.yaml)
  kubectl --kubeconfig fleet.yaml get pods -A
  (umask 077; atoll kubeconfig --user ann --role tenant -n shop --ttl 720h > ann.yaml)`,
		Args: takes("the name of one member or none", 0, 1),
	}
	hubFlags := addHubFlags(cmd)
	cmd.ValidArgsFunction = hubFlags.completeMember
	user := addUserFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := user.check(cmd, *hubFlags.Namespace); err != nil {
			return err
		}
		hub, err := hubFlags.connect(cmd.Context())
		if err == nil && len(args) == 1 {
			err = checkProxied(cmd.Context(), hub, args[0])
		}
		if err != nil {
			return err
		}
		var config *clientcmdapi.Config
		if user.name != "" {
			config, err = user.issue(cmd, hub, *hubFlags.Namespace)
		} else if config, err = hubFlags.ownKubeconfig(hub); err != nil {
			err = fmt.Errorf("cannot copy the hub's kubeconfig (%w); give one that has a context for the hub with --kubeconfig", err)
		}
		switch {
		case err != nil:
		case len(args) == 1:
			err = narrowTo(config, args[0], proxy.Path(args[0]))
		case user.name == "":
			err = narrowTo(config, proxy.FleetContext, proxy.FleetPath)
		}
		if err != nil {
			return err
		}
		content, err := clientcmd.Write(*config)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(content)
		}
		return err
	}
	return cmd
}

// checkProxied refuses a name that no member has. A member that is down, or closed to the caller, may not stay so.
func checkProxied(ctx context.Context, hub *connection, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if name != proxy.All && len(validation.IsDNS1123Subdomain(name)) > 0 ||
		apierrors.IsNotFound(hub.Probe(ctx, proxy.Path(name), "version")) {
		return fmt.Errorf("the hub has no member named %q; kubectl get clusters lists those that it has", name)
	}
	return nil
}

// ownKubeconfig returns the caller's context for the hub, in a kubeconfig that needs no other file.
func (f *hubFlags) ownKubeconfig(hub *connection) (*clientcmdapi.Config, error) {
	loaded, err := hub.loader.RawConfig()
	if err != nil {
		return nil, err
	}
	config := loaded.DeepCopy()
	config.CurrentContext = cmp.Or(*f.Context, config.CurrentContext)
	if err := clientcmdapi.MinifyConfig(config); err != nil {
		return nil, err
	}
	current := config.Contexts[config.CurrentContext]
	current.Namespace = cmp.Or(*f.Namespace, current.Namespace)
	return config, clientcmdapi.FlattenConfig(config)
}

// narrowTo leaves a kubeconfig for the hub with one context, which leads to a path there.
func narrowTo(config *clientcmdapi.Config, name, path string) error {
	proxy.AddContext(config, name, path)
	config.CurrentContext = name
	return clientcmdapi.MinifyConfig(config)
}
