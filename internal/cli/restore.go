package cli

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	clientv3 "go.etcd.io/etcd/client/v3"

	"atoll.dev/atoll/internal/backup"
	"atoll.dev/atoll/internal/controlplane"
)

func newRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE --data-dir DIR",
		Short: "Rebuild a hub from a backup, paused",
		Long: `Rebuild a hub from a backup, in a new or empty data folder. With --etcd-servers the objects go into
that etcd, which must be empty, and the folder gets only the root key.

The hub then starts paused: it writes to no member until atoll resume.`,
		Example: `  atoll restore hub.backup --data-dir ./hub
  atoll restore hub.backup --data-dir ./replica --etcd-servers https://etcd.example:2379`,
		Args: takes("the name of one backup", 1, 1),
	}
	var etcd controlplane.Etcd
	addEtcdFlags(cmd, &etcd)
	folder := cmd.Flags().String("data-dir", "", "the `folder` for the restored hub; it must be new or empty")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *folder == "" {
			return errors.New("the restored hub needs a folder for its data; name a new one with --data-dir")
		}
		done := waitingFor(cmd, "the backup to be checked and stored")
		header, err := restore(cmd.Context(), args[0], *folder, etcd)
		if done(); err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		say(out, "Restored the hub as it was at %s. Make sure that the old one is stopped, then:", header.Taken.Format(time.RFC3339))
		if etcd.Outside() {
			say(out, "- atoll serve --data-dir %s, with the same --etcd flags, starts it paused", *folder)
			say(out, "- each further replica needs a copy of %s as its --root-key-file", filepath.Join(*folder, "keys", "root.key"))
		} else {
			say(out, "- atoll serve --data-dir %s starts it paused", *folder)
		}
		say(out, "- atoll status shows what it would change, and atoll resume lets it")
		return nil
	}
	return cmd
}

func restore(ctx context.Context, path, folder string, etcd controlplane.Etcd) (backup.Header, error) {
	file, err := backup.Open(path)
	if err != nil {
		return backup.Header{}, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	epoch := file.NextEpoch(time.Now())
	return file.Header, controlplane.Restore(ctx, folder, etcd, controlplane.Contents{
		RootKey: file.RootKey, Revision: epoch,
		Fill: func(ctx context.Context, store clientv3.KV) error { return file.Load(ctx, store, epoch) },
	})
}
