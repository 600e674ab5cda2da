// Package stock starts an unmodified kube-apiserver, as a member that owes nothing to Atoll.
// It runs no controllers. Its etcd runs in the calling process.
package stock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"atoll.dev/atoll/internal/testbed/child"
)

// A Server is a running kube-apiserver and its etcd.
type Server struct {
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Process is the kube-apiserver.
	Process *child.Process

	etcd *embed.Etcd
}

// Start runs the kube-apiserver at the given path on loopback, and returns once it is ready.
func Start(group *child.Group, apiserver string) (*Server, error) {
	dir, err := os.MkdirTemp(group.Dir, "stock-")
	if err != nil {
		return nil, err
	}
	s := &Server{Kubeconfig: child.Kubeconfig(dir)}
	address := child.FreeAddress()
	if err := writeCredentials(dir, s.Kubeconfig, address); err != nil {
		return nil, err
	}
	if s.etcd, err = startEtcd(filepath.Join(dir, "etcd")); err != nil {
		return nil, fmt.Errorf("start etcd: %w", err)
	}
	cmd := exec.Command(apiserver, flags(address, s.etcd.Clients[0].Addr().String())...)
	cmd.Dir = dir
	if s.Process, err = group.Start(cmd); err != nil {
		s.etcd.Close()
		return nil, err
	}
	if err := s.Process.Await(s.ready); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the server and its etcd.
func (s *Server) Close() {
	s.Process.Kill()
	s.etcd.Close()
}

func (s *Server) ready() error {
	config, err := clientcmd.BuildConfigFromFlags("", s.Kubeconfig)
	if err != nil {
		return err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return client.RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error()
}

func flags(address, etcd string) []string {
	host, port, _ := net.SplitHostPort(address)
	return []string{
		"--etcd-servers=http://" + etcd,
		"--bind-address=" + host,
		"--advertise-address=" + host,
		"--secure-port=" + port,
		"--tls-cert-file=tls.crt",
		"--tls-private-key-file=tls.key",
		"--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=sa.key",
		"--service-account-signing-key-file=sa.key",
		"--service-cluster-ip-range=10.96.0.0/16,fd00:96::/112",
		"--endpoint-reconciler-type=none", // Loopback is not a valid endpoint.
	}
}

func writeCredentials(dir, kubeconfig, address string) error {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o600) }
	return errors.Join(
		write("tls.crt", chain),
		write("tls.key", key),
		write("sa.key", signingKey),
		write("tokens.csv", []byte(token+",admin,admin,system:masters\n")),
		clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{"stock": {Server: "https://" + address, CertificateAuthorityData: chain}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{"stock": {Token: token}},
			Contexts:       map[string]*clientcmdapi.Context{"stock": {Cluster: "stock", AuthInfo: "stock"}},
			CurrentContext: "stock",
		}, kubeconfig),
	)
}

func startEtcd(dir string) (*embed.Etcd, error) {
	config := embed.NewConfig()
	config.Dir = dir
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	config.ListenClientUrls = []url.URL{{Scheme: "http", Host: child.FreeAddress()}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = []url.URL{{Scheme: "http", Host: child.FreeAddress()}}
	config.AdvertisePeerUrls = config.ListenPeerUrls
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	return embed.StartEtcd(config)
}
