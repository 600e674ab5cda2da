package tunnel

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/yamux"
)

var ping = []byte{0, pingFrame, 0, 1, 0, 0, 0, 0, 0, 0, 0, 7}

func ended(s *Session) bool {
	synctest.Wait()
	return s.mux.IsClosed()
}

// All of it shares one bubble, since yamux keeps a pool of timers.
func TestWhatEndsASession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outlastsRestAndDataThatLooksLikePings(t)
		for name, misbehave := range map[string]func(net.Conn){
			"silence": func(net.Conn) { time.Sleep(hubSide.silence + time.Second) },
			"a flood": func(conn net.Conn) { _, _ = conn.Write(bytes.Repeat(ping, 2*pingBurst)) },
		} {
			near, far := net.Pipe()
			hub := newSession(near, yamux.Client, hubSide)
			if misbehave(far); !ended(hub) {
				t.Errorf("the session has outlasted %s", name)
			}
			hub.Close()
		}
	})
}

func outlastsRestAndDataThatLooksLikePings(t *testing.T) {
	near, far := net.Pipe()
	inPieces := struct {
		io.Reader
		io.WriteCloser
	}{iotest.OneByteReader(near), near}
	hub, agent := newSession(inPieces, yamux.Client, hubSide), newSession(far, yamux.Server, agentSide)
	defer hub.Close()
	sent := bytes.Repeat(ping, 3*pingBurst)
	go agent.Serve(t.Context(), nil, nil, func(conn net.Conn) { _, _ = conn.Write(sent); _ = conn.Close() })

	time.Sleep(time.Hour)
	conn, err := hub.Open(Delivery)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) || ended(hub) {
		t.Errorf("%d of %d bytes arrived (%v), and the session has ended: %v", len(got), len(sent), err, ended(hub))
	}
}

type packets struct {
	io.ReadWriteCloser
	sent [][]byte
}

func (p *packets) Write(data []byte) (int, error) {
	p.sent = append(p.sent, bytes.Clone(data))
	return len(data), nil
}

func TestAFrameLeavesInOnePacket(t *testing.T) {
	header := func(length int) []byte {
		return binary.BigEndian.AppendUint32([]byte{0, dataFrame, 0, 0, 0, 0, 0, 1}, uint32(length))
	}
	// The short body could pass for a header.
	short, long := header(1), bytes.Repeat([]byte{7}, mostJoined+1)
	link := &packets{}
	frames := &wholeFrames{ReadWriteCloser: link}
	for _, data := range [][]byte{header(0), header(len(short)), short, ping, header(len(long)), long} {
		if n, err := frames.Write(data); n != len(data) || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, len(data), err)
		}
	}
	want := [][]byte{header(0), slices.Concat(header(len(short)), short), ping, slices.Concat(header(len(long)), long[1:]), {7}}
	if diff := cmp.Diff(want, link.sent); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
