// Package fleet connects the benchmarks to members and hubs, and starts those that are not given.
package fleet

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A Server is one API server, a hub's or a member's. Its clients have no rate limit and ask for no compression.
type Server struct {
	// Name is, for a member, the name of its cluster on every hub.
	Name    string
	URL     string
	HTTP    *http.Client
	Typed   kubernetes.Interface // protobuf
	Dynamic dynamic.Interface    // JSON

	// Kubeconfig is the path of its administrator's.
	Kubeconfig string

	metadata metadata.Interface
}

func connect(name, kubeconfig string) (*Server, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig of %s: %w", name, err)
	}
	config.QPS = -1
	config.DisableCompression = true
	config.UserAgent = "bench"
	config.ContentType = runtime.ContentTypeProtobuf
	config.WarningHandler = rest.NoWarnings{}

	s := &Server{Name: name, URL: config.Host, Kubeconfig: kubeconfig}
	if err := s.makeClients(config); err != nil {
		return nil, fmt.Errorf("connect to %s: %w", name, err)
	}
	return s, nil
}

func (s *Server) makeClients(config *rest.Config) (err error) {
	if s.HTTP, err = rest.HTTPClientFor(config); err != nil {
		return err
	}
	if s.Typed, err = kubernetes.NewForConfigAndClient(config, s.HTTP); err != nil {
		return err
	}
	if s.Dynamic, err = dynamic.NewForConfigAndClient(config, s.HTTP); err != nil {
		return err
	}
	s.metadata, err = metadata.NewForConfigAndClient(config, s.HTTP)
	return err
}

// Revision reads the store's revision, which a consistent list of any kind carries as its version.
func (s *Server) Revision(ctx context.Context) (int64, error) {
	list, err := s.Typed.CoreV1().Namespaces().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, fmt.Errorf("read the revision of %s: %w", s.Name, err)
	}
	return strconv.ParseInt(list.ResourceVersion, 10, 64)
}

// Object builds an object of a kind for which the benchmarks link no types.
func Object(gvk schema.GroupVersionKind, name string, spec map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(gvk)
	object.SetName(name)
	return object
}
