package state

import (
	"bytes"
	"testing"

	"go.etcd.io/bbolt"
)

// FuzzRead checks that a record comes back as it was written, and that any change to what is stored is refused.
func FuzzRead(f *testing.F) {
	f.Add([]byte("order"), []byte{0, 0, 1}, uint8(0))
	f.Add([]byte{}, []byte{}, uint8(200))
	f.Add([]byte{0xff}, []byte{}, uint8(0))
	s, err := Open(f.TempDir())
	if err != nil || s.Unlock([]byte("key")) != nil {
		f.Fatal("cannot open a store: ", err)
	}
	f.Cleanup(func() { _ = s.Close() })
	s.db.NoSync = true
	f.Fuzz(func(t *testing.T, content, flips []byte, cut uint8) {
		const name = "orders/a"
		var changed bool
		must(t, s.Write(map[string]any{name: content}))
		must(t, s.db.Update(func(tx *bbolt.Tx) error {
			sealed := tx.Bucket(recordBucket).Get([]byte(name))
			damaged := bytes.Clone(sealed[:max(len(sealed)-int(cut), 0)])
			for i := range min(len(damaged), len(flips)) {
				damaged[i] ^= flips[i]
			}
			changed = !bytes.Equal(damaged, sealed)
			return tx.Bucket(recordBucket).Put([]byte(name), damaged)
		}))
		if got, err := Read[[]byte](s, "orders/"); changed != (err != nil) || !changed && !bytes.Equal(got[name], content) {
			t.Fatalf("got %q and %v from a record that was changed: %t", got, err, changed)
		}
	})
}
