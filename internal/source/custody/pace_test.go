package custody

import (
	"testing"
	"testing/synctest"
	"time"

	"atoll.dev/atoll/internal/object"
)

func TestProgressWaitsLongerForEachOtherObjectThatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var book Notebook[Notes, *Notes]
		expect := func(name string, want time.Duration) {
			t.Helper()
			if got := book.Open(object.Key{Name: name}).PostponeProgress(); got != want {
				t.Errorf("%s waits for %s, want %s", name, got, want)
			}
		}
		expect("a", progressDelay)
		expect("b", progressDelay+progressStep)
		expect("a", progressDelay)
		time.Sleep(progressDelay)
		expect("a", 0)
		expect("c", progressDelay+progressStep)
		book.Forget(object.Key{Name: "b"})
		expect("d", progressDelay+progressStep)
		book.Reset()
		expect("d", progressDelay)
	})
}
