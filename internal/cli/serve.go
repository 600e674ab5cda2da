package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/hub"
)

func newServe() *cobra.Command {
	var options hub.Options
	cmd := &cobra.Command{
		Use:   "serve --data-dir DIR",
		Short: "Run the hub",
		Long: "Run the hub until it is interrupted. Once it is ready, it writes an administrator's\n" +
			"kubeconfig to DIR/" + hub.KubeconfigFile + ".",
		Example: "  atoll serve --data-dir ./hub\n" +
			"  atoll serve --data-dir /var/lib/atoll --listen 0.0.0.0:7443 --advertise hub.example.com\n" +
			"  atoll serve --data-dir ./replica --listen 10.0.0.1:7443 --etcd-servers https://etcd.example:2379 --root-key-file root.key",
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.DataDir == "" {
				return errors.New("the hub needs a folder for its data; name one with --data-dir")
			}
			if *options.RemovalThreshold < 0 {
				return errors.New("--removal-threshold cannot be negative; 0 turns the removal guard off")
			}
			if options.WatchesPerCaller < 1 {
				return errors.New("--watches-per-caller must be at least 1")
			}
			options.Out = cmd.OutOrStdout()
			return hub.Run(cmd.Context(), options)
		},
	}
	addLogFlags(cmd)
	addEtcdFlags(cmd, &options.Etcd)
	addSecurityFlags(cmd, &options.Security)
	flags := cmd.Flags()
	flags.StringVar(&options.DataDir, "data-dir", "", "the `folder` for the hub's store and keys; created if missing")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:7443", "the `HOST:PORT` to serve on; port 0 picks a free one")
	flags.StringSliceVar(&options.Advertise, "advertise", nil, "further host names or IP `addresses` for the hub's certificate")
	flags.StringVar(&options.ReplicaAddress, "replica-address", "", "with --etcd-servers, the `HOST:PORT` at which the other replicas reach this one (default: --listen)")
	flags.StringVar(&options.KubeFedNamespace, "kubefed-namespace", "", "confine KubeFed's kinds to one `namespace`, as its limited scope does")
	options.RemovalThreshold = flags.Int("removal-threshold", hub.DefaultRemovalThreshold, "hold a change of labels or selectors that would remove this `number` of objects within a minute; 0 holds none")
	flags.IntVar(&options.WatchesPerCaller, "watches-per-caller", hub.DefaultWatches, "the `number` of watches and streams that one caller may have open")
	return cmd
}
