package policy

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/work"
)

// Matchable reports whether objects of a kind can be templates. Those that steer the hub,
// record what happens on it or are never stored cannot.
func Matchable(kind schema.GroupKind) bool {
	switch kind.Group {
	case "":
		return kind.Kind != "Event"
	case atoll.Group,
		"apps.karmada.io", "autoscaling.karmada.io", "cluster.karmada.io", "config.karmada.io",
		"networking.karmada.io", "policy.karmada.io", "remedy.karmada.io", "search.karmada.io", "work.karmada.io",
		"cluster.open-cluster-management.io", "work.open-cluster-management.io",
		"core.kubefed.io", "scheduling.kubefed.io", "types.kubefed.io",
		"authentication.k8s.io", "authorization.k8s.io", "coordination.k8s.io", "events.k8s.io":
		return false
	}
	return true
}

// ReservedNamespace reports whether a namespace and all that is in it stay on the hub.
func ReservedNamespace(name string) bool {
	return name == "karmada-system" || name == cluster.CredentialNamespace || name == atoll.MemberNamespace ||
		strings.HasPrefix(name, work.NamespacePrefix) || strings.HasPrefix(name, "kube-")
}
