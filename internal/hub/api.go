package hub

import (
	"cmp"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/registry/generic"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/api/openapi"
	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/hub/inert"
	"atoll.dev/atoll/internal/insight"
	"atoll.dev/atoll/internal/registry"
)

// apiHooks are all the ways in which the hub's API differs from a cluster's.
func apiHooks(r *replica) controlplane.Hooks {
	return controlplane.Hooks{
		Options: func(o *options.ServerRunOptions) {
			o.Admission.PluginNames = inert.AdmissionPlugins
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
		Builtin:   inert.Storage,
		Admission: r.admission.Chain,
		Front:     r.features.front,
		Filter: func(api http.Handler) http.Handler {
			return boundRequests(r.features.filter(inert.HideTemplates(api)), cmp.Or(r.options.WatchesPerCaller, DefaultWatches))
		},
		Encrypted: []schema.GroupResource{
			{Group: "policy.karmada.io", Resource: "overridepolicies"}, {Group: "policy.karmada.io", Resource: "clusteroverridepolicies"},
			{Group: "work.open-cluster-management.io", Resource: "manifestworks"}, {Group: "work.open-cluster-management.io", Resource: "manifestworkreplicasets"},
			{Group: "types.kubefed.io", Resource: "*"},
		},
		ServedCRD: inert.WithoutConversionWebhook,
		Streams:   []string{v1alpha1.BackupPath},
		Ready:     r.ready,
	}
}
