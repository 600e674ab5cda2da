package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

func newRotate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Replace the hub's keys or a member's token, with no outage",
		Long:  "Replace the hub's keys or a member's token, with no outage. By itself, show the keys and any rotation that is under way.",
		Example: `  atoll rotate
  atoll rotate ca
  atoll rotate encryption-key
  atoll rotate token paris`,
		Args: onlySubcommands,
	}
	hubFlags := addHubFlags(cmd)
	format := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, keys, err := hubFlags.keyring(cmd.Context())
		if err != nil {
			return err
		}
		return printReport(cmd.OutOrStdout(), keyringReport{keys}, *format)
	}
	cmd.AddCommand(newRotateCA(), newRotateEncryption(), newRotateToken())
	return cmd
}

func (f *hubFlags) keyring(ctx context.Context) (*connection, *v1alpha1.Keyring, error) {
	hub, err := f.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	keys, err := hub.Keyring(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the hub's keyring: %w", err)
	}
	return hub, keys, nil
}

type keyringReport struct{ *v1alpha1.Keyring }

func (r keyringReport) write(p *page) {
	p.line("KEY", "GENERATION", "STATE", "CREATED", "EXPIRES")
	writeGenerations(p, "ca", r.Authorities)
	writeGenerations(p, "encryption-key", r.EncryptionKeys)
	if len(r.Authorities) > 1 {
		p.paragraph("The old authority is still trusted. Once all credentials are issued anew, run: atoll rotate ca --finish")
	}
	if r.Trouble != "" {
		p.paragraph("The hub cannot re-encrypt its store, and keeps trying: " + r.Trouble)
	} else if len(r.EncryptionKeys) > 1 {
		p.paragraph("The hub is re-encrypting its store, and will then drop the old key by itself.")
	}
}

func writeGenerations(p *page, name string, keys []v1alpha1.KeyGeneration) {
	state := "in use"
	for _, key := range keys {
		expires := "never"
		if key.Expires != nil {
			expires = key.Expires.UTC().Format(time.RFC3339)
		}
		p.line(name, strconv.FormatInt(key.Generation, 10), state, key.Created.UTC().Format(time.RFC3339), expires)
		state = "being replaced"
	}
}
