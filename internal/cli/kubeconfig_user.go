package cli

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/agent/invite"
	"atoll.dev/atoll/internal/proxy"
)

// userFlags say whom a kubeconfig is issued for.
type userFlags struct {
	name, role, hub string
	groups          []string
	life            time.Duration
}

func addUserFlags(cmd *cobra.Command) *userFlags {
	f := &userFlags{}
	cmd.Flags().StringVar(&f.name, "user", "", "issue a new certificate for the user of this `name`")
	cmd.Flags().StringArrayVar(&f.groups, "group", nil, "a `group` of that user; may be repeated")
	cmd.Flags().DurationVar(&f.life, "ttl", 24*time.Hour, "how long the certificate lasts; at most 366 days")
	cmd.Flags().StringVar(&f.role, "role", "", "also bind the user to a role: viewer, tenant or admin, in the namespace of -n if that is given")
	cmd.Flags().StringVar(&f.hub, "hub", "", "the `URL` at which the user reaches the hub (default: your kubeconfig's server)")
	_ = cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(readyRoles, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *userFlags) check(cmd *cobra.Command, namespace string) error {
	switch {
	case f.name == "" && slices.ContainsFunc([]string{"user", "group", "ttl", "role", "hub"}, cmd.Flags().Changed):
		return errors.New("--group, --ttl, --role and --hub are for a new certificate; say whose with --user NAME")
	case f.role != "" && !slices.Contains(readyRoles, f.role):
		return fmt.Errorf("there is no ready-made role %q; give --role viewer, tenant or admin", f.role)
	case f.role == "tenant" && namespace == "":
		return errors.New("a tenant has a namespace; name it with -n")
	case f.role == "admin" && namespace != "":
		return errors.New("the role admin covers the whole hub; leave out -n, or give --role tenant")
	case strings.Contains(f.hub, ","):
		return errors.New("a kubeconfig leads to one address; give a single URL with --hub")
	case f.hub != "":
		return invite.CheckHub(f.hub)
	}
	return nil
}

// issue returns a kubeconfig for the hub and the fleet, with a key that is made here and goes nowhere else.
func (f *userFlags) issue(cmd *cobra.Command, hub *connection, namespace string) (*clientcmdapi.Config, error) {
	key, issued, err := f.certify(cmd.Context(), hub)
	if err != nil {
		return nil, fmt.Errorf("cannot issue a certificate for %s: %w", f.name, err)
	}
	if f.role != "" {
		if err := bindRole(cmd, hub.config, f.name, f.role, namespace); err != nil {
			return nil, err
		}
	}
	say(cmd.ErrOrStderr(), "The kubeconfig for %s expires at %s. Keep it private.", f.name, issued.Expires.UTC().Format(time.RFC3339))
	server := &clientcmdapi.Cluster{Server: hub.config.Host, TLSServerName: hub.config.ServerName, CertificateAuthorityData: []byte(issued.Authority)}
	if f.hub != "" {
		server.Server, server.TLSServerName = f.hub, ""
	}
	const name = "atoll"
	config := &clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{f.name: {ClientCertificateData: []byte(issued.Certificate), ClientKeyData: key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: f.name, Namespace: namespace}},
		CurrentContext: name,
	}
	proxy.AddContext(config, proxy.FleetContext, proxy.FleetPath)
	return config, nil
}

func (f *userFlags) certify(ctx context.Context, hub *connection) (key []byte, issued v1alpha1.CredentialStatus, _ error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, issued, err
	}
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(private)
	public, publicErr := x509.MarshalPKIXPublicKey(private.Public())
	if err := cmp.Or(keyErr, publicErr); err != nil {
		return nil, issued, err
	}
	issued, err = hub.Issue(ctx, v1alpha1.CredentialSpec{
		User: f.name, Groups: f.groups, ExpirationSeconds: int64(f.life.Seconds()),
		PublicKey: string(pem.EncodeToMemory(&pem.Block{Type: keyutil.PublicKeyBlockType, Bytes: public})),
	})
	return key, issued, err
}
