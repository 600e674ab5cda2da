package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/join"
	"atoll.dev/atoll/internal/object"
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
	f.AddFlags(cmd.Flags())
	cmd.Flag("kubeconfig").Usage = "the hub's kubeconfig (default $KUBECONFIG, then ~/.kube/config)"
	cmd.Flag("context").Usage = "the hub's context in that kubeconfig"
	cmd.Flag("namespace").Usage = "the namespace on the hub"
	hub := &hubFlags{f, cmd}
	hub.completeFlags(cmd)
	return hub
}

// A connection is to a hub that has answered.
type connection struct {
	*hubclient.Client
	loader clientcmd.ClientConfig
	config *rest.Config
	// namespace is the one given by -n if narrowed, and otherwise the context's.
	namespace string
	narrowed  bool
}

const (
	connectTimeout = 20 * time.Second
	findTheHub     = "point --kubeconfig or KUBECONFIG at the admin.kubeconfig that atoll serve wrote"
)

func (f *hubFlags) connect(ctx context.Context) (*connection, error) {
	hub, err := f.load()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	host := hub.config.Host
	defer waitingFor(f.cmd, "the hub at %s to answer", host)()
	switch err := hub.Probe(ctx, "apis", cluster.GroupVersion.String()); {
	case err == nil:
		return hub, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, fmt.Errorf("interrupted before the hub at %s answered", host)
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("the cluster at %s is not an Atoll hub; %s", host, findTheHub)
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return nil, fmt.Errorf("the server at %s does not accept your credentials, which may have expired; have new ones issued with atoll kubeconfig --user, or %s", host, findTheHub)
	default:
		return nil, fmt.Errorf("no hub answers at %s (%w); start one with atoll serve, or %s", host, err, findTheHub)
	}
}

// load reads the kubeconfig once, since it may be a pipe.
func (f *hubFlags) load() (hub *connection, err error) {
	hub = &connection{loader: f.ToRawKubeConfigLoader()}
	hub.config, err = hub.loader.ClientConfig()
	// With no configuration at all, kubectl's loader guesses at localhost:8080.
	if clientcmd.IsEmptyConfig(err) || (err == nil && hub.config.Host == clientcmd.ClusterDefaults.Server) {
		return nil, errors.New("no hub is configured; " + findTheHub)
	}
	if err == nil {
		hub.namespace, hub.narrowed, err = hub.loader.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load the hub's kubeconfig (%w); %s", err, findTheHub)
	}
	hub.config.QPS = -1
	if hub.Client, err = hubclient.New(hub.config); err != nil {
		return nil, fmt.Errorf("cannot use the hub's kubeconfig (%w); %s", err, findTheHub)
	}
	return hub, nil
}

// find connects, and returns where the hub would have the object that KIND/NAME or KIND NAME names.
func (f *hubFlags) find(ctx context.Context, args ...string) (hub *connection, ref object.Ref, err error) {
	subject, err := hubclient.ParseSubject(args...)
	if err == nil {
		hub, err = f.connect(ctx)
	}
	if err == nil {
		ref, err = hub.Locate(ctx, subject, hub.namespace)
	}
	return hub, ref, err
}

// membership connects for a command that changes the hub's members.
func (f *hubFlags) membership(ctx context.Context) (*join.Hub, error) {
	hub, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	return join.NewHub(hub.config)
}

// activeMembership is membership for a command that must not act on members by a restored hub's old records.
func (f *hubFlags) activeMembership(ctx context.Context) (*join.Hub, error) {
	hub, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	switch recovery, err := hub.Recovery(ctx); {
	case err != nil:
		return nil, fmt.Errorf("cannot tell whether the hub is paused: %w", err)
	case recovery.Paused:
		return nil, errors.New("the hub was restored and is paused, so nothing is changed on members; first run atoll resume")
	}
	return join.NewHub(hub.config)
}
