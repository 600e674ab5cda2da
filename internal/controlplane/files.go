package controlplane

import (
	"errors"
	"os"
	"path/filepath"
)

// writeAtomically writes a private file that readers see whole or not at all.
func writeAtomically(path string, content []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // It is gone unless a step failed.
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
