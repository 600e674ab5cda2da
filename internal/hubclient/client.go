// Package hubclient calls the hub's own API, atoll.dev, for the commands and the dashboard alike.
package hubclient

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// Client acts with one caller's credentials.
type Client struct {
	rest *rest.RESTClient
}

// New returns a client of the hub that config names.
func New(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	return &Client{rest: client}, err
}
