package custody

import (
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
)

// Notes are what every source remembers of one object between the engine's calls, which never overlap.
type Notes struct {
	intent *engine.Intent
	// told is the outcome that the object's status reflects at resource version toldAt.
	told   *engine.Outcome
	toldAt string
	// due is when a status that waits is to be written, or zero. postponed counts the notebook's that wait.
	due       time.Time
	postponed *atomic.Int64
}

func (n *Notes) common() *Notes { return n }

// Intend returns intent, or the last one if they are equal.
func (n *Notes) Intend(intent *engine.Intent) *engine.Intent {
	if !reflect.DeepEqual(n.intent, intent) {
		n.intent = intent
	}
	return n.intent
}

// page points to a source's own notes, which embed Notes.
type page[N any] interface {
	*N
	common() *Notes
}

// Notebook holds the notes on one source's objects. Its zero value is ready for concurrent use.
type Notebook[N any, P page[N]] struct {
	mu        sync.Mutex
	pages     map[object.Key]P
	postponed *atomic.Int64
}

// Open returns the notes on an object, which are blank at first.
func (b *Notebook[N, P]) Open(key object.Key) P {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pages == nil {
		b.pages, b.postponed = map[object.Key]P{}, &atomic.Int64{}
	}
	n := b.pages[key]
	if n == nil {
		n = new(N)
		n.common().postponed, b.pages[key] = b.postponed, n
	}
	return n
}

// Find returns the notes on an object, or nil.
func (b *Notebook[N, P]) Find(key object.Key) P {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pages[key]
}

// Forget drops the notes on an object and returns them, or nil.
func (b *Notebook[N, P]) Forget(key object.Key) P {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := b.pages[key]
	if n != nil {
		n.common().stopWaiting()
		delete(b.pages, key)
	}
	return n
}

// Reset drops all notes. A new leader needs that, since another may have acted since they were made.
func (b *Notebook[N, P]) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pages = nil
}
