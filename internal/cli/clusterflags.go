package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clusterFlags say how a command reaches a cluster other than the hub.
type clusterFlags struct {
	kubeconfig, context string
	// These are for messages: what the cluster is to the command, and the names of the two flags.
	role, kubeconfigFlag, contextFlag string
}

func addClusterFlags(cmd *cobra.Command, role, kubeconfigFlag, contextFlag, usage string) *clusterFlags {
	f := &clusterFlags{role: role, kubeconfigFlag: kubeconfigFlag, contextFlag: contextFlag}
	cmd.Flags().StringVar(&f.kubeconfig, kubeconfigFlag, "", usage)
	cmd.Flags().StringVar(&f.context, contextFlag, "", "the "+role+"'s context in that kubeconfig")
	return f
}

func addMemberFlags(cmd *cobra.Command, usage string) *clusterFlags {
	return addClusterFlags(cmd, "member", "member-kubeconfig", "member-context", usage)
}

func (f *clusterFlags) given() bool { return f.kubeconfig != "" || f.context != "" }

// config reads the named file alone. Falling back as kubectl does would pick a cluster that was not asked for.
func (f *clusterFlags) config() (*rest.Config, error) {
	if f.kubeconfig == "" {
		return nil, fmt.Errorf("no %s is given; name its kubeconfig with --%s", f.role, f.kubeconfigFlag)
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: f.kubeconfig}
	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("cannot load the %s's kubeconfig: %w", f.role, err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, f.context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%s has no current context with a cluster; choose one with --%s", f.kubeconfig, f.contextFlag)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", f.kubeconfig, err)
	}
	return config, nil
}

// configOrOwn falls back on the cluster that this process runs in, which is never behind the proxy to the hub.
func (f *clusterFlags) configOrOwn() (*rest.Config, error) {
	if f.given() {
		return f.config()
	}
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, errors.New("no member is given, and this is no Pod with a ServiceAccount; name its kubeconfig with --member-kubeconfig")
	}
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	return config, nil
}
