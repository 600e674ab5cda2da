package cli

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/keyring"
)

func newRotateEncryption() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "encryption-key",
		Short: "Replace the key that encrypts secret data in the store",
		Long: `Replace the key that encrypts secret data in the store, and wait until the old one is dropped.

The hub re-encrypts everything by itself, and carries on if this command or the hub is interrupted.
Nothing is written to members.`,
		Example: "  atoll rotate encryption-key",
		Args:    noArguments,
	}
	hubFlags := addHubFlags(cmd)
	grace := cmd.Flags().Duration("grace", keyring.Grace, "how long the old key is kept for writes that are under way; shorten it only on an idle hub")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, keys, err := hubFlags.keyring(cmd.Context())
		if err != nil {
			return err
		}
		old := keys.EncryptionKeys[len(keys.EncryptionKeys)-1].Generation
		if len(keys.EncryptionKeys) > 1 {
			say(cmd.OutOrStdout(), "A rotation is under way already, so no further key is made.")
		} else {
			seconds := int32(max(min(grace.Seconds(), math.MaxInt32), 1))
			if _, err := hub.Rotate(cmd.Context(), v1alpha1.KeyRotation{Step: v1alpha1.NewEncryptionKey, GraceSeconds: seconds}); err != nil {
				return fmt.Errorf("cannot rotate the encryption key: %w", err)
			}
		}
		if err := awaitDropped(cmd, hub, old); err != nil {
			return err
		}
		say(cmd.OutOrStdout(), "All secret data is under encryption key %d, and key %d is dropped.", old+1, old)
		return nil
	}
	return cmd
}

// awaitDropped outlasts a restart of the hub.
func awaitDropped(cmd *cobra.Command, hub *connection, old int64) error {
	defer waitingFor(cmd, "the hub to re-encrypt its store, and for the old key's grace to end")()
	ctx, said := cmd.Context(), ""
	err := hubclient.Poll(ctx, func() (bool, error) {
		now, err := hub.Keyring(ctx)
		trouble := said
		if err != nil && ctx.Err() == nil {
			trouble = "Cannot ask the hub, and will keep trying: " + err.Error()
		} else if now.Trouble != "" {
			trouble = "The hub has failed, and keeps trying: " + now.Trouble
		}
		if trouble != said {
			said = trouble
			say(cmd.ErrOrStderr(), "%s", said)
		}
		return err == nil && now.EncryptionKeys[len(now.EncryptionKeys)-1].Generation > old, nil
	})
	if err != nil {
		return fmt.Errorf("stopped waiting (%w); the hub carries on, and atoll rotate shows how far it is", err)
	}
	return nil
}
