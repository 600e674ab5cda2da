package controlplane

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"

	"atoll.dev/atoll/internal/durable"
)

// formatVersion goes up when an older release could no longer use the folder safely.
const formatVersion = 1

// The contents of a data folder. A first start writes draftFile before all else and renames it to
// formatFile once the keys and the store are on disk. So a folder with a draft has never served a
// request, and can be started over. A restore does the same with a draft of its own, which only
// another restore starts over: a hub would come up empty, and pass for the restored one.
const (
	formatFile       = "format"
	draftFile        = "format.draft"
	restoreDraftFile = "format.restoring"
	lockFile         = "atoll.lock"
	keysFolder       = "keys"
	storeFolder      = "etcd"
)

// dataDir is a data folder that this process has locked.
type dataDir struct {
	root  string
	draft string
	lock  *fileutil.LockedFile
	fresh bool // not yet committed
}

func openDataDir(root string) (*dataDir, error) {
	d := &dataDir{root: root, draft: draftFile}
	return d, d.open()
}

func (d *dataDir) open() error {
	if err := os.MkdirAll(d.root, fileutil.PrivateDirMode); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	// Look first, so that a folder that is refused is left as it was.
	if err := d.inspect(); err != nil {
		return err
	}
	var err error
	d.lock, err = fileutil.TryLockFile(d.path(lockFile), os.O_WRONLY|os.O_CREATE, fileutil.PrivateFileMode)
	if errors.Is(err, fileutil.ErrLocked) {
		return fmt.Errorf("data folder %s is in use by another atoll process; stop it or choose another folder", d.root)
	}
	if err != nil {
		return fmt.Errorf("lock the data folder: %w", err)
	}
	if err := d.prepare(); err != nil {
		d.close()
		return err
	}
	return nil
}

// inspect refuses a folder that this release must not use, and sets fresh.
func (d *dataDir) inspect() error {
	content, err := os.ReadFile(d.path(formatFile))
	if d.fresh = errors.Is(err, fs.ErrNotExist); d.fresh {
		return d.checkUnused()
	}
	if err != nil {
		return fmt.Errorf("read the data folder: %w", err)
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(content)))
	switch {
	case err != nil || version < 1:
		return d.errForeign()
	case version > formatVersion:
		return fmt.Errorf("data folder %s has format %d, from a newer release than this one (format %d); upgrade atoll",
			d.root, version, formatVersion)
	}
	if !fileutil.Exist(d.path(storeFolder)) && !fileutil.Exist(d.path(outsideFile)) {
		return fmt.Errorf("data folder %s has lost its %s folder; put it back or choose another data folder", d.root, storeFolder)
	}
	return nil
}

func (d *dataDir) checkUnused() error {
	if fileutil.Exist(d.path(lockFile)) && fileutil.Exist(d.path(d.draft)) {
		return nil
	}
	if fileutil.Exist(d.path(restoreDraftFile)) {
		return fmt.Errorf("data folder %s holds a restore that is under way or was cut short; let it end, or run atoll restore again", d.root)
	}
	entries, err := os.ReadDir(d.root)
	if err != nil {
		return fmt.Errorf("read the data folder: %w", err)
	}
	for _, entry := range entries {
		// A freshly formatted volume has a lost+found.
		if name := entry.Name(); name != lockFile && name != "lost+found" {
			return d.errForeign()
		}
	}
	return nil
}

func (d *dataDir) errForeign() error {
	return fmt.Errorf("folder %s is not empty and is not an Atoll data folder; choose an empty or new one", d.root)
}

// prepare makes the locked folder private and, on a first start, clears away any earlier attempt.
func (d *dataDir) prepare() error {
	// Another process may have finished a first start before the lock was ours.
	if err := d.inspect(); err != nil {
		return err
	}
	if !d.fresh && d.draft == restoreDraftFile {
		return fmt.Errorf("data folder %s is not empty: it holds a hub; restore into a new folder", d.root)
	}
	if err := os.Chmod(d.root, fileutil.PrivateDirMode); err != nil {
		return fmt.Errorf("make the data folder private: %w", err)
	}
	if !d.fresh {
		return nil
	}
	if err := durable.Write(d.path(d.draft), fmt.Appendln(nil, formatVersion)); err != nil {
		return err
	}
	return d.clear()
}

func (d *dataDir) clear() error {
	return errors.Join(os.RemoveAll(d.path(keysFolder)), os.RemoveAll(d.path(storeFolder)), os.RemoveAll(d.path(outsideFile)))
}

// discard undoes all that has been done to a folder that is not committed. The draft goes last.
func (d *dataDir) discard() error {
	if err := d.clear(); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(d.path(d.draft)), os.Remove(d.path(lockFile)))
}

// commit ends a first start.
func (d *dataDir) commit() error {
	if !d.fresh {
		return nil
	}
	return durable.Rename(d.path(d.draft), d.path(formatFile))
}

func (d *dataDir) path(name string) string { return filepath.Join(d.root, name) }

func (d *dataDir) close() { _ = d.lock.Close() }
