package dashboard

import (
	"encoding/json"
	"sync"
)

// outbox gathers what a page has yet to hear. A later change replaces an earlier one of the same
// thing, so a slow page costs no more than one value for each thing, and delays no watch.
type outbox struct {
	// filled has a value while there may be something to take.
	filled chan struct{}

	mu   sync.Mutex
	next frame
}

// frame is one line of a feed. The page applies its changes first.
type frame struct {
	// Changes has the new values by topic and key. Nil stands for something that has gone.
	Changes map[string]map[string]json.RawMessage `json:"changes,omitempty"`
	// Sight says why a topic cannot be seen, or nil once all of it has been sent and it can.
	Sight map[string]*trouble `json:"sight,omitempty"`
}

func newOutbox() *outbox {
	return &outbox{filled: make(chan struct{}, 1), next: emptyFrame()}
}

func emptyFrame() frame {
	return frame{Changes: map[string]map[string]json.RawMessage{}, Sight: map[string]*trouble{}}
}

func (o *outbox) change(topic, key string, value json.RawMessage) {
	o.edit(func(f frame) {
		if f.Changes[topic] == nil {
			f.Changes[topic] = map[string]json.RawMessage{}
		}
		f.Changes[topic][key] = value
	})
}

func (o *outbox) see(topic string, err error) {
	o.edit(func(f frame) { f.Sight[topic] = troubleOf(err) })
}

func (o *outbox) edit(do func(frame)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	do(o.next)
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) take() frame {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := o.next
	o.next = emptyFrame()
	return taken
}
