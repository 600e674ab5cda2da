// Package registry stores the peers' kinds in the hub's API server as if they were built in.
// Each kind has one version, so one Go type serves on the wire, in memory and in the store.
package registry

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/api/karmada/apps"
	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/config"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/api/karmada/search"
	"atoll.dev/atoll/api/karmada/work"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/api/kubefed/scheduling"
	"atoll.dev/atoll/api/ocm"
)

// groupVersions has each group's preferred version before its others.
var groupVersions = []schema.GroupVersion{
	policy.GroupVersion, cluster.GroupVersion, binding.GroupVersion, work.GroupVersion, config.GroupVersion, apps.GroupVersion,
	search.GroupVersion, ocm.WorkVersion, ocm.SetVersion, ocm.ClusterSetVersion, ocm.PlacementVersion,
	core.GroupVersion, scheduling.GroupVersion, v1alpha1.GroupVersion,
}

var (
	scheme = newServerScheme()
	codecs = serializer.NewCodecFactory(scheme)
)

// NewScheme returns a scheme of the served kinds, as clients know them.
func NewScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		policy.AddToScheme, cluster.AddToScheme, binding.AddToScheme, work.AddToScheme, config.AddToScheme, apps.AddToScheme,
		search.AddToScheme, ocm.AddToScheme, core.AddToScheme, scheduling.AddToScheme, v1alpha1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(s))
	return s
}

// newServerScheme adds what the API server needs: an internal version of each kind, defaults, and options.
func newServerScheme() *runtime.Scheme {
	s := NewScheme()
	for gvk := range maps.Clone(s.AllKnownTypes()) {
		object, err := s.New(gvk)
		utilruntime.Must(err)
		_, isObject := object.(metav1.Object)
		_, isList := object.(metav1.ListInterface)
		if (isObject || isList) && slices.Contains(groupVersions, gvk.GroupVersion()) {
			s.AddKnownTypeWithName(gvk.GroupKind().WithVersion(runtime.APIVersionInternal), object)
		}
	}
	metav1.AddToGroupVersion(s, metav1.Unversioned)
	s.AddUnversionedTypes(metav1.Unversioned, &metav1.Status{}, &metav1.APIGroup{}, &metav1.APIResourceList{})

	addDefaults(s, func(p *policy.PropagationPolicy) { p.Spec.Default(p.Namespace) })
	addDefaults(s, func(p *policy.ClusterPropagationPolicy) { p.Spec.Default("") })
	addDefaults(s, func(p *policy.OverridePolicy) { p.Spec.Default(p.Namespace) })
	addDefaults(s, (*cluster.Cluster).Default)
	addDefaults(s, ocm.Default)
	addDefaults(s, ocm.DefaultSet)
	addDefaults(s, (*ocm.Placement).Default)
	addDefaults(s, ocm.DefaultClusterSetSpec)
	return s
}

func addDefaults[E any, P object[E]](s *runtime.Scheme, fill func(P)) {
	s.AddTypeDefaultingFunc(P(new(E)), func(obj any) { fill(obj.(P)) })
}

// textOnly leaves out protobuf, which these types lack, so that clients fall back to JSON.
type textOnly struct{ serializer.CodecFactory }

func (t textOnly) SupportedMediaTypes() []runtime.SerializerInfo {
	return slices.DeleteFunc(slices.Clone(t.CodecFactory.SupportedMediaTypes()), func(info runtime.SerializerInfo) bool {
		return !info.EncodesAsText
	})
}
