package testbed

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Write is a request other than a GET that a hub sent to a member, whether or not it succeeded.
type Write struct{ Method, Path, Body string }

func (w Write) String() string { return w.Method + " " + w.Path }

type writeLog struct {
	mu     sync.Mutex
	writes []Write
}

func (l *writeLog) record(r *http.Request) {
	if r.Method == http.MethodGet {
		return
	}
	body, _ := io.ReadAll(r.Body) // The member refuses a body that was cut short.
	r.Body = io.NopCloser(bytes.NewReader(body))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writes = append(l.writes, Write{r.Method, r.URL.Path, string(body)})
}

func (l *writeLog) all() []Write {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.writes)
}

// Writes returns the write requests that hubs have sent to the member since ForgetWrites.
// On the shared fleet it returns those whose path or body mentions the test's namespace.
func (m *Member) Writes() []Write {
	return slices.DeleteFunc(m.writes.all()[m.seen:], func(w Write) bool {
		return m.Link == nil && !strings.Contains(w.Path+w.Body, m.Namespace)
	})
}

// ForgetWrites makes Writes start afresh.
func (m *Member) ForgetWrites() { m.seen = len(m.writes.all()) }

// NoWrites checks that Writes is empty or, if HTTP methods are given, has none of those.
func (m *Member) NoWrites(methods ...string) Check {
	return func() error {
		writes := slices.DeleteFunc(m.Writes(), func(w Write) bool {
			return len(methods) > 0 && !slices.Contains(methods, w.Method)
		})
		if len(writes) > 0 {
			return fmt.Errorf("%s was sent %v", m.name, writes)
		}
		return nil
	}
}
