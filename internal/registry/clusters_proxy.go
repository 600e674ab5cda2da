package registry

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"

	"atoll.dev/atoll/api/karmada/cluster"
)

// clusterProxy lists clusters/proxy in discovery and OpenAPI. Package proxy takes its requests before they are routed.
type clusterProxy struct{}

func (clusterProxy) New() runtime.Object { return &cluster.ClusterProxyOptions{} }
func (clusterProxy) Destroy()            {}

func (clusterProxy) ConnectMethods() []string {
	return []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
}

func (clusterProxy) NewConnectOptions() (_ runtime.Object, takesPath bool, _ string) {
	return nil, true, ""
}

func (clusterProxy) Connect(context.Context, string, runtime.Object, rest.Responder) (http.Handler, error) {
	return nil, apierrors.NewBadRequest("the path of a cluster's proxy must be of the form clusters/NAME/proxy/PATH")
}
