package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/backup"
)

func newBackup() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save a running hub to one file",
		Long: `Save all that a new machine needs to take this hub's place: its objects and records as of one moment, and its keys.

Whoever can read the file is the administrator of the hub, and of every member that the hub has a token for.`,
		Example: "  atoll backup hub.backup\n  atoll backup /var/backups/hub.backup --overwrite",
		Args:    takes("the name of one file", 1, 1),
	}
	hub := addHubFlags(cmd)
	overwrite := cmd.Flags().Bool("overwrite", false, "replace FILE if it exists, once the new backup is whole")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		done := waitingFor(cmd, "the hub to send its backup")
		file, err := backup.Save(args[0], *overwrite, func() (io.ReadCloser, error) {
			client, err := hub.connect(cmd.Context())
			if err != nil {
				return nil, err
			}
			stream, err := client.Backup(cmd.Context())
			if err != nil {
				return nil, fmt.Errorf("cannot take a backup: %w", err)
			}
			return stream, nil
		})
		if done(); err != nil {
			return err
		}
		say(cmd.OutOrStdout(), "Saved the hub to %s: %d entries, %d KiB.", args[0], file.Keys, (file.Size+1023)>>10)
		say(cmd.OutOrStdout(), "The file holds the hub's keys and its members' tokens, unencrypted. Only you can read it; keep it that way.")
		return file.Close()
	}
	return cmd
}
