package dashboard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// Open shows the link in the user's browser, and returns when ctx ends. It goes by way of a file that
// only the user can read, since everyone on a machine can see the arguments of a command.
func (s *Server) Open(ctx context.Context) error {
	file, err := os.CreateTemp("", "atoll-dashboard-*.html")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintf(file, `<!doctype html><meta http-equiv="refresh" content="0; url=%s">`, s.Link())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}

	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	// The opener may turn into the browser, which is not ours to wait for or to end.
	if err := exec.Command(opener, file.Name()).Start(); err != nil { //nolint:gosec // Both are our own.
		return err
	}
	<-ctx.Done()
	return nil
}
