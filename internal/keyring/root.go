package keyring

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

const (
	keySize = 32
	// mostRootBytes keeps a wrong path, such as that of a device, from being read for ever.
	mostRootBytes = 4096
	// ringPrefix names the format of the sealed keyring.
	ringPrefix = "atoll:keyring:v1:"
)

// NewRootKey returns the content of a new root key file.
func NewRootKey() []byte { return fmt.Appendln(nil, base64.StdEncoding.EncodeToString(randomKey())) }

// RootKey returns the content of the root key file, without which a copy of the store is of no use.
func (k *Keyring) RootKey() ([]byte, error) { return readRootFile(k.rootFile) }

func readRootFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the root key (%w); put back a copy of that file, or name it with --root-key-file", err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	content, err := io.ReadAll(io.LimitReader(file, mostRootBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the root key: %w", err)
	}
	return content, nil
}

// readRoots returns a cipher for each line of the file. The first seals and any may open, which is
// how a root key is replaced. The file is read at each use, so that takes no restart.
func readRoots(path string) ([]cipher.AEAD, error) {
	content, err := readRootFile(path)
	if err != nil {
		return nil, err
	}
	var roots []cipher.AEAD
	for line := range bytes.Lines(bytes.TrimSpace(content)) {
		if line = bytes.TrimSpace(line); len(line) < keySize || len(content) > mostRootBytes {
			roots = nil
			break
		}
		key, err := hkdf.Key(sha256.New, line, nil, "atoll keyring", keySize)
		if err != nil {
			return nil, err
		}
		root, err := newCipher(key)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("%s is not a root key, which is a line of at least %d random characters; make one with: openssl rand -base64 32", path, keySize)
	}
	return roots, nil
}

func seal(rootFile string, c contents) ([]byte, error) {
	roots, err := readRoots(rootFile)
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	return roots[0].Seal([]byte(ringPrefix), nil, plain, nil), nil
}

func unseal(rootFile string, stored []byte) (c contents, _ error) {
	sealed, known := bytes.CutPrefix(stored, []byte(ringPrefix))
	if !known {
		return c, fmt.Errorf("the keyring at %s in the store is from a newer release, or is damaged; upgrade atoll, or restore a backup", StoreKey)
	}
	roots, err := readRoots(rootFile)
	if err != nil {
		return c, err
	}
	for _, root := range roots {
		if plain, err := root.Open(nil, nil, sealed, nil); err == nil {
			err = json.Unmarshal(plain, &c)
			return c, err
		}
	}
	return c, fmt.Errorf("the root key in %s is not the one that this store was sealed with; give the hub's own with --root-key-file", rootFile)
}

func randomKey() []byte {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // It never fails.
	return key
}

func newCipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
