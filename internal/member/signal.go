package member

import (
	"sync"
	"time"
)

// signal wakes one goroutine. Raising it never blocks, and several raises may count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// throttle calls do after it has been raised, at most once a second, until done is closed. At rest it has no goroutine.
type throttle struct {
	done <-chan struct{}
	do   func()

	mu              sync.Mutex
	raised, running bool
}

// raise never blocks, and several raises may count as one.
func (t *throttle) raise() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.raised = true; !t.running {
		t.running = true
		go t.run()
	}
}

func (t *throttle) run() {
	for t.take() {
		t.do()
		select {
		case <-t.done:
		case <-time.After(time.Second):
		}
	}
}

// take reports whether a call is due. If none is, the next raise starts another goroutine.
func (t *throttle) take() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.done:
		t.raised = false
	default:
	}
	t.running, t.raised = t.raised, false
	return t.running
}
