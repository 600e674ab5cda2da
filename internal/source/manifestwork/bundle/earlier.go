package bundle

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
)

// EarlierStatus is like Status, for a cluster that a rollout keeps at an earlier revision. It is nil if that has been sent none.
// Only the copies tell what the revision lists, so the rules are today's, and the generation is merely one that is past.
func (p *Plan) EarlierStatus(cluster Cluster, stored *workv1.ManifestWorkStatus, copies []engine.Copy, now metav1.Time) *workv1.ManifestWorkStatus {
	configs := make(map[object.Key]config, len(p.entries))
	for i := range p.entries {
		configs[p.entries[i].Key()] = p.entries[i].config
	}
	earlier := &Plan{Intent: p.Intent, owner: p.owner}
	earlier.owner.Generation--
	var sent []engine.Copy
	for _, c := range copies {
		if c.Want.Manifest == nil {
			continue
		}
		if c.Behind && c.Phase == deliver.Done {
			c.Message = ""
		}
		c.Behind = false
		sent, earlier.entries = append(sent, c), append(earlier.entries, entry{Ref: c.Want.Ref, config: configs[c.Want.Key()]})
	}
	if len(sent) == 0 {
		return nil
	}
	return earlier.Status(cluster, stored, sent, now)
}
