package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// etcdWait lets an etcd that was started along with the plane come up.
const etcdWait = 10 * time.Second

// Etcd names an outside etcd cluster, as kube-apiserver's flags do. The zero value stands for the embedded store.
type Etcd struct {
	// Servers are URLs. Plain HTTP is for loopback only.
	Servers []string
	// CAFile is what the servers are known by. The default is the system's authorities.
	CAFile string
	// CertFile and KeyFile are the plane's own certificate. They are read anew for each connection.
	CertFile, KeyFile string
}

// Outside reports whether e names a cluster.
func (e Etcd) Outside() bool { return len(e.Servers) > 0 }

func (e Etcd) hasTLSFiles() bool { return e.CAFile+e.CertFile+e.KeyFile != "" }

// Check refuses settings that cannot work, or that would send the store's content over a network in the clear.
func (e Etcd) Check() error {
	if !e.Outside() && e.hasTLSFiles() {
		return errors.New("--etcd-cafile, --etcd-certfile and --etcd-keyfile are for an outside etcd; name it with --etcd-servers")
	}
	if (e.CertFile == "") != (e.KeyFile == "") {
		return errors.New("--etcd-certfile and --etcd-keyfile go together; give both")
	}
	for _, server := range e.Servers {
		u, err := url.Parse(server)
		switch {
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Port() == "" || server != u.Scheme+"://"+u.Host:
			return errors.New("each of --etcd-servers must be of the form https://HOST:PORT")
		case u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback():
			return fmt.Errorf("etcd at %s would be reached in the clear, which is allowed on loopback only; use https", server)
		case u.Scheme == "http" && e.hasTLSFiles():
			return fmt.Errorf("etcd at %s would not use the TLS files that are given; use https", server)
		case !strings.HasPrefix(e.Servers[0], u.Scheme+":"):
			return errors.New("--etcd-servers mixes http and https; use one of them")
		}
	}
	return nil
}

// Dial returns a client once the cluster answers it. The caller closes it.
func (e Etcd) Dial(ctx context.Context) (*clientv3.Client, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	// The pings find a server that has frozen, so that calls go to the others.
	config := clientv3.Config{Endpoints: e.Servers, DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 3 * time.Second, Logger: storeLogger()}
	if e.hasTLSFiles() {
		var err error
		if config.TLS, err = (transport.TLSInfo{TrustedCAFile: e.CAFile, CertFile: e.CertFile, KeyFile: e.KeyFile}).ClientConfig(); err != nil {
			return nil, fmt.Errorf("cannot use etcd's TLS files (%w); check --etcd-cafile, --etcd-certfile and --etcd-keyfile", err)
		}
	}
	client, err := clientv3.New(config)
	if err != nil {
		return nil, fmt.Errorf("make a client of etcd: %w", err)
	}
	if why := awaitAnswer(ctx, client); why != "" {
		_ = client.Close() // It reports only that its context has ended.
		return nil, fmt.Errorf("cannot reach etcd at %s (%s); start it, or check --etcd-servers and its TLS files", strings.Join(e.Servers, ", "), why)
	}
	return client, nil
}

// awaitAnswer says why the cluster gave none. It calls beneath the client, which would say only that time ran out.
func awaitAnswer(ctx context.Context, client *clientv3.Client) (why string) {
	kv := etcdserverpb.NewKVClient(client.ActiveConnection())
	why = "no answer within " + etcdWait.String()
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, etcdWait, true, func(ctx context.Context) (bool, error) {
		_, err := kv.Range(ctx, &etcdserverpb.RangeRequest{Key: []byte("/")}, grpc.WaitForReady(false))
		if err != nil && ctx.Err() == nil {
			why = status.Convert(err).Message()
		}
		return err == nil, nil
	})
	if err != nil {
		return why
	}
	return ""
}

func (e Etcd) transport() storagebackend.TransportConfig {
	return storagebackend.TransportConfig{ServerList: e.Servers, TrustedCAFile: e.CAFile, CertFile: e.CertFile, KeyFile: e.KeyFile}
}
