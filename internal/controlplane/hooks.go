package controlplane

import (
	"maps"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/controlplane/apiserver"
	generatedopenapi "k8s.io/kubernetes/pkg/generated/openapi"
)

// readyCheck is the name of Hooks.Ready in /readyz.
const readyCheck = "atoll-caches"

// Hooks are the places where a plane can differ from plain Kubernetes. Each is optional.
type Hooks struct {
	// Locked runs as soon as the data folder and the address are this process's alone.
	Locked func() error
	// Options edits what would be kube-apiserver's flags.
	Options func(*options.ServerRunOptions)
	// Scheme and OpenAPI describe the kinds that Install adds.
	Scheme  *runtime.Scheme
	OpenAPI common.GetOpenAPIDefinitions
	// Install adds API groups. The storage options that it is given lack only a codec.
	Install func(*genericapiserver.GenericAPIServer, generic.RESTOptionsGetter) error
	// Builtin wraps the storage of each built-in API group. A plane that has this hook also does
	// without the "kubernetes" Service and ServiceCIDR, which only Pods have a use for.
	Builtin func(apiserver.RESTStorageProvider) apiserver.RESTStorageProvider
	// Admission returns steps that run after Kubernetes' own plugins and webhooks.
	Admission func(authorizer.Authorizer) admission.Interface
	// Front sees each request before anything else does.
	Front func(http.Handler) http.Handler
	// Filter sees each request after authentication and authorization.
	Filter func(http.Handler) http.Handler
	// Streams are paths whose requests may take any time.
	Streams []string
	// Ready is one more check of /readyz. Start does not wait for it.
	Ready func() error
	// Encrypted are the resources, beside Secrets, that are encrypted at rest. "*" stands for all of a group.
	Encrypted []schema.GroupResource
	// ServedCRD edits a CustomResourceDefinition on its way to the code that serves it.
	ServedCRD cache.TransformFunc
}

func (h Hooks) definitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	definitions := generatedopenapi.GetOpenAPIDefinitions(ref)
	if h.OpenAPI == nil {
		return definitions
	}
	all := h.OpenAPI(ref)
	maps.Copy(all, definitions)
	return all
}

// extend must run before the configuration is copied for the CRD server and the aggregator.
func (h Hooks) extend(config *genericapiserver.Config) {
	if h.Admission != nil {
		config.AdmissionControl = admission.NewChainHandler(config.AdmissionControl, h.Admission(config.Authorization.Authorizer))
	}
	if h.Ready != nil {
		config.AddReadyzChecks(healthz.NamedCheck(readyCheck, func(*http.Request) error { return h.Ready() }))
	}
	usual := config.LongRunningFunc
	config.LongRunningFunc = func(r *http.Request, info *request.RequestInfo) bool {
		return slices.Contains(h.Streams, info.Path) || usual(r, info)
	}
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericapiserver.Config) http.Handler {
		if h.Filter != nil {
			api = h.Filter(api)
		}
		chain := genericapiserver.DefaultBuildHandlerChain(api, c)
		if h.Front != nil {
			chain = h.Front(chain)
		}
		return chain
	}
}
