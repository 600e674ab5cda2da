package cli

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/controlplane"
)

// addLogFlags has a command that runs for long set up the process's log, which slog.Default then is.
func addLogFlags(cmd *cobra.Command) {
	format := cmd.Flags().String("log-format", "text", "write the log as text or json")
	verbosity := cmd.Flags().IntP("verbosity", "v", 0, "1 also logs each delivery, and 2 what Kubernetes' libraries say")
	_ = cmd.RegisterFlagCompletionFunc("log-format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		level := slog.Level(-*verbosity)
		if level > slog.LevelInfo || level < controlplane.LibraryLevel {
			return errors.New("--verbosity must be 0, 1 or 2")
		}
		var handler slog.Handler
		switch options := (&slog.HandlerOptions{Level: level, ReplaceAttr: plainLevel}); *format {
		case "text":
			handler = slog.NewTextHandler(cmd.ErrOrStderr(), options)
		case "json":
			handler = slog.NewJSONHandler(cmd.ErrOrStderr(), options)
		default:
			return errors.New("--log-format must be text or json")
		}
		slog.SetDefault(slog.New(handler))
		controlplane.LogTo(handler)
		return nil
	}
}

// plainLevel calls each verbose level DEBUG, which collectors know, where slog would say DEBUG+3.
func plainLevel(_ []string, attr slog.Attr) slog.Attr {
	if level, is := attr.Value.Any().(slog.Level); is && level < slog.LevelInfo {
		attr.Value = slog.AnyValue(slog.LevelDebug)
	}
	return attr
}
