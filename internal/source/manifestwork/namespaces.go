package manifestwork

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
)

var (
	namespaces = object.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}
	clusters   = object.Resource{Group: cluster.GroupVersion.Group, Version: cluster.GroupVersion.Version, Kind: "Cluster", Plural: "clusters"}
)

// IsClusterNamespace reports whether the hub made a namespace for a cluster, which may have left since.
func IsClusterNamespace(labels map[string]string) bool {
	return labels[atoll.ClusterNamespaceLabel] == "true"
}

// HasNamespace reports whether the namespace of a cluster's name is known to be that cluster's, and not a user's.
func (s *Source) HasNamespace(name string) bool {
	select {
	case <-s.started:
		seen, _ := s.namespaces.Get("", name)
		return seen != nil && IsClusterNamespace(seen.Labels)
	default:
		return false
	}
}

// Joined reports whether a cluster has a Cluster. It waits for the Source to start.
func (s *Source) Joined(ctx context.Context, name string) (bool, error) {
	select {
	case <-s.started:
		return s.member(name) != nil, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// Refusal says why a namespace takes no works, or is empty.
func (s *Source) Refusal(ctx context.Context, name string) (string, error) {
	if joined, err := s.Joined(ctx, name); !joined {
		return fmt.Sprintf("no cluster named %s is joined; a ManifestWork goes in the namespace that is named after its cluster", name), err
	}
	namespace, err := s.namespace(ctx, name)
	if err != nil || IsClusterNamespace(namespace.Labels) && !namespace.Deleting() {
		return "", err
	}
	if namespace.Deleting() {
		return fmt.Sprintf("cluster %s takes no ManifestWorks until the earlier namespace of that name is gone", name), nil
	}
	return fmt.Sprintf("cluster %s takes no ManifestWorks, because the hub already had a namespace of that name; "+
		"delete the namespace, or join the cluster under another name", name), nil
}

// namespace returns the namespace of a joined cluster's name, and makes it if there is none.
func (s *Source) namespace(ctx context.Context, name string) (*object.Object, error) {
	if seen, _ := s.namespaces.Get("", name); seen != nil {
		return seen, nil
	}
	ref := object.Ref{Resource: namespaces, Name: name}
	if stored, err := s.hub.Get(ctx, ref); !apierrors.IsNotFound(err) {
		return stored, err
	}
	manifest, err := object.Encode(object.Tree{"metadata": object.Tree{"name": name, "labels": object.Tree{atoll.ClusterNamespaceLabel: "true"}}})
	if err != nil {
		return nil, err
	}
	reply, err := s.hub.Create(ctx, ref, manifest)
	if apierrors.IsAlreadyExists(err) {
		return s.hub.Get(ctx, ref)
	}
	return reply.Object, err
}

// reserve gives a cluster its namespace, or says on the Cluster why it has none.
func (s *Source) reserve(ctx context.Context, key object.Key) (again time.Duration) {
	if s.member(key.Name) == nil {
		return 0
	}
	refusal, err := s.Refusal(ctx, key.Name)
	if err == nil {
		err = s.tellCluster(ctx, object.Ref{Resource: clusters, Name: key.Name}, refusal)
	}
	switch {
	case err == nil, apierrors.IsNotFound(err):
		return 0
	case apierrors.IsConflict(err):
		return 100 * time.Millisecond
	case ctx.Err() == nil:
		klog.FromContext(ctx).Error(err, "Cannot make a cluster's namespace, and will keep trying", "cluster", key.Name)
	}
	return 10 * time.Second
}

func (s *Source) tellCluster(ctx context.Context, ref object.Ref, refusal string) error {
	stored, err := s.hub.Get(ctx, ref)
	if err != nil {
		return err
	}
	status, err := custody.Status[custody.Conditions](stored)
	if err != nil {
		return err
	}
	var changed bool
	if refusal == "" {
		changed = meta.RemoveStatusCondition(&status.Conditions, atoll.TakesWorksCondition)
	} else {
		changed = meta.SetStatusCondition(&status.Conditions,
			metav1.Condition{Type: atoll.TakesWorksCondition, Status: metav1.ConditionFalse, Reason: "NamespaceTaken", Message: refusal})
	}
	if changed {
		_, err = s.hub.Patch(ctx, ref, "status", types.MergePatchType,
			object.Tree{"metadata": object.Tree{"resourceVersion": stored.ResourceVersion}, "status": status})
	}
	return err
}
