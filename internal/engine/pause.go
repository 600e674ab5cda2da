package engine

// SetPaused forbids every write to members, or allows them again. A paused engine
// still decides and looks, so each copy that it would change says so.
func (e *Engine) SetPaused(paused bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.paused = paused
	e.round()
}

// Paused reports whether writes to members are forbidden.
func (e *Engine) Paused() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.paused
}
