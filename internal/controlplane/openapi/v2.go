package openapi

import (
	"crypto/rand"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/builder"
	"k8s.io/kube-openapi/pkg/cached"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/common/restfuladapter"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// ServeV2 serves the version 2 document of a server's own groups.
func ServeV2(server *genericapiserver.GenericAPIServer, config *common.Config) {
	document := cached.Once(cached.Func(func() (*spec.Swagger, string, error) {
		routes := restfuladapter.AdaptWebServices(server.Handler.GoRestfulContainer.RegisteredWebServices())
		swagger, err := builder.BuildOpenAPISpecFromRoutes(routes, config)
		if err != nil {
			return nil, "", err
		}
		swagger.Definitions = handler.PruneDefaults(swagger.Definitions)
		return swagger, rand.Text(), nil
	}))
	handler.NewOpenAPIServiceLazy(document).RegisterOpenAPIVersionedService("/openapi/v2", server.Handler.NonGoRestfulMux)
}
