package upkeep

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"

	"atoll.dev/atoll/api/atoll"
)

// readWhole lists the resources of which some controller reads more than metadata.
var readWhole = sets.New(
	corev1.SchemeGroupVersion.WithResource("namespaces"),
	rbacv1.SchemeGroupVersion.WithResource("clusterroles"),
	batchv1.SchemeGroupVersion.WithResource("jobs"),
	// Quotas count what these ask for.
	corev1.SchemeGroupVersion.WithResource("pods"),
	corev1.SchemeGroupVersion.WithResource("services"),
	corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"),
	resourcev1.SchemeGroupVersion.WithResource("resourceclaims"),
)

// sharedInformers gives the controllers one cache for each resource, which keeps as little as they need.
// kube-controller-manager would keep every built-in object whole.
type sharedInformers struct {
	whole    informers.SharedInformerFactory
	metadata metadatainformer.SharedInformerFactory
	// onHub sees only objects that are marked to act on the hub.
	onHub informers.SharedInformerFactory
}

func newSharedInformers(client kubernetes.Interface, metadataClient metadata.Interface) sharedInformers {
	return sharedInformers{
		whole:    informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trim)),
		metadata: metadatainformer.NewSharedInformerFactoryWithOptions(metadataClient, 0, metadatainformer.WithTransform(trim)),
		onHub: informers.NewSharedInformerFactoryWithOptions(client, 0,
			informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = atoll.OnHubLabel })),
	}
}

func (s sharedInformers) ForResource(resource schema.GroupVersionResource) (informers.GenericInformer, error) {
	if readWhole.Has(resource) {
		return s.whole.ForResource(resource)
	}
	return s.metadata.ForResource(resource), nil
}

func (s sharedInformers) Start(stop <-chan struct{}) {
	s.whole.Start(stop)
	s.metadata.Start(stop)
	s.onHub.Start(stop)
}

func trim(obj any) (any, error) {
	switch o := obj.(type) {
	case *metav1.PartialObjectMetadata:
		o.ManagedFields, o.Labels, o.Annotations = nil, nil, nil
	case metav1.Object:
		o.SetManagedFields(nil)
	}
	return obj, nil
}
