package backup

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

var errNotABackup = errors.New("is not an Atoll backup; name a file that atoll backup wrote")

// File is a backup that has been checked from end to end.
type File struct {
	Header
	// Keys counts the store's, and Size is that of the file.
	Keys int
	Size int64

	file *os.File
	// start is where the compressed entries begin.
	start int64
}

// Open reads a whole backup, and refuses one that is damaged or that this release cannot restore.
func Open(path string) (*File, error) {
	file, err := os.Open(path) //nolint:gosec // The user names it.
	if err != nil {
		return nil, fmt.Errorf("cannot read the backup: %w", err)
	}
	f := &File{file: file}
	if err := f.check(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w", path, err), file.Close())
	}
	return f, nil
}

// Close lets go of the file.
func (f *File) Close() error { return f.file.Close() }

// check returns an error that completes a sentence about the file.
func (f *File) check() error {
	info, err := f.file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return errNotABackup
	}
	f.Size = info.Size()
	if err := f.checkFormat(); err != nil {
		return err
	}
	if err = f.checkSum(); err == nil {
		f.Header, err = f.each(func(_, _ []byte) error { f.Keys++; return nil })
	}
	if err != nil {
		return fmt.Errorf("is damaged (%w); use another backup, or copy this one again", err)
	}
	return nil
}

func (f *File) checkFormat() error {
	line, _ := bufio.NewReader(io.NewSectionReader(f.file, 0, 32)).ReadString('\n') // A short line fails below.
	number, ours := strings.CutPrefix(line, magic)
	format, err := strconv.Atoi(strings.TrimSuffix(number, "\n"))
	switch {
	case !ours || err != nil || format < 1:
		return errNotABackup
	case format > Format:
		return fmt.Errorf("has format %d, from a newer release than this one (format %d); upgrade atoll", format, Format)
	}
	f.start = int64(len(line))
	return nil
}

func (f *File) checkSum() error {
	end, hash, stated := f.Size-sha256.Size, sha256.New(), make([]byte, sha256.Size)
	if end < f.start {
		return io.ErrUnexpectedEOF
	}
	if _, err := io.Copy(hash, io.NewSectionReader(f.file, 0, end)); err != nil {
		return err
	}
	if _, err := f.file.ReadAt(stated, end); err != nil {
		return err
	}
	if !bytes.Equal(hash.Sum(nil), stated) {
		return errors.New("its checksum does not match")
	}
	return nil
}

// each calls visit for every key of the store, in order.
func (f *File) each(visit func(key, value []byte) error) (header Header, _ error) {
	plain, err := gzip.NewReader(io.NewSectionReader(f.file, f.start, f.Size-sha256.Size-f.start))
	if err != nil {
		return header, err
	}
	entries := bufio.NewReader(plain)
	for first := true; ; first = false {
		e, err := readEntry(entries)
		switch {
		case errors.Is(err, io.EOF) && !first:
			return header, nil
		case err != nil:
		case e.kind == headerEntry && first:
			err = json.Unmarshal(e.value, &header)
		case e.kind == storeEntry && !first:
			err = visit(e.name, e.value)
		default:
			err = errors.New("an entry is out of place")
		}
		if err != nil {
			return header, err
		}
	}
}
