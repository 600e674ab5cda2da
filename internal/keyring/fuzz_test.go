package keyring

import (
	"bytes"
	"crypto/cipher"
	"os"
	"path/filepath"
	"testing"
)

// FuzzSealedValue checks that a value is split where Seal joined it, and that only what was sealed opens.
func FuzzSealedValue(f *testing.F) {
	key, err := newCipher(make([]byte, keySize))
	if err != nil {
		f.Fatal(err)
	}
	// No generation is later than this one, so the store is never asked.
	const last = 1<<63 - 1
	k := &Keyring{}
	k.current.Store(&ring{contents: contents{Encryption: []encryptionKey{{Generation: last}}}, ciphers: map[int]cipher.AEAD{1: key}})
	f.Add(key.Seal([]byte(sealedPrefix+"1:"), nil, []byte("secret"), []byte("/a")), "/a")
	f.Add([]byte(sealedPrefix+"-1::"), "")
	f.Add([]byte(sealedPrefix+"1:"), "/a")
	f.Fuzz(func(t *testing.T, value []byte, place string) {
		if _, sealed, ok := splitSealed(value); ok && (!bytes.HasPrefix(value, []byte(sealedPrefix)) || !bytes.HasSuffix(value, append([]byte(":"), sealed...))) {
			t.Fatalf("%q was split off", sealed)
		}
		if plain, err := k.Open(t.Context(), place, value); err == nil && (place != "/a" || string(plain) != "secret") {
			t.Fatalf("it opens at %q as %q", place, plain)
		}
	})
}

// FuzzRootKey checks that a file which is taken for a root key opens what it has sealed, and nothing that was changed.
func FuzzRootKey(f *testing.F) {
	f.Add([]byte("0123456789abcdef0123456789abcdef\r\n0123456789ABCDEF0123456789ABCDEF\n"), uint16(20))
	f.Add([]byte("short\n"), uint16(0))
	path := filepath.Join(f.TempDir(), "root.key")
	f.Fuzz(func(t *testing.T, content []byte, flip uint16) {
		must(t, os.WriteFile(path, content, 0o600))
		sealed, err := seal(path, contents{Lineage: [][]byte{{7}}})
		if err != nil {
			return
		}
		if got, err := unseal(path, sealed); err != nil || len(got.Lineage) != 1 || len(bytes.TrimSpace(content)) < keySize {
			t.Fatalf("got %v, %v", got, err)
		}
		sealed[int(flip)%len(sealed)] ^= 1
		if _, err := unseal(path, sealed); err == nil {
			t.Fatal("a changed keyring was opened")
		}
	})
}
