// Package state is an agent's data folder: its key, and encrypted records that outlast a crash.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"k8s.io/client-go/util/keyutil"

	"atoll.dev/atoll/internal/durable"
)

const (
	storeFile = "agent.db"
	keyFile   = "agent.key"
	draftFile = "agent.key.draft"
)

// format changes when an older release could no longer use the folder safely.
const format = "1"

var (
	metaBucket, recordBucket = []byte("meta"), []byte("records")
	formatName, keyName      = []byte("format"), []byte("key")
)

// Open locks a data folder for this process, and makes it if it is missing.
func Open(folder string) (*Store, error) {
	if err := prepare(folder); err != nil {
		return nil, err
	}
	db, err := bbolt.Open(filepath.Join(folder, storeFile), 0o600, &bbolt.Options{Timeout: time.Second, NoFreelistSync: true})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("data folder %s is in use by another agent; stop it or choose another folder", folder)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s in %s (%w); if it is damaged, delete it and start again with the first token", storeFile, folder, err)
	}
	s := &Store{folder: folder, db: db}
	if err := db.Update(s.checkFormat); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// prepare leaves a folder that it refuses as it was.
func prepare(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("read the data folder: %w", err)
	}
	ours := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == storeFile || e.Name() == keyFile })
	// A freshly formatted volume has a lost+found.
	if !ours && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != "lost+found" }) {
		return fmt.Errorf("folder %s is not empty and is not an agent's data folder; choose an empty or new one", folder)
	}
	if err := os.Chmod(folder, 0o700); err != nil { //nolint:gosec // A folder needs its execute bit.
		return fmt.Errorf("make the data folder private: %w", err)
	}
	return nil
}

func (s *Store) checkFormat(tx *bbolt.Tx) error {
	meta, err := tx.CreateBucketIfNotExists(metaBucket)
	if err != nil {
		return err
	}
	if found := meta.Get(formatName); found != nil && string(found) != format {
		return fmt.Errorf("data folder %s has format %.8q, from a newer release than this one (format %s); upgrade atoll", s.folder, found, format)
	}
	return meta.Put(formatName, []byte(format))
}

// Key returns the private key in the folder, in PEM, which the first call makes.
func (s *Store) Key() ([]byte, error) {
	key, err := os.ReadFile(filepath.Join(s.folder, keyFile))
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if key, err = keyutil.MakeEllipticPrivateKeyPEM(); err != nil {
		return nil, err
	}
	return key, s.writeKey(key)
}

// writeKey returns once the key would outlast a crash, since a token is about to be spent on it.
func (s *Store) writeKey(key []byte) error {
	draft := filepath.Join(s.folder, draftFile)
	if err := durable.Write(draft, key); err != nil {
		return err
	}
	return durable.Rename(draft, filepath.Join(s.folder, keyFile))
}
