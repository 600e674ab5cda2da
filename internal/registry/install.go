package registry

import (
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/kubefed/scheduling"
)

// Category lets "kubectl get karmada-io" list policies, bindings and Works together.
const Category = "karmada-io"

// Resources holds storage by group version and resource name.
type Resources = map[schema.GroupVersion]map[string]rest.Storage

// Stored opens the storage of every kind that is kept in etcd. policyWritten is called with the plural
// and the new resource version after each create or update of a propagation policy, an override policy
// or an interpreter customization, before the response.
func Stored(options generic.RESTOptionsGetter, policyWritten func(resource, resourceVersion string)) (Resources, error) {
	resources := Resources{cluster.GroupVersion: {"clusters/proxy": clusterProxy{}}}
	return resources, errors.Join(
		propagationPolicies(policyWritten).addTo(resources, options),
		clusterPropagationPolicies(policyWritten).addTo(resources, options),
		overridePolicies(policyWritten).addTo(resources, options),
		clusterOverridePolicies(policyWritten).addTo(resources, options),
		customizations(policyWritten).addTo(resources, options),
		rolloutPolicies(policyWritten).addTo(resources, options),
		clusterRolloutPolicies(policyWritten).addTo(resources, options),
		clusterTaintPolicies().addTo(resources, options),
		rebalancers().addTo(resources, options),
		clusters().addTo(resources, options),
		resourceRegistries().addTo(resources, options),
		manifestWorks().addTo(resources, options),
		workSets().addTo(resources, options),
		placements().addTo(resources, options),
		clusterSets().addTo(resources, options),
		clusterSetBindings().addTo(resources, options),
		typeConfigs().addTo(resources, options),
		kubeFedClusters().addTo(resources, options),
		preferences().addTo(resources, options),
	)
}

// Install serves the given resources, whose kinds must be in NewScheme.
func Install(server *genericapiserver.GenericAPIServer, sets ...Resources) error {
	groups := map[string]*genericapiserver.APIGroupInfo{}
	for _, gv := range groupVersions {
		storage := map[string]rest.Storage{}
		for _, resources := range sets {
			maps.Copy(storage, resources[gv])
		}
		if len(storage) == 0 {
			continue
		}
		group := groups[gv.Group]
		if group == nil {
			group = new(genericapiserver.NewDefaultAPIGroupInfo(gv.Group, scheme, metav1.ParameterCodec, codecs))
			group.NegotiatedSerializer, group.PrioritizedVersions = textOnly{codecs}, nil
			groups[gv.Group] = group
		}
		group.PrioritizedVersions = append(group.PrioritizedVersions, gv)
		group.VersionedResourcesStorageMap[gv.Version] = storage
	}
	err := server.InstallAPIGroups(slices.Collect(maps.Values(groups))...)
	for _, group := range groups {
		group.StaticOpenAPISpec = nil // The server would keep it, and never read it again.
	}
	withoutStrategicMerge(server, scheduling.GroupVersion)
	return err
}
