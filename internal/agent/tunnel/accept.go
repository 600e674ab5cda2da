package tunnel

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/hashicorp/yamux"

	"atoll.dev/atoll/internal/agent/invite"
)

// Path is where the hub takes agents' calls.
const Path = "/atoll/agent"

// protocol changes with anything that an older peer would misread, or wrongly ignore.
const protocol = "atoll-agent/1"

const (
	nameHeader    = "Atoll-Cluster"
	memberHeader  = "Atoll-Member"
	restoreHeader = "Atoll-Restore"
	secretHeader  = "Atoll-Token" //nolint:gosec // A name, not a credential.
)

// Caller is an agent as it presents itself. Only its Key is proven.
type Caller struct {
	// Name is that of its Cluster, and Member the id of the cluster that it serves.
	Name, Member string
	// Secret is that of its token, if it has one.
	Secret string
	// Key is the fingerprint of its key.
	Key string
}

// Identify reads who is calling, and nothing of the request's body.
func Identify(r *http.Request) (Caller, error) {
	if r.Method != http.MethodGet || r.Header.Get("Upgrade") != protocol {
		return Caller{}, errors.New("this hub speaks " + protocol + "; run an agent of the hub's release")
	}
	if r.TLS == nil || len(r.TLS.PeerCertificates) == 0 {
		return Caller{}, errors.New("the agent's certificate did not arrive; let nothing end TLS between agent and hub")
	}
	return Caller{
		Name: r.Header.Get(nameHeader), Member: r.Header.Get(memberHeader), Secret: r.Header.Get(secretHeader),
		Key: invite.Fingerprint(r.TLS.PeerCertificates[0]),
	}, nil
}

// Accept turns a call into the hub's side of a session, and tells the agent the epoch of the hub's latest restore.
func Accept(w http.ResponseWriter, restore int64) (*Session, error) {
	conn, err := switchProtocols(w, fmt.Sprintf("%s: %d\r\n", restoreHeader, restore))
	if err != nil {
		return nil, err
	}
	s := newSession(conn, yamux.Client, hubSide)
	// From here on a stream that the agent opens is reset, rather than buffered.
	if err := s.mux.GoAway(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func switchProtocols(w http.ResponseWriter, headers string) (net.Conn, error) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+protocol+"\r\n"+headers+"\r\n"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
