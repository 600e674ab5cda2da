package script

import (
	"context"
	"fmt"
	"time"
)

// The limits of one call.
const (
	mostTime = time.Second
	// mostPause is what one gap between readings of the clock can count for. A failure is kept until the
	// object changes, so a stalled hub must not cause one.
	mostPause  = mostTime / 4
	mostSteps  = 10_000_000
	mostBytes  = 64 << 20
	mostString = 2 << 20
)

// What things cost in bytes, with room to spare. Nothing is refunded, so the sum bounds what is live.
const (
	// tableCost covers the room that gopher-lua reserves on a table's first use.
	tableCost = 3 << 10
	// entryCost covers a place in a table or a closure, and any small value in it.
	entryCost = 512
	// gapCost covers a nil that gopher-lua stores to pad an array up to an index.
	gapCost = 48
)

var (
	errTime   = fmt.Errorf("ran for too long: the limit is %s, or %d instructions", mostTime, mostSteps)
	errMemory = fmt.Errorf("used too much memory: the limit is %d MiB, and %d MiB for a string", mostBytes>>20, mostString>>20)
)

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// meter is the budget of one call. It poses as a context, because gopher-lua asks its
// context for Done before every instruction. Once it has run out it stays so, whatever pcall catches.
type meter struct {
	context.Context
	read         time.Time
	spent        time.Duration
	steps, bytes int
	err          error
}

func newMeter() *meter {
	return &meter{Context: context.Background(), read: time.Now()}
}

func (m *meter) Done() <-chan struct{} {
	if m.step() != nil {
		return closed
	}
	return nil
}

func (m *meter) Err() error { return m.err }

// step counts a unit of work. The clock is read often, since one step may compare long strings.
func (m *meter) step() error {
	if m.steps++; m.err == nil && m.steps%16 == 0 && (m.steps > mostSteps || m.readClock() > mostTime) {
		m.err = errTime
	}
	return m.err
}

func (m *meter) readClock() time.Duration {
	gap := time.Since(m.read)
	m.read, m.spent = m.read.Add(gap), m.spent+min(gap, mostPause)
	return m.spent
}

func (m *meter) spend(bytes int) error {
	if m.bytes += bytes; m.err == nil && m.bytes > mostBytes {
		m.err = errMemory
	}
	return m.err
}
