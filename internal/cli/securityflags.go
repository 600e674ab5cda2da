package cli

import (
	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/keyring"
)

// addEtcdFlags names an outside etcd, with kube-apiserver's flags.
func addEtcdFlags(cmd *cobra.Command, etcd *controlplane.Etcd) {
	flags := cmd.Flags()
	flags.StringSliceVar(&etcd.Servers, "etcd-servers", nil, "the `URLs` of an outside etcd cluster, in place of the embedded store")
	flags.StringVar(&etcd.CAFile, "etcd-cafile", "", "the `file` with the authority of etcd's certificates (default: the system's)")
	flags.StringVar(&etcd.CertFile, "etcd-certfile", "", "the `file` with the hub's client certificate for etcd")
	flags.StringVar(&etcd.KeyFile, "etcd-keyfile", "", "the `file` with that certificate's key")
}

// addSecurityFlags covers a hub's keys, logins and audit log. Those that kube-apiserver has keep its names.
func addSecurityFlags(cmd *cobra.Command, security *controlplane.Security) {
	flags := cmd.Flags()
	flags.StringVar(&security.RootKeyFile, "root-key-file", "", "the `file` with the key that seals all others; every replica needs the same (default DIR/keys/root.key)")
	flags.DurationVar(&security.Lifetimes.Certificate, "certificate-lifetime", keyring.CertificateLifetime, "how long the hub's own certificates last; each is renewed halfway")
	flags.DurationVar(&security.Lifetimes.Authority, "ca-lifetime", keyring.AuthorityLifetime, "how long the certificate authority lasts; it is renewed halfway")
	flags.StringVar(&security.AuthenticationConfig, "authentication-config", "", "a `file` with an AuthenticationConfiguration, for OIDC login")
	flags.StringVar(&security.AuditLogPath, "audit-log-path", "", "the `file` for an audit log, or - for standard output")
	flags.StringVar(&security.AuditPolicyFile, "audit-policy-file", "", "a `file` with an audit Policy (default: the metadata of users' requests)")
}
