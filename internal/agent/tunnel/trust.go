package tunnel

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net"
)

// SendPin gives an agent the pin of the hub's new authority, over a Trust stream, which it closes. It returns once the agent has stored it.
func SendPin(ctx context.Context, conn net.Conn, pin string) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, pin); err != nil {
		return err
	}
	_, err := io.ReadFull(conn, make([]byte, 1))
	return err
}

func receivePin(conn net.Conn, trust func(pin string) error) {
	defer conn.Close()
	pin := make([]byte, hex.EncodedLen(sha256.Size))
	if _, err := io.ReadFull(conn, pin); err == nil && trust(string(pin)) == nil {
		_, _ = conn.Write([]byte{1}) // A hub that misses this counts the agent as away.
	}
}
