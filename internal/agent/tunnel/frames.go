package tunnel

import (
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/time/rate"
)

// The parts of yamux's specification that it takes to tell frames apart.
const (
	headerSize = 12
	dataFrame  = 0
	pingFrame  = 2
)

// pingBurst allows for the pings and answers that have piled up in a stalled link.
const pingBurst = 100

var errFlood = errors.New("too many pings")

// pingGuard fails a connection that brings pings faster than any peer sends them. yamux starts a
// goroutine to answer each, so a peer that sent them and read nothing could use up all memory.
type pingGuard struct {
	io.ReadWriteCloser
	pings *rate.Limiter
	// header is as much of the next frame's as has come, once body more bytes have passed.
	header []byte
	body   int64
}

func guardPings(conn io.ReadWriteCloser) *pingGuard {
	return &pingGuard{ReadWriteCloser: conn, pings: rate.NewLimiter(1, pingBurst)}
}

func (g *pingGuard) Read(p []byte) (int, error) {
	n, err := g.ReadWriteCloser.Read(p)
	for rest := p[:n]; len(rest) > 0; {
		skip := int(min(g.body, int64(len(rest))))
		take := min(headerSize-len(g.header), len(rest)-skip)
		g.body, g.header, rest = g.body-int64(skip), append(g.header, rest[skip:skip+take]...), rest[skip+take:]
		if len(g.header) == headerSize && !g.admitFrame() {
			return 0, errFlood
		}
	}
	return n, err
}

func (g *pingGuard) admitFrame() bool {
	kind, length := g.header[1], binary.BigEndian.Uint32(g.header[8:])
	g.header = g.header[:0]
	if kind == dataFrame {
		g.body = int64(length)
	}
	return kind != pingFrame || g.pings.Allow()
}

// mostJoined bounds the part of a frame's body that is copied behind its header. It is room for a usual order.
const mostJoined = 4 << 10

// wholeFrames sends a frame's header together with its body. yamux writes them one after
// the other, which would cost two packets, and wake the other side twice.
type wholeFrames struct {
	io.ReadWriteCloser
	// held is a header whose body is the next write.
	held []byte
}

func (w *wholeFrames) Write(p []byte) (int, error) {
	if len(w.held) == 0 {
		if len(p) == headerSize && p[1] == dataFrame && binary.BigEndian.Uint32(p[8:]) > 0 {
			w.held = append(w.held, p...)
			return len(p), nil
		}
		return w.ReadWriteCloser.Write(p)
	}
	joined := min(len(p), mostJoined)
	frame := append(w.held, p[:joined]...) //nolint:gocritic // The buffer is used again.
	w.held = frame[:0]
	_, err := w.ReadWriteCloser.Write(frame)
	if err == nil && joined < len(p) {
		_, err = w.ReadWriteCloser.Write(p[joined:])
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}
