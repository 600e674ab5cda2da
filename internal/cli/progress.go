package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

const (
	firstProgress = 2 * time.Second
	nextProgress  = 15 * time.Second
)

// waitingFor says on standard error what a command is waiting for, unless done is called soon,
// and then says it again now and then. Use it as in: defer waitingFor(cmd, "%s to answer", name)().
func waitingFor(cmd *cobra.Command, format string, args ...any) (done func()) {
	ctx, stop := context.WithCancel(cmd.Context())
	var saying sync.WaitGroup
	saying.Go(func() {
		began := time.Now()
		for pause := firstProgress; ; pause = nextProgress {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
				say(cmd.ErrOrStderr(), "Waiting for %s (%s)...", fmt.Sprintf(format, args...), time.Since(began).Round(time.Second))
			}
		}
	})
	return func() {
		stop()
		saying.Wait()
	}
}
