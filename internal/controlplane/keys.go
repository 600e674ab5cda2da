package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"k8s.io/apiserver/pkg/storage/value"

	"atoll.dev/atoll/internal/durable"
	"atoll.dev/atoll/internal/keyring"
)

const (
	// rootKeyFile is in keysFolder, unless Security names another.
	rootKeyFile = "root.key"
	// outsideFile marks a data folder whose store is an outside etcd.
	outsideFile = "outside-etcd"
)

// Security says how a plane keeps its keys, knows its users and records what they do. The zero value works.
type Security struct {
	// RootKeyFile holds the key that seals the keyring, and is the same for all replicas. The default is
	// in the data folder, where a first start on the embedded store makes it.
	RootKeyFile string
	Lifetimes   keyring.Lifetimes
	// AuthenticationConfig and AuditPolicyFile are kube-apiserver's files of those names.
	AuthenticationConfig, AuditPolicyFile string
	// AuditLogPath turns the audit log on. "-" is standard output.
	AuditLogPath string
}

func (s Security) check() error {
	for _, lifetime := range []time.Duration{s.Lifetimes.Certificate, s.Lifetimes.Authority} {
		if lifetime != 0 && lifetime < keyring.ShortestLifetime {
			return fmt.Errorf("a certificate cannot last only %s; give a lifetime of at least %s", lifetime, keyring.ShortestLifetime)
		}
	}
	if s.AuditPolicyFile != "" && s.AuditLogPath == "" {
		return errors.New("--audit-policy-file has no log to apply to; name one with --audit-log-path")
	}
	return nil
}

// bind ties a new folder to a kind of store, and refuses one of the other kind, on which the hub would seem to have lost everything.
func (d *dataDir) bind(outside bool) error {
	switch was := fileutil.Exist(d.path(outsideFile)); {
	case d.fresh && outside:
		return durable.Write(d.path(outsideFile), nil)
	case d.fresh || was == outside:
		return nil
	case was:
		return fmt.Errorf("data folder %s is that of a hub on an outside etcd; name that with --etcd-servers, or choose another folder", d.root)
	}
	return fmt.Errorf("data folder %s has a store of its own; choose a new folder, and move the data with atoll backup and atoll restore", d.root)
}

// rootKey returns the path of the root key. None is made for an outside etcd, whose only key would then lie in a folder that seems disposable.
func (d *dataDir) rootKey(config Config) (string, error) {
	path := cmp.Or(config.Security.RootKeyFile, filepath.Join(d.path(keysFolder), rootKeyFile))
	switch {
	case config.Security.RootKeyFile != "":
	case d.fresh && !config.Etcd.Outside():
		return path, d.writeRootKey(keyring.NewRootKey())
	case config.Etcd.Outside() && !fileutil.Exist(path):
		return "", errors.New("a hub on an outside etcd needs --root-key-file, the same for every replica; for a new hub, make one with: (umask 077; openssl rand -base64 32 > root.key)")
	}
	return path, nil
}

func (d *dataDir) writeRootKey(key []byte) error {
	if err := os.MkdirAll(d.path(keysFolder), fileutil.PrivateDirMode); err != nil {
		return fmt.Errorf("keep the root key: %w", err)
	}
	return durable.Write(filepath.Join(d.path(keysFolder), rootKeyFile), key)
}

// followKeys keeps the keyring current until stop is called, which is after the API server has stopped.
func (p *Plane) followKeys(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var following sync.WaitGroup
	following.Go(func() { p.keys.Follow(ctx) })
	return func() { cancel(); following.Wait() }
}

// Keys returns the keys that all replicas share. Secret data that is kept under /atoll/ goes through their Seal and Open.
func (p *Plane) Keys() *keyring.Keyring { return p.keys }

// encryption is the keyring as the API server's storage uses it.
type encryption struct{ keys *keyring.Keyring }

func (e encryption) TransformToStorage(ctx context.Context, plain []byte, place value.Context) ([]byte, error) {
	return e.keys.Seal(ctx, string(place.AuthenticatedData()), plain)
}

// TransformFromStorage finds nothing stale, since a rotation rewrites the store by itself.
func (e encryption) TransformFromStorage(ctx context.Context, sealed []byte, place value.Context) (_ []byte, stale bool, _ error) {
	plain, err := e.keys.Open(ctx, string(place.AuthenticatedData()), sealed)
	return plain, false, err
}
