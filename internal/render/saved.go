package render

import (
	"encoding/json"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
)

// Saved is a Manifest as a held revision stores it. Its JSON is part of the data folder's format.
type Saved struct {
	Ref    object.Ref      `json:"ref"`
	Object json.RawMessage `json:"object"`
	// Stored is the object with all that the hub filled in, if overrides could count on that.
	Stored json.RawMessage `json:"stored,omitzero"`
}

// Save returns the manifest for storing.
func (m *Manifest) Save(overridden bool) Saved {
	saved := Saved{Ref: m.Ref, Object: m.JSON}
	if overridden {
		saved.Stored = m.stored
	}
	return saved
}

// Restore returns a saved manifest. Given the object's present one, it takes that one's replica count.
func (r Renderer) Restore(saved Saved, rules *kind.Rules, scaledAs *Manifest) (*Manifest, error) {
	tree, err := Unmarked(saved.Object)
	if err != nil {
		return nil, err
	}
	if scaledAs != nil {
		present, err := object.Decode(scaledAs.JSON)
		if err != nil {
			return nil, err
		}
		if n, scales := countOf(scaledAs.Rules, present); scales {
			scale(rules, tree, n)
		}
	}
	manifest := &Manifest{Ref: saved.Ref, Rules: rules, stored: saved.Stored}
	manifest.Needs, manifest.NeedsErr = rules.Dependencies(tree)
	return manifest, r.seal(manifest, tree)
}

// Shape is like a manifest's Digest, and stays the same when the object is scaled.
func (r Renderer) Shape(m *Manifest) (string, error) {
	tree, err := Unmarked(m.JSON)
	if err != nil {
		return "", err
	}
	if _, scales := countOf(m.Rules, tree); !scales || m.Rules.Revise(tree, "", []schedule.Target{{Replicas: 1}}) != nil {
		return m.Digest, nil
	}
	content, err := object.Encode(tree)
	return r.Digest(content), err
}

// countOf returns the replicas of an object, if another count would be mere scaling.
func countOf(rules *kind.Rules, tree object.Tree) (n int32, scales bool) {
	w, err := rules.Workload(tree)
	return w.Replicas, err == nil && w.Is && !w.Indivisible && !w.Fixed
}

// scale leaves an object whose count is right as it was written, so that its digest stays.
func scale(rules *kind.Rules, tree object.Tree, to int32) {
	if n, scales := countOf(rules, tree); scales && n != to {
		// A script that fails here keeps the old count, and its Shape has made the new one a revision.
		_ = rules.Revise(tree, "", []schedule.Target{{Replicas: to}})
	}
}

// Unmarked decodes a manifest without the hub's marks, which differ whenever anything does.
func Unmarked(manifest []byte) (object.Tree, error) {
	tree, err := object.Decode(manifest)
	metadata := object.At[object.Tree](tree, "metadata")
	for group, mark := range map[string]string{"labels": atoll.HubLabel, "annotations": atoll.DigestAnnotation} {
		pairs := object.At[object.Tree](metadata, group)
		if delete(pairs, mark); len(pairs) == 0 {
			delete(metadata, group)
		}
	}
	return tree, err
}
