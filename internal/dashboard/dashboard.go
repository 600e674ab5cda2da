// Package dashboard serves a page about a hub to one person, on loopback and with that person's own rights.
//
// It is no proxy: it makes only the calls that the page needs. Each open page has watches of its own,
// so nothing is kept, and nothing is asked of the hub, while none is open.
package dashboard

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"time"

	"k8s.io/client-go/rest"
)

//go:embed page
var files embed.FS

// Options say whose dashboard it is.
type Options struct {
	// Hub has the caller's credentials.
	Hub *rest.Config
	// Namespace is all that is shown if Narrowed is set, or if the caller may not see every namespace.
	Namespace string
	Narrowed  bool
	// Port is zero for any free one.
	Port uint16
}

// Server is a dashboard that is listening.
type Server struct {
	listener net.Listener
	door     *door
	hub      *hub
}

// Listen takes a port on loopback. It asks nothing of the hub.
func Listen(options Options) (*Server, error) {
	hub, err := newHub(options)
	if err != nil {
		return nil, fmt.Errorf("cannot use the hub's kubeconfig: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(options.Port))))
	if err != nil {
		return nil, fmt.Errorf("the dashboard cannot listen (%w); choose another --port, or none", err)
	}
	return &Server{listener: listener, door: newDoor(), hub: hub}, nil
}

// Link returns the address that lets one browser in. Its token is in the fragment, which no request carries.
func (s *Server) Link() string {
	return "http://" + s.listener.Addr().String() + "/#token=" + s.door.token
}

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve the dashboard: %w", err)
	}
	return nil
}

func (s *Server) routes() http.Handler {
	page, _ := fs.Sub(files, "page") // The name is valid.
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("POST /api/session", s.door.redeem)
	for pattern, handler := range map[string]http.Handler{
		"GET /api/viewer":                 answer(s.hub.viewer),
		"GET /api/feed":                   http.HandlerFunc(s.hub.feed),
		"GET /api/why":                    answer(s.hub.why),
		"GET /api/kinds":                  answer(s.hub.kinds),
		"GET /api/search":                 answer(s.hub.search),
		"POST /api/holds/{name}/approval": answer(s.hub.approveHold),
		"GET /api/rollout":                answer(s.hub.rollout),
		"POST /api/rollout/{verb}":        answer(s.hub.steerRollout),
	} {
		mux.Handle(pattern, s.door.admit(handler))
	}
	return sameOrigin(s.listener.Addr().(*net.TCPAddr).Port, mux)
}
