package bundle

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// ranks is the order in which kinds are applied. All others come after them.
var ranks = [...]string{
	"Namespace CustomResourceDefinition PriorityClass StorageClass PersistentVolume PodSecurityPolicy",
	"ClusterRole ClusterRoleBinding Role RoleBinding",
	"NetworkPolicy ResourceQuota LimitRange PodDisruptionBudget ServiceAccount",
	"Secret ConfigMap PersistentVolumeClaim",
	"Service",
	"DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob",
	"APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
}

// LastTier is that of the kinds without a rank.
const LastTier = len(ranks)

func tierOf(gk schema.GroupKind) int {
	builtIn := !strings.Contains(gk.Group, ".") || strings.HasSuffix(gk.Group, ".k8s.io")
	for tier, kinds := range ranks {
		if builtIn && strings.Contains(" "+kinds+" ", " "+gk.Kind+" ") {
			return tier
		}
	}
	return LastTier
}

// Naming is how a cluster serves a kind.
type Naming struct {
	Plural     string
	Namespaced bool
}

// definedBy returns the kinds that some manifests are about to give a cluster.
func definedBy(manifests []object.Tree) map[schema.GroupVersionKind]Naming {
	defined := map[schema.GroupVersionKind]Naming{}
	for _, manifest := range manifests {
		if kindOf(manifest).GroupKind() != kind.CRD {
			continue
		}
		spec := object.At[object.Tree](manifest, "spec")
		group, plural := object.At[string](spec, "group"), object.At[string](spec, "names", "plural")
		for _, version := range object.Items(spec, "versions") {
			gvk := schema.GroupVersionKind{Group: group, Version: object.At[string](version, "name"), Kind: object.At[string](spec, "names", "kind")}
			// These become a URL before the member has checked them.
			wellFormed := strings.Contains(group, ".") && len(content.IsDNS1123Subdomain(group))+len(content.IsDNS1123Label(plural))+len(content.IsDNS1123Label(gvk.Version)) == 0
			if wellFormed && object.At[bool](version, "served") {
				defined[gvk] = Naming{plural, spec["scope"] == "Namespaced"}
			}
		}
	}
	return defined
}

func kindOf(manifest object.Tree) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(object.At[string](manifest, "apiVersion"), object.At[string](manifest, "kind"))
}
