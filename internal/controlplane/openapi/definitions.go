package openapi

import (
	"strings"

	endpoints "k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/common/restfuladapter"
)

// Prepare must come before any group is installed. A builder would otherwise make this function
// itself and leave it in the configuration, and with it every definition that the builder has.
func Prepare(v2 *common.Config, v3 *common.OpenAPIV3Config) {
	name := func(route common.Route) (string, []string, error) {
		return endpoints.GetOperationIDAndTags(route.(*restfuladapter.RouteAdapter).Route)
	}
	v2.GetOperationIDAndTagsFromRoute, v3.GetOperationIDAndTagsFromRoute = name, name
}

// Release frees the definitions once every group is installed. Each built-in group keeps hold of its
// own, though it has made its type converter and never reads them again, so those are emptied in place.
func Release(config *common.OpenAPIV3Config) {
	for name, definition := range config.Definitions {
		if strings.HasPrefix(name, "io.k8s.api.") {
			clear(definition.Schema.Properties)
		}
	}
	config.Definitions = nil
}
