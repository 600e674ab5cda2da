package script

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStallIsNotTheScriptsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter()
		run := func(steps int, each time.Duration) (err error) {
			for range steps {
				time.Sleep(each)
				err = m.step()
			}
			return err
		}
		time.Sleep(time.Hour)
		if err := run(700, time.Millisecond); err != nil {
			t.Errorf("after a stall and 0.7 s of work the call %v", err)
		}
		if err := run(100, time.Millisecond); !errors.Is(err, errTime) {
			t.Errorf("past the limit the call ends with %v", err)
		}
	})
}
