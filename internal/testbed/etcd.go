package testbed

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"atoll.dev/atoll/internal/testbed/child"
)

// etcdVariable makes the test binary one member of an etcd cluster.
const etcdVariable = "ATOLL_TEST_ETCD"

// Etcd is a cluster of etcd processes that take only clients with a certificate.
type Etcd struct {
	Members []*EtcdMember
	// Client is connected to them all.
	Client *clientv3.Client
	// TLS names the files that a client needs.
	TLS transport.TLSInfo
}

// An EtcdMember is one process of an Etcd. Its data and its URL outlast a restart.
type EtcdMember struct {
	URL string

	t       testing.TB
	args    []string
	process *child.Process
}

// NewEtcd starts a cluster for this test alone, and returns once it answers.
func NewEtcd(t testing.TB, members int) *Etcd {
	t.Helper()
	admit(t, privateSlots)
	dir, err := os.MkdirTemp(group.Dir, "etcd-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, writeLoopbackCertificate(dir))
	e := &Etcd{TLS: etcdTLS(dir)}

	var peers []string
	for i := range members {
		peers = append(peers, fmt.Sprintf("%d=https://%s", i, child.FreeAddress()))
	}
	for i := range members {
		m := &EtcdMember{URL: "https://" + child.FreeAddress(), t: t}
		m.args = []string{dir, strconv.Itoa(i), m.URL, strings.Join(peers, ",")}
		m.Restart()
		e.Members = append(e.Members, m)
	}
	config, err := e.TLS.ClientConfig()
	must(t, err)
	e.Client, err = clientv3.New(clientv3.Config{Endpoints: e.urls(), TLS: config, Logger: zap.NewNop()})
	must(t, err)
	t.Cleanup(func() { _ = e.Client.Close() })
	Eventually(t, e.Healthy)
	return e
}

// Flags are those by which atoll reaches the cluster.
func (e *Etcd) Flags() []string {
	return []string{
		"--etcd-servers", strings.Join(e.urls(), ","),
		"--etcd-cafile", e.TLS.TrustedCAFile, "--etcd-certfile", e.TLS.CertFile, "--etcd-keyfile", e.TLS.KeyFile,
	}
}

func (e *Etcd) urls() (urls []string) {
	for _, m := range e.Members {
		urls = append(urls, m.URL)
	}
	return urls
}

// Healthy is a Check that every member answers and has a leader.
func (e *Etcd) Healthy() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, m := range e.Members {
		if status, err := e.Client.Status(ctx, m.URL); err != nil {
			return fmt.Errorf("etcd at %s: %w", m.URL, err)
		} else if status.Leader == 0 {
			return fmt.Errorf("etcd at %s has no leader", m.URL)
		}
	}
	return nil
}

// Process returns the member's latest process, to kill or freeze it.
func (m *EtcdMember) Process() *child.Process { return m.process }

// Restart kills the member if it is running, and starts it again. It does not wait, since that may take the others.
func (m *EtcdMember) Restart() {
	m.t.Helper()
	if m.process != nil {
		m.process.Kill()
	}
	self, err := os.Executable()
	must(m.t, err)
	cmd := exec.Command(self, m.args...)
	cmd.Env = append(os.Environ(), etcdVariable+"=1")
	m.process, err = group.Start(cmd)
	must(m.t, err)
	m.t.Cleanup(m.process.Kill)
}

func etcdTLS(dir string) transport.TLSInfo {
	certificate := filepath.Join(dir, certificateFile)
	return transport.TLSInfo{CertFile: certificate, KeyFile: filepath.Join(dir, keyFile), TrustedCAFile: certificate, ClientCertAuth: true}
}

// serveEtcd is the child's side of Restart. It returns only if it fails.
func serveEtcd(dir, name, clientURL, peers string) error {
	_, peerURL, _ := strings.Cut(peers, name+"=https://")
	peerURL, _, _ = strings.Cut(peerURL, ",")
	config := embed.NewConfig()
	config.Name, config.Dir, config.InitialCluster = name, filepath.Join(dir, name), peers
	config.ListenClientUrls = []url.URL{{Scheme: "https", Host: strings.TrimPrefix(clientURL, "https://")}}
	config.ListenPeerUrls = []url.URL{{Scheme: "https", Host: peerURL}}
	config.AdvertiseClientUrls, config.AdvertisePeerUrls = config.ListenClientUrls, config.ListenPeerUrls
	config.ClientTLSInfo, config.PeerTLSInfo = etcdTLS(dir), etcdTLS(dir)
	config.LogLevel, config.EnableGRPCGateway, config.UnsafeNoFsync = "error", false, true
	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	return <-server.Err()
}
