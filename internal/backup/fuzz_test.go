package backup

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"
)

// FuzzOpen gets past the checksum, as a backup that was written wrongly would. One that opens must then be read whole, as was promised.
func FuzzOpen(f *testing.F) {
	f.Add([]byte("h\x00\x0e{\"revision\":7}s\x02/a\x03ones\x02/b\x00"))
	f.Add([]byte("h\x00\x02{}s\xff\xff\xff\xff\xff\xff\xff\xff\x7f"))
	f.Add([]byte("s\x02/a\x00"))
	path := filepath.Join(f.TempDir(), "backup")
	f.Fuzz(func(t *testing.T, entries []byte) {
		file := bytes.NewBufferString(fmt.Sprintf("%s%d\n", magic, Format))
		packed, _ := gzip.NewWriterLevel(file, gzip.HuffmanOnly)
		_, _ = packed.Write(entries)
		_ = packed.Close()
		sum := sha256.Sum256(file.Bytes())
		backup, err := opened(t, path, append(file.Bytes(), sum[:]...))
		if err != nil {
			return
		}
		keys, rest := 0, entries
		_, err = backup.each(func(key, value []byte) error {
			for _, field := range [][]byte{key, value} {
				var found bool
				if _, rest, found = bytes.Cut(rest, field); !found {
					return fmt.Errorf("%q is not next in the file", field)
				}
			}
			keys++
			return nil
		})
		if err != nil || keys != backup.Keys || entries[0] != headerEntry {
			t.Fatalf("read %d of %d keys: %v", keys, backup.Keys, err)
		}
	})
}
