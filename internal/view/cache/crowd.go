package cache

import (
	"io"
	"runtime"
	"sync/atomic"
)

// A page has between least and most objects, and as few as keep those of all members within mostInFlight.
const (
	leastPage, mostPage = 100, 500
	mostInFlight        = 100_000
)

// crowd keeps the lists of a thousand members, which start together, from taking over the hub.
// A member that is slow or silent holds up no other.
type crowd struct {
	lists atomic.Int32
	// parsing has a place for each core. Without it, all else in the hub would wait seconds for one.
	parsing chan struct{}
}

func newCrowd() *crowd { return &crowd{parsing: make(chan struct{}, runtime.GOMAXPROCS(0))} }

// join counts a list until it leaves.
func (c *crowd) join() (leave func()) {
	c.lists.Add(1)
	return func() { c.lists.Add(-1) }
}

// pageSize bounds what is buffered for the lists that have joined, since members send faster than the hub reads.
func (c *crowd) pageSize() int {
	return min(max(mostInFlight/int(c.lists.Load()), leastPage), mostPage)
}

// pace returns a body whose reader has a place from each read to the next, and none while it waits for the member.
func (c *crowd) pace(body io.ReadCloser) io.ReadCloser {
	return &pacedBody{body: body, places: c.parsing}
}

type pacedBody struct {
	body   io.ReadCloser
	places chan struct{}
	placed bool
}

func (b *pacedBody) Read(p []byte) (int, error) {
	b.vacate()
	n, err := b.body.Read(p)
	b.places <- struct{}{}
	b.placed = true
	return n, err
}

func (b *pacedBody) Close() error {
	b.vacate()
	return b.body.Close()
}

func (b *pacedBody) vacate() {
	if b.placed {
		<-b.places
		b.placed = false
	}
}
