package testbed

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"atoll.dev/atoll/internal/testbed/child"
)

// A server is a hub or a member: a process that writes admin.kubeconfig when it is ready.
type server struct {
	dir     string
	address string // of a hub
	args    []string
	process *child.Process
}

// newDir returns a path in the group's folder that nothing has yet.
func newDir(prefix string) string { return filepath.Join(group.Dir, prefix+"-"+rand.Text()) }

func (s *server) kubeconfig() string { return child.Kubeconfig(s.dir) }

func (s *server) start() error {
	cmd, err := atoll(os.DevNull, s.args...)
	if err == nil {
		s.process, err = group.Serve(cmd, s.dir)
	}
	return err
}
