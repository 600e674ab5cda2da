package render

import (
	"fmt"
	"maps"
	"strings"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/schedule"
)

// Tailoring is what sets one cluster's manifest apart from the template's.
type Tailoring struct {
	Cluster *schedule.Cluster
	// Shares are the replicas of every cluster, if they are divided.
	Shares    []schedule.Target
	Overrides override.Overrides
	// Labels carry the state that a failover preserved.
	Labels map[string]string
}

// Tailor returns the manifest for one cluster, which is base itself if nothing sets it apart.
func (r Renderer) Tailor(base *Manifest, t Tailoring) (*Manifest, error) {
	overridden := t.Overrides != nil && t.Overrides.Variant(t.Cluster) != ""
	if t.Shares == nil && !overridden && len(t.Labels) == 0 {
		return base, nil
	}
	tree, err := object.Decode(base.JSON)
	if err != nil {
		return nil, err
	}
	manifest := *base
	if t.Shares != nil {
		if err := base.Rules.Revise(tree, t.Cluster.Name, t.Shares); err != nil {
			return nil, fmt.Errorf("cannot set its replicas: %w", err)
		}
	}
	if overridden {
		if manifest.Applied, err = t.Overrides.Apply(tree, t.Cluster, base.asStored); err != nil {
			return nil, err
		}
		manifest.Needs, manifest.NeedsErr = base.Rules.Dependencies(tree)
	}
	for key, value := range t.Labels {
		object.Set(tree, value, "metadata", "labels", key)
	}
	stripMarks(tree)
	return &manifest, r.seal(&manifest, tree)
}

// asStored returns the object with all that the hub filled in, which an override may count on.
func (m *Manifest) asStored() object.Tree {
	// It was decoded once already.
	stored, _ := object.Decode(m.stored)
	return stored
}

// stripMarks keeps an override from forging a mark or tying the copy to anything on the member.
func stripMarks(tree object.Tree) {
	metadata := object.At[object.Tree](tree, "metadata")
	object.Remove(metadata, nil, "uid", "resourceVersion", "managedFields", "ownerReferences", "finalizers")
	delete(tree, "status")
	for _, group := range []string{"labels", "annotations"} {
		pairs := object.At[object.Tree](metadata, group)
		maps.DeleteFunc(pairs, func(key string, _ any) bool {
			return IsPeerMark(key) || strings.HasPrefix(key, atoll.Group+"/") && key != atoll.PullSecretsAnnotation
		})
		if len(pairs) == 0 {
			delete(metadata, group)
		}
	}
}
