package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"atoll.dev/atoll/internal/durable"
)

// Save keeps the backup that fetch returns in a file that only its owner can read. The file appears
// whole, checked and on disk, or not at all. It takes the place of another only if overwrite is set.
func Save(path string, overwrite bool, fetch func() (io.ReadCloser, error)) (*File, error) {
	if err := checkTarget(path, overwrite); err != nil {
		return nil, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.partial")
	if err != nil {
		return nil, fmt.Errorf("cannot write in the folder of %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // It may have been renamed.
	f := &File{file: draft}
	if err = f.fill(fetch); err == nil {
		err = publish(draft.Name(), path, overwrite)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func checkTarget(path string, overwrite bool) error {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s exists and is not a plain file; name a new file", path)
	case !overwrite:
		return fmt.Errorf("%s exists; name a new file, or give --overwrite", path)
	}
	return nil
}

func (f *File) fill(fetch func() (io.ReadCloser, error)) error {
	stream, err := fetch()
	if err != nil {
		return err
	}
	defer stream.Close() //nolint:errcheck // It was only read.
	if _, err = io.Copy(f.file, stream); err == nil {
		err = f.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("the backup broke off (%w), and no file was written; see the hub's log and the free space here, and try again", err)
	}
	if f.check() != nil {
		return errors.New("what the hub sent is not a whole backup of a format that this release knows, so no file was written; " +
			"see the hub's log, and use the hub's release of atoll")
	}
	return nil
}

func publish(draft, path string, overwrite bool) error {
	// Unlike a rename, a link fails if the name has been taken meanwhile. Not every file system has links.
	if overwrite || os.Link(draft, path) != nil {
		if err := checkTarget(path, overwrite); err != nil {
			return err
		}
		return durable.Rename(draft, path)
	}
	return durable.KeepName(path)
}
