package cli

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

const (
	firstProgress = 2 * time.Second
	nextProgress  = 15 * time.Second
)

// waits are those that have not ended, the innermost last. Like standard error, they are the whole process's.
var waits struct {
	sync.Mutex
	open []*string
}

// waitingFor says on standard error what a command is waiting for, unless done is called soon, and then says it
// again now and then. It is silent during a wait within it. Use it as in: defer waitingFor(cmd, "%s to answer", name)().
func waitingFor(cmd *cobra.Command, format string, args ...any) (done func()) {
	what, began := new(fmt.Sprintf(format, args...)), time.Now()
	waits.Lock()
	defer waits.Unlock()
	waits.open = append(waits.open, what)

	var timer *time.Timer
	timer = time.AfterFunc(firstProgress, func() {
		waits.Lock()
		defer waits.Unlock()
		at := slices.Index(waits.open, what)
		if at < 0 {
			return
		}
		if timer.Reset(nextProgress); at == len(waits.open)-1 {
			say(cmd.ErrOrStderr(), "Waiting for %s (%s)...", *what, time.Since(began).Round(time.Second))
		}
	})
	return func() {
		waits.Lock()
		defer waits.Unlock()
		timer.Stop()
		waits.open = slices.DeleteFunc(waits.open, func(other *string) bool { return other == what })
	}
}
