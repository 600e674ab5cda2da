package tunnel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"golang.org/x/time/rate"
)

// FuzzPingGuard checks that the guard counts the pings that a walk over the frames does, however the bytes arrive.
func FuzzPingGuard(f *testing.F) {
	f.Add(bytes.Repeat(ping, 3), uint8(4))
	f.Add(slices.Concat([]byte{0, dataFrame, 0, 0, 0, 0, 0, 1, 0, 0, 0, 24}, bytes.Repeat(ping, 4)), uint8(0))
	f.Fuzz(func(t *testing.T, sent []byte, piece uint8) {
		const allowed = 2
		pings := 0
		for at := 0; at+headerSize <= len(sent); at += headerSize {
			switch sent[at+1] {
			case pingFrame:
				pings++
			case dataFrame:
				at += int(binary.BigEndian.Uint32(sent[at+8:]))
			}
		}
		guard := guardPings(struct {
			io.Reader
			io.WriteCloser
		}{Reader: bytes.NewReader(sent)})
		guard.pings = rate.NewLimiter(rate.Limit(1e-9), allowed)
		var err error
		for buffer := make([]byte, 1+int(piece)); err == nil; {
			_, err = guard.Read(buffer)
		}
		if errors.Is(err, errFlood) != (pings > allowed) {
			t.Fatalf("%d pings ended with %v", pings, err)
		}
	})
}
