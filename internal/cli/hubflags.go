package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/hubclient"
)

// hubFlags say which hub a command talks to, the way kubectl's flags do.
type hubFlags struct {
	*genericclioptions.ConfigFlags
	cmd *cobra.Command
}

// addHubFlags gives cmd kubectl's --kubeconfig, --context and -n.
func addHubFlags(cmd *cobra.Command) *hubFlags {
	// ConfigFlags offers a flag for each field that is not nil.
	f := &genericclioptions.ConfigFlags{KubeConfig: new(string), Context: new(string), Namespace: new(string)}
	f.WithDiscoveryBurst(300).AddFlags(cmd.Flags())
	cmd.Flag("kubeconfig").Usage = "the hub's kubeconfig (default $KUBECONFIG, then ~/.kube/config)"
	cmd.Flag("context").Usage = "the hub's context in that kubeconfig"
	cmd.Flag("namespace").Usage = "the namespace on the hub"
	hub := &hubFlags{f, cmd}
	hub.completeFlags(cmd)
	return hub
}

// connect returns the client configuration of the hub, having checked that a hub answers there.
func (f *hubFlags) connect(ctx context.Context) (*rest.Config, error) {
	const wayOut = "point --kubeconfig or KUBECONFIG at the admin.kubeconfig that atoll serve wrote"
	config, err := f.ToRESTConfig()
	// With no configuration at all, kubectl's loader guesses at localhost:8080.
	if clientcmd.IsEmptyConfig(err) || (err == nil && config.Host == clientcmd.ClusterDefaults.Server) {
		return nil, errors.New("no hub is configured; " + wayOut)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load the hub's kubeconfig (%w); %s", err, wayOut)
	}
	config.QPS = -1
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the hub's kubeconfig (%w); %s", err, wayOut)
	}

	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	defer waitingFor(f.cmd, "the hub at %s to answer", config.Host)()
	switch err := client.RESTClient().Get().AbsPath("apis", cluster.GroupVersion.String()).Do(ctx).Error(); {
	case err == nil:
		return config, nil
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("the cluster at %s is not an Atoll hub; %s", config.Host, wayOut)
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return nil, fmt.Errorf("the server at %s does not accept your credentials, which may have expired; have new ones issued with atoll kubeconfig --user, or %s", config.Host, wayOut)
	default:
		return nil, fmt.Errorf("no hub answers at %s (%w); start one with atoll serve, or %s", config.Host, err, wayOut)
	}
}

// client returns one for the hub's own API.
func (f *hubFlags) client(ctx context.Context) (*hubclient.Client, error) {
	config, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	return hubclient.New(config)
}
