package inert

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/kubernetes/pkg/apis/apps"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/controlplane/apiserver"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	deploymentstorage "k8s.io/kubernetes/pkg/registry/apps/deployment/storage"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	replicasetstorage "k8s.io/kubernetes/pkg/registry/apps/replicaset/storage"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	statefulsetstorage "k8s.io/kubernetes/pkg/registry/apps/statefulset/storage"
	podstorage "k8s.io/kubernetes/pkg/registry/core/pod/storage"

	"atoll.dev/atoll/internal/registry"
)

// Storage changes the built-in kinds whose storage assumes that they run where they are stored.
func Storage(group apiserver.RESTStorageProvider) apiserver.RESTStorageProvider {
	switch group.GroupName() {
	case core.GroupName:
		return editedGroup{group, editCore}
	case apps.GroupName:
		return editedGroup{group, editApps}
	default:
		return group
	}
}

// editedGroup edits the v1 storage of a group. It also hides the group's start-up hook: that of
// the core group keeps the records of allocated addresses and ports, which the hub has none of.
type editedGroup struct {
	apiserver.RESTStorageProvider
	edit func(map[string]rest.Storage, generic.RESTOptionsGetter) error
}

func (g editedGroup) NewRESTStorage(enabled serverstorage.APIResourceConfigSource, options generic.RESTOptionsGetter) (genericapiserver.APIGroupInfo, error) {
	info, err := g.RESTStorageProvider.NewRESTStorage(enabled, options)
	if err != nil {
		return info, err
	}
	return info, g.edit(info.VersionedResourcesStorageMap["v1"], options)
}

func editCore(storage map[string]rest.Storage, options generic.RESTOptionsGetter) error {
	// A Pod that names a node would wait for that node's kubelet to confirm its deletion.
	pods := storage["pods"].(*podstorage.REST)
	pods.DeleteStrategy = withoutGracePeriod{pods.DeleteStrategy}
	return replaceServices(storage, options)
}

type withoutGracePeriod struct{ rest.RESTDeleteStrategy }

func editApps(storage map[string]rest.Storage, _ generic.RESTOptionsGetter) error {
	storage["deployments/status"] = registry.Status(storage["deployments"].(*deploymentstorage.REST).Store, fleetStatus{deployment.StatusStrategy})
	storage["statefulsets/status"] = registry.Status(storage["statefulsets"].(*statefulsetstorage.REST).Store, fleetStatus{statefulset.StatusStrategy})
	storage["replicasets/status"] = registry.Status(storage["replicasets"].(*replicasetstorage.REST).Store, fleetStatus{replicaset.StatusStrategy})
	return nil
}

// fleetStatus accepts a workload's status whose counts are sums over the fleet, although
// status.replicas stays near spec.replicas for the sake of tools that compare the two.
type fleetStatus struct{ rest.UpdateResetFieldsStrategy }

func (s fleetStatus) ValidateUpdate(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	switch workload := obj.(type) {
	case *apps.Deployment:
		checked := *workload
		cover(&checked.Status.Replicas, checked.Status.ReadyReplicas, checked.Status.UpdatedReplicas)
		obj = &checked
	case *apps.StatefulSet:
		checked := *workload
		cover(&checked.Status.Replicas, checked.Status.ReadyReplicas, checked.Status.UpdatedReplicas, checked.Status.CurrentReplicas)
		obj = &checked
	case *apps.ReplicaSet:
		checked := *workload
		cover(&checked.Status.Replicas, checked.Status.ReadyReplicas, checked.Status.FullyLabeledReplicas)
		obj = &checked
	}
	return s.UpdateResetFieldsStrategy.ValidateUpdate(ctx, obj, old)
}

// cover raises a valid total to the largest of its parts.
func cover(total *int32, parts ...int32) {
	if *total >= 0 {
		*total = max(*total, slices.Max(parts))
	}
}
