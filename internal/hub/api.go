package hub

import (
	"cmp"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"
	mutatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	validatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	mutatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/mutating"
	validatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/validating"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/registry/generic"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/approval"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/ctbattest"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/signing"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/subjectrestriction"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/api/openapi"
	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/insight"
	"atoll.dev/atoll/internal/registry"
)

// admissionPlugins is an allowlist. Most of Kubernetes' other plugins write facts about the cluster
// into an object, or check it against them, and a template is meant for other clusters.
var admissionPlugins = []string{
	lifecycle.PluginName,
	// These check the rights of the caller.
	approval.PluginName, signing.PluginName, ctbattest.PluginName, subjectrestriction.PluginName,
	// These see only objects that are marked to act on the hub.
	limitranger.PluginName, resourcequota.PluginName,
	mutatingpolicy.PluginName, mutatingwebhook.PluginName,
	validatingpolicy.PluginName, validatingwebhook.PluginName,
}

// apiHooks are all the ways in which the hub's API differs from a cluster's.
func apiHooks(r *replica) controlplane.Hooks {
	return controlplane.Hooks{
		Options: func(o *options.ServerRunOptions) {
			o.Admission.PluginNames = admissionPlugins
			o.Admission.GenericAdmission.Decorators = append(o.Admission.GenericAdmission.Decorators, admission.DecoratorFunc(insight.AdmitPlannedNamespaces))
		},
		Scheme:  registry.NewScheme(),
		OpenAPI: openapi.GetOpenAPIDefinitions,
		Install: func(server *genericapiserver.GenericAPIServer, storage generic.RESTOptionsGetter) error {
			stored, err := registry.Stored(storage, r.policyWritten)
			if err != nil {
				return err
			}
			for _, f := range r.features {
				if f.stored != nil {
					f.stored(stored)
				}
			}
			return registry.Install(server, append(r.storage(), stored)...)
		},
		Builtin: storeAsTemplates,
		Admission: func(authz authorizer.Authorizer) admission.Interface {
			return admission.NewChainHandler(markOwn{}, boundObjects{}, protectFromDeletion{}, r.features.admission(authz), r.admission(authz))
		},
		Front: r.features.front,
		Filter: func(api http.Handler) http.Handler {
			return boundRequests(r.features.filter(hideTemplates(api)), cmp.Or(r.options.WatchesPerCaller, DefaultWatches))
		},
		Encrypted: []schema.GroupResource{
			{Group: "policy.karmada.io", Resource: "overridepolicies"}, {Group: "policy.karmada.io", Resource: "clusteroverridepolicies"},
			{Group: "work.open-cluster-management.io", Resource: "manifestworks"}, {Group: "work.open-cluster-management.io", Resource: "manifestworkreplicasets"},
			{Group: "types.kubefed.io", Resource: "*"},
		},
		ServedCRD: withoutConversionWebhook,
		Streams:   []string{v1alpha1.BackupPath},
		Ready:     r.ready,
	}
}
