package bundle

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

// StatusOf returns a work's status.
func StatusOf(work *object.Object) (*workv1.ManifestWorkStatus, error) {
	return custody.Status[workv1.ManifestWorkStatus](work)
}

func completes(rules rule.Set) bool {
	return slices.ContainsFunc(rules.Conditions, func(c rule.Condition) bool { return c.Type == workv1.ManifestComplete })
}

// completeIn returns the manifests that a work's status calls Complete, with their messages. That status is their only record,
// so a set has none.
func completeIn(work *object.Object) map[object.Key]string {
	complete := map[object.Key]string{}
	// The hub encoded it, so it decodes.
	status, _ := StatusOf(work)
	for _, m := range status.ResourceStatus.Manifests {
		if c := meta.FindStatusCondition(m.Conditions, workv1.ManifestComplete); c != nil && c.Status == metav1.ConditionTrue {
			id := &m.ResourceMeta
			complete[object.Key{Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}] = c.Message
		}
	}
	return complete
}

// completed reports whether a manifest is over, which it stays for as long as it has a rule for that.
func (p *Plan) completed(e *entry) (message string, ok bool) {
	message, ok = p.complete[e.Key()]
	return message, ok && completes(e.Set)
}
