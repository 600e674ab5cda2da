package bundle

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

// Confined reports whether a spec asks for no more than a template in a namespace could: objects of that namespace,
// and no RBAC, which the hub cannot check for escalation. Only a member knows a kind's scope, so its plan must be NamespacedOnly.
func Confined(spec *workv1.ManifestWorkSpec, namespace string) bool {
	trees, err := decodeManifests(spec)
	return err == nil && !policy.ReservedNamespace(namespace) && !slices.ContainsFunc(trees, func(tree object.Tree) bool {
		return object.At[string](tree, "metadata", "namespace") != namespace || kindOf(tree).Group == rbacv1.GroupName
	})
}
