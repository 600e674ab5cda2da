package engine

import "atoll.dev/atoll/internal/object"

// Outcomes returns the latest of every source, in no order.
func (e *Engine) Outcomes() []*Outcome {
	e.mu.Lock()
	defer e.mu.Unlock()
	outcomes := make([]*Outcome, 0, len(e.items))
	for _, it := range e.items {
		if it.outcome != nil {
			outcomes = append(outcomes, it.outcome)
		}
	}
	return outcomes
}

// Backlog counts the sources that wait for a decision, and apart from them those whose last pass failed.
func (e *Engine) Backlog() (waiting, failing int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, it := range e.items {
		if it.failures >= quietFailures {
			failing++
		} else if it.stale || it.busy || it.record != nil && it.outcome == nil {
			waiting++
		}
	}
	return waiting, failing
}

// Lists reports whether any ledger has an object on a cluster.
func (e *Engine) Lists(cluster string, key object.Key) bool {
	return len(e.claims.Line(key, cluster)) > 0
}

// Deliverer returns that of a member, or nil.
func (e *Engine) Deliverer(cluster string) Deliverer {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.peers[cluster].deliverer
}
