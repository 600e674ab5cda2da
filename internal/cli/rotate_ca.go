package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/phrase"
)

func newRotateCA() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ca",
		Short: "Replace the certificate authority, and the key of ServiceAccount tokens",
		Long: `Replace the certificate authority, and the key that signs ServiceAccount tokens.

The new ones sign from now on, and what the old ones issued keeps working. Agents follow by themselves.
Issue kubeconfigs and tokens anew, and then run it with --finish, which revokes all the old ones.`,
		Example: "  atoll rotate ca\n  atoll rotate ca --finish",
		Args:    noArguments,
	}
	hubFlags := addHubFlags(cmd)
	finish := cmd.Flags().Bool("finish", false, "retire the old authority, which revokes every certificate and token that it issued")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, keys, err := hubFlags.keyring(cmd.Context())
		switch {
		case err != nil:
			return err
		case *finish:
			return retireAuthority(cmd, hub, keys)
		case len(keys.Authorities) > 1:
			return errors.New("the last rotation of the authority is not finished; first run atoll rotate ca --finish")
		}
		return stepAuthority(cmd, hub, v1alpha1.NewAuthority,
			"A new authority signs from now on, and the old one is still trusted. The hub has rewritten its admin.kubeconfig.",
			"Replace copies of that, and issue other kubeconfigs and ServiceAccount tokens anew. Then run: atoll rotate ca --finish")
	}
	return cmd
}

func retireAuthority(cmd *cobra.Command, hub *connection, keys *v1alpha1.Keyring) error {
	if len(keys.Authorities) == 1 {
		say(cmd.OutOrStdout(), "No rotation of the authority is under way.")
		return nil
	}
	if issuedBy(hub.config, keys.Authorities[1]) {
		return errors.New("your own certificate is from the old authority, so this would lock you out; " +
			"use the hub's new admin.kubeconfig, or one that atoll kubeconfig --user issues now")
	}
	return stepAuthority(cmd, hub, v1alpha1.RetireAuthority,
		"The old authority is retired, and every certificate and ServiceAccount token that it issued is revoked.",
		"Take a new backup: agents no longer know a hub that is restored from an older one.")
}

func stepAuthority(cmd *cobra.Command, hub *connection, step v1alpha1.RotationStep, news ...string) error {
	done := waitingFor(cmd, "the agents to hear of the authority")
	answer, err := hub.Rotate(cmd.Context(), v1alpha1.KeyRotation{Step: step})
	if done(); err != nil {
		return fmt.Errorf("cannot rotate the authority: %w", err)
	}
	for _, line := range news {
		say(cmd.OutOrStdout(), "%s", line)
	}
	if len(answer.AgentsAway) > 0 {
		say(cmd.OutOrStdout(), "The agents of %s are away, and will hear of the new authority when they next connect.", phrase.List(answer.AgentsAway))
	}
	return nil
}

// issuedBy reports whether a configuration has a client certificate from an authority.
func issuedBy(config *rest.Config, authority v1alpha1.KeyGeneration) bool {
	config = rest.CopyConfig(config)
	if rest.LoadTLSFiles(config) != nil {
		return false
	}
	own, ownErr := certutil.ParseCertsPEM(config.CertData)
	issuer, issuerErr := certutil.ParseCertsPEM([]byte(authority.Certificate))
	return ownErr == nil && issuerErr == nil && bytes.Equal(own[0].AuthorityKeyId, issuer[0].SubjectKeyId)
}
