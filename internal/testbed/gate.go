package testbed

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

type gateState int

const (
	open gateState = iota
	frozen
	cut
)

// A gate is a listener whose connections can be stalled or broken below TLS, as a network does it.
type gate struct {
	net.Listener
	carried atomic.Int64
	// speed is in bytes a second, and allowance in bytes for each connection. Zero is no limit.
	speed, allowance atomic.Int64

	mu      sync.Mutex
	changed sync.Cond
	state   gateState
	conns   map[*gatedConn]bool
}

func newGate(l net.Listener) *gate {
	g := &gate{Listener: l, conns: map[*gatedConn]bool{}}
	g.changed.L = &g.mu
	return g
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if c := (&gatedConn{Conn: conn, gate: g}); g.admit(c) {
			return c, nil
		}
		_ = conn.Close()
	}
}

// forward joins each connection to one of its own to address, until the gate is closed.
func (g *gate) forward(address string) {
	for {
		in, err := g.Accept()
		if err != nil {
			return
		}
		go splice(in, address)
	}
}

func splice(in net.Conn, address string) {
	defer in.Close()
	out, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(out, in)
		_ = out.Close()
	}()
	_, _ = io.Copy(in, out)
}

func (g *gate) admit(c *gatedConn) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.state != cut {
		g.conns[c] = true
	}
	return g.conns[c]
}

func (g *gate) set(state gateState) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.state = state
	if state == cut {
		g.dropLocked()
	}
	g.changed.Broadcast()
}

func (g *gate) drop() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.dropLocked()
	g.changed.Broadcast()
}

func (g *gate) dropLocked() {
	for c := range g.conns {
		_ = c.Conn.Close()
	}
	clear(g.conns)
}

type gatedConn struct {
	net.Conn
	gate *gate
	// spent counts against the gate's allowance.
	spent atomic.Int64
}

// carry takes the time that n bytes need, and breaks the connection if they were too many.
func (c *gatedConn) carry(n int) {
	c.gate.carried.Add(int64(n))
	if speed := c.gate.speed.Load(); speed > 0 {
		time.Sleep(time.Duration(int64(n) * int64(time.Second) / speed))
	}
	if allowance := c.gate.allowance.Load(); allowance > 0 && c.spent.Add(int64(n)) > allowance {
		_ = c.Close()
	}
}

// pass waits while the gate is frozen, and reports whether the connection has survived.
func (c *gatedConn) pass() bool {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	for c.gate.state == frozen && c.gate.conns[c] {
		c.gate.changed.Wait()
	}
	return c.gate.conns[c]
}

func (c *gatedConn) Read(b []byte) (int, error) {
	// The gate comes second, as the read may have begun before the freeze.
	n, err := c.Conn.Read(b)
	if c.carry(n); !c.pass() {
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *gatedConn) Write(b []byte) (int, error) {
	if c.carry(len(b)); !c.pass() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(b)
}

func (c *gatedConn) Close() error {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	delete(c.gate.conns, c)
	c.gate.changed.Broadcast()
	return c.Conn.Close()
}
