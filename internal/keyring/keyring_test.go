package keyring

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
	certutil "k8s.io/client-go/util/cert"

	"atoll.dev/atoll/internal/agent/invite"
)

// hub is a store and a root key. Its replicas do not Follow, so each is as far behind as one can be.
type hub struct {
	t     *testing.T
	store *clientv3.Client
	root  string
}

func newHub(t *testing.T) hub {
	t.Parallel()
	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync, config.ZapLoggerBuilder = t.TempDir(), true, embed.NewZapLoggerBuilder(zap.NewNop())
	config.ListenPeerUrls, config.ListenClientUrls, config.TickMs, config.ElectionMs = nil, nil, 10, 50
	etcd, err := embed.StartEtcd(config)
	must(t, err)
	t.Cleanup(etcd.Close)
	<-etcd.Server.ReadyNotify()
	h := hub{t, v3client.New(etcd.Server), filepath.Join(t.TempDir(), "root.key")}
	h.setRoot(NewRootKey())
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h hub) setRoot(lines ...[]byte) {
	must(h.t, os.WriteFile(h.root, slices.Concat(lines...), 0o600))
}

func (h hub) replica() *Keyring {
	h.t.Helper()
	k, err := Open(h.t.Context(), h.store, h.root, Lifetimes{})
	must(h.t, err)
	return k
}

func (h hub) refuses(want string) {
	h.t.Helper()
	if _, err := Open(h.t.Context(), h.store, h.root, Lifetimes{}); err == nil || !strings.Contains(err.Error(), want) {
		h.t.Errorf("got %v, want an error with %q", err, want)
	}
}

func (h hub) put(k *Keyring, key, plain string) {
	h.t.Helper()
	sealed, err := k.Seal(h.t.Context(), key, []byte(plain))
	must(h.t, err)
	_, err = h.store.Put(h.t.Context(), key, string(sealed))
	must(h.t, err)
}

func (h hub) holds(k *Keyring, key, want string) {
	h.t.Helper()
	found, err := h.store.Get(h.t.Context(), key)
	must(h.t, err)
	if plain, err := k.Open(h.t.Context(), key, found.Kvs[0].Value); string(plain) != want {
		h.t.Errorf("%s holds %q (%v), want %q", key, plain, err, want)
	}
}

func TestReplicasThatStartTogetherShareOneKeyring(t *testing.T) {
	h := newHub(t)
	authorities := make([][]byte, 8)
	var starts sync.WaitGroup
	for i := range authorities {
		starts.Go(func() {
			if k, err := Open(t.Context(), h.store, h.root, Lifetimes{}); err != nil {
				t.Error(err)
			} else {
				authorities[i] = k.AuthorityPEM()
			}
		})
	}
	if starts.Wait(); len(slices.CompactFunc(authorities, bytes.Equal)) != 1 {
		t.Error("the replicas have different authorities")
	}
}

func TestAnotherServersStoreIsLeftAlone(t *testing.T) {
	h := newHub(t)
	_, err := h.store.Put(t.Context(), "/registry/namespaces/default", "theirs")
	must(t, err)
	h.refuses("objects but no keyring")
}

func TestRootKeyIsReplacedByWayOfTwoLines(t *testing.T) {
	h := newHub(t)
	k := h.replica()
	old, err := k.RootKey()
	must(t, err)
	fresh := NewRootKey()
	for want, content := range map[string][]byte{"is not the one": fresh, "is not a root key": []byte("hunter2\n")} {
		h.setRoot(content)
		h.refuses(want)
	}

	h.setRoot(fresh, old)
	must(t, k.RotateEncryption(t.Context(), 0))
	h.setRoot(old)
	h.refuses("is not the one")
	h.setRoot(fresh)
	if !bytes.Equal(h.replica().AuthorityPEM(), k.AuthorityPEM()) {
		t.Error("the authority changed with the root key")
	}
}

func TestSealedDataOpensOnlyWholeAndInItsPlace(t *testing.T) {
	k := newHub(t).replica()
	sealed, err := k.Seal(t.Context(), "/a", []byte("hidden-heron"))
	must(t, err)
	if _, err := k.Open(t.Context(), "/b", sealed); err == nil || bytes.Contains(sealed, []byte("heron")) {
		t.Errorf("%q is in the clear, or opens under another key", sealed)
	}
	for i := range sealed {
		flipped := slices.Clone(sealed)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, sealed[:i]} {
			if _, err := k.Open(t.Context(), "/a", damaged); err == nil {
				t.Errorf("%q opens", damaged)
			}
		}
	}
}

