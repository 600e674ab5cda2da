package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/rollout"
)

// ErrNoRollout is the answer to a request about a source that is not rolled out in stages.
var ErrNoRollout = errors.New("no such rollout")

// Refusal says why a rollout cannot do as it was asked.
type Refusal struct{ error }

// request waits for a source's next pass.
type request struct {
	rollout.Request
	refusal error
	answer  chan error
}

// Steer passes a person's request to a source's rollout, and returns once it is stored and shows in the outcome.
func (e *Engine) Steer(ctx context.Context, source object.Key, asked rollout.Request) error {
	r := &request{Request: asked, answer: make(chan error, 1)}
	e.mu.Lock()
	e.wake(queue.Fresh, source)
	it := e.items[source]
	it.unheard = append(it.unheard, r)
	e.mu.Unlock()

	select {
	case err := <-r.answer:
		return err
	case <-ctx.Done():
		e.mu.Lock()
		defer e.mu.Unlock()
		it.unheard = slices.DeleteFunc(it.unheard, func(other *request) bool { return other == r })
		return ctx.Err()
	}
}

// answer tells those who asked what a pass came to. Whoever has changed something is told after a
// later one, whose outcome shows it. It needs the engine's lock.
func (p *pass) answer(failure error) {
	if !p.rolled {
		for _, r := range p.carriedOut {
			r.answer <- nil
		}
		p.carriedOut = nil
	}
	for _, r := range p.requests {
		switch {
		case r.refusal != nil:
			r.answer <- Refusal{r.refusal}
		case !p.steered:
			r.answer <- cmp.Or(failure, ErrNoRollout)
		default:
			p.carriedOut = append(p.carriedOut, r)
			p.wake(queue.Fresh, p.key)
		}
	}
}
