// Package backup writes a hub's store and keys to one file, and puts them back.
//
// A backup is a logical dump, so it fits the embedded store and an outside etcd alike. Format 1 is:
//
//	"atoll backup 1\n"
//	a gzip stream of entries: a kind byte, then a name and a value, each after its length as a uvarint
//	the SHA-256 of all the above
//
// The first entry is the Header, in JSON. The store's keys follow in order, as they were at one revision.
package backup

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"time"
)

const (
	// Format goes up when an older release could no longer restore a backup safely.
	Format = 1
	magic  = "atoll backup "

	// maxField is well above the largest value that etcd accepts.
	maxField = 64 << 20
)

// Header describes a backup.
type Header struct {
	// Release is the version of the hub that wrote it.
	Release string    `json:"release"`
	Taken   time.Time `json:"taken"`
	// Revision is the store's, and Epoch that of the hub's last restore.
	Revision int64 `json:"revision"`
	Epoch    int64 `json:"epoch"`
	// RootKey opens the keyring in the store, and with it all else.
	RootKey []byte `json:"rootKey"`
}

// The kinds of entry.
const (
	headerEntry = 'h'
	storeEntry  = 's'
)

type entry struct {
	kind        byte
	name, value []byte
}

func (e entry) writeTo(w io.Writer) error {
	head := binary.AppendUvarint([]byte{e.kind}, uint64(len(e.name)))
	head = binary.AppendUvarint(append(head, e.name...), uint64(len(e.value)))
	if _, err := w.Write(head); err != nil {
		return err
	}
	_, err := w.Write(e.value)
	return err
}

// readEntry returns io.EOF only between entries.
func readEntry(r *bufio.Reader) (e entry, err error) {
	if e.kind, err = r.ReadByte(); err != nil {
		return e, err
	}
	if e.name, err = readField(r); err == nil {
		e.value, err = readField(r)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return e, err
}

func readField(r *bufio.Reader) ([]byte, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	if size > maxField {
		return nil, errors.New("an entry is too long")
	}
	field := make([]byte, size)
	_, err = io.ReadFull(r, field)
	return field, err
}
