package keyring

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"time"
)

const (
	// sealedPrefix starts a sealed value. The key's generation and a colon follow, then AES-GCM's output.
	sealedPrefix = "atoll:sealed:v1:"
	// freshness is how old the knowledge may be that a key is the one in use, when something is sealed with it.
	freshness = time.Second
)

// Seal encrypts data that is to be the whole value of the given key in the store. It opens under
// that key alone. A rotation rewrites the value where it is, which changes its revision.
func (k *Keyring) Seal(ctx context.Context, storeKey string, plain []byte) ([]byte, error) {
	// A replica that has missed a rotation must not go on using a key that is about to be dropped.
	if time.Since(time.Unix(0, k.confirmed.Load())).Abs() > freshness {
		if err := k.refresh(ctx); err != nil {
			return nil, err
		}
	}
	r := k.current.Load()
	generation := r.Encryption[0].Generation
	return r.ciphers[generation].Seal(fmt.Appendf(nil, "%s%d:", sealedPrefix, generation), nil, plain, []byte(storeKey)), nil
}

// Open decrypts what Seal returned for the same key of the store.
func (k *Keyring) Open(ctx context.Context, storeKey string, value []byte) ([]byte, error) {
	generation, sealed, ok := splitSealed(value)
	if ok && generation > k.current.Load().Encryption[0].Generation {
		if err := k.refresh(ctx); err != nil {
			return nil, err
		}
	}
	key := k.current.Load().ciphers[generation]
	if !ok || key == nil {
		return nil, fmt.Errorf("%s is not encrypted with a key that the hub has", storeKey)
	}
	plain, err := key.Open(nil, nil, sealed, []byte(storeKey))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, or was encrypted for another place in the store", storeKey)
	}
	return plain, nil
}

func splitSealed(value []byte) (generation int, sealed []byte, ok bool) {
	rest, ok := bytes.CutPrefix(value, []byte(sealedPrefix))
	if !ok {
		return 0, nil, false
	}
	number, sealed, ok := bytes.Cut(rest, []byte(":"))
	generation, err := strconv.Atoi(string(number))
	return generation, sealed, ok && err == nil
}
