package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/cobra"
)

func TestOnlyTheInnermostOfTheLongWaitsIsSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said strings.Builder
		cmd := &cobra.Command{}
		cmd.SetErr(&said)
		waitingFor(cmd, "nothing")()
		outer, inner := waitingFor(cmd, "the report"), waitingFor(cmd, "the hub")
		time.Sleep(3 * time.Second)
		inner()
		time.Sleep(15 * time.Second)
		outer()
		time.Sleep(time.Minute)
		if want := "Waiting for the hub (2s)...\nWaiting for the report (17s)...\n"; said.String() != want {
			t.Errorf("it says %q, not %q", said.String(), want)
		}
	})
}