func TestReencryptionMissesNothingAndCanBeTakenUp(t *testing.T) {
	h := newHub(t)
	first, behind, idle := h.replica(), h.replica(), h.replica()
	const values = pageSize + 20
	key := func(i int) string { return fmt.Sprintf("/%s/%d", []string{"atoll", "registry"}[i%2], i) }
	for i := range values {
		h.put(first, key(i), key(i))
	}
	late, err := behind.Seal(t.Context(), "/late", []byte("under way"))
	must(t, err)

	must(t, first.RotateEncryption(t.Context(), ShortestGrace))
	if err := behind.RotateEncryption(t.Context(), 0); !errors.Is(err, ErrRotating) {
		t.Errorf("a second rotation gave %v", err)
	}
	crashed, crash := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer crash()
	if err := first.Reencrypt(crashed); err == nil || len(h.replica().EncryptionKeys()) != 2 {
		t.Fatalf("a rotation that was cut short gave %v, or dropped the old key", err)
	}

	t.Log("a write under the old key arrives during the grace")
	var finishing sync.WaitGroup
	finishing.Go(func() {
		if err := behind.Reencrypt(t.Context()); err != nil {
			t.Error(err)
		}
	})
	time.Sleep(freshness)
	_, err = h.store.Put(t.Context(), "/late", string(late))
	must(t, err)
	finishing.Wait()
	h.put(idle, "/after", "from a replica that heard nothing")

	next := h.replica()
	if keys := next.EncryptionKeys(); len(keys) != 1 || keys[0].Generation != 2 {
		t.Fatalf("the keys are %v, want the second alone", keys)
	}
	for i := range values {
		h.holds(next, key(i), key(i))
	}
	h.holds(next, "/late", "under way")
	h.holds(next, "/after", "from a replica that heard nothing")
	if _, err := next.Open(t.Context(), "/late", late); err == nil {
		t.Error("the old key still opens")
	}
}

func chainOf(t *testing.T, pair KeyPair, err error) []*x509.Certificate {
	t.Helper()
	must(t, err)
	chain, err := certutil.ParseCertsPEM(pair.Certificate)
	must(t, err)
	return chain
}

func verifies(chain []*x509.Certificate, roots *x509.CertPool) bool {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), KeyUsages: chain[0].ExtKeyUsage}
	for _, link := range chain[1:] {
		options.Intermediates.AddCert(link)
	}
	_, err := chain[0].Verify(options)
	return err == nil
}

func TestOldTrustLeadsToTheNewAuthorityAndNeverBack(t *testing.T) {
	k := newHub(t).replica()
	serving := func() []*x509.Certificate { pair, err := k.IssueServing([]string{"hub"}); return chainOf(t, pair, err) }
	client := func() []*x509.Certificate { pair, err := k.IssueClient("ann"); return chainOf(t, pair, err) }
	accepted := func(chain []*x509.Certificate) bool { roots, _ := k.Trusted(); return verifies(chain, roots) }

	var earlier []*x509.Certificate
	for range longestLineage + 1 {
		earlier = append(earlier, k.Authorities()[0].Certificate)
		oldServer, oldClient := serving(), client()
		must(t, k.RotateAuthority(t.Context()))
		during := accepted(oldClient)
		must(t, k.RetireAuthority(t.Context()))
		if after := accepted(oldClient); !during || after || !accepted(client()) {
			t.Fatalf("an old certificate is accepted: %t during the rotation and %t after it; or a new one is not", during, after)
		}

		now := invite.Fingerprint(k.Authorities()[0].Certificate)
		for _, known := range earlier[max(0, len(earlier)-longestLineage+1):] {
			roots := x509.NewCertPool()
			roots.AddCert(known)
			if pin, err := invite.Verify(serving(), invite.Fingerprint(known), time.Now()); pin != now || !verifies(serving(), roots) {
				t.Fatalf("%s does not lead to generation %d (%v)", known.Subject, len(earlier)+1, err)
			}
		}
		for name, chain := range map[string][]*x509.Certificate{
			"the old authority's": oldServer, "a user's": client(), "a spliced": slices.Concat(oldServer[:1], serving()[1:]), "a bare": serving()[1:],
		} {
			if _, err := invite.Verify(chain, now, time.Now()); err == nil {
				t.Fatalf("%s chain passes for the hub's", name)
			}
		}
		if _, err := invite.Verify(serving(), now, time.Now().Add(CertificateLifetime+time.Hour)); err == nil {
			t.Fatal("an expired certificate passes")
		}
	}
}
