// Package network has the means of the campaign's faults: links that break below TLS, and traps that spring on a write.
package network

import (
	"context"
	"net"
	"sync"
	"time"

	"atoll.dev/atoll/internal/moment"
)

// A Link carries connections from a loopback port to the first of its targets that accepts.
// It suffers one fault at a time.
type Link struct {
	listener net.Listener
	targets  func() []string

	mu    sync.Mutex
	conns map[net.Conn]bool
	fault *fault
}

type fault struct {
	cut bool
	// hold is called before each piece of data is passed on.
	hold func()
	// met says that the fault has been in the way of something.
	met bool
}

// NewLink starts to listen.
func NewLink(targets func() []string) (*Link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &Link{listener: listener, targets: targets, conns: map[net.Conn]bool{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go l.serve(conn)
		}
	}()
	return l, nil
}

// URL is where the link is entered.
func (l *Link) URL() string { return "https://" + l.listener.Addr().String() }

// Close takes no more connections.
func (l *Link) Close() { _ = l.listener.Close() }

// Cut breaks every connection, old and new, until ctx ends. It reports whether there were any.
func (l *Link) Cut(ctx context.Context) bool {
	return l.suffer(ctx, &fault{cut: true, hold: func() {}})
}

// Freeze carries nothing until ctx ends, and then all that has piled up. It reports whether anything had to wait.
func (l *Link) Freeze(ctx context.Context) bool {
	return l.suffer(ctx, &fault{hold: func() { <-ctx.Done() }})
}

// Delay holds each piece of data back until ctx ends. It reports whether there was any.
func (l *Link) Delay(ctx context.Context, by time.Duration) bool {
	return l.suffer(ctx, &fault{hold: func() { moment.Sleep(ctx, by) }})
}

func (l *Link) suffer(ctx context.Context, f *fault) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault != nil {
		return false
	}
	if l.fault = f; f.cut {
		for conn := range l.conns {
			f.met = conn.Close() == nil || f.met
		}
	}
	l.mu.Unlock()
	<-ctx.Done()
	l.mu.Lock()
	l.fault = nil
	return f.met
}

// meet returns the present fault, if there is one, and notes that it has struck.
func (l *Link) meet() *fault {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault != nil {
		l.fault.met = true
	}
	return l.fault
}

func (l *Link) serve(in net.Conn) {
	l.mu.Lock()
	l.conns[in] = true
	l.mu.Unlock()
	defer func() {
		_ = in.Close()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.conns, in)
	}()
	if f := l.meet(); f != nil && f.cut {
		return
	}
	for _, target := range l.targets() {
		if out, err := net.Dial("tcp", target); err == nil {
			go l.carry(out, in)
			l.carry(in, out)
			return
		}
	}
}

func (l *Link) carry(to, from net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if f := l.meet(); f != nil {
			f.hold()
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
