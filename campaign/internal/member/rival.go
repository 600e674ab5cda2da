package member

import (
	"encoding/json"
	"net/http"

	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/model"
)

// The rival is somebody else with rights on the member. Each of its deeds is atomic as Atoll
// sees it, and reports whether it could be done.

// Remove deletes one of Atoll's copies.
func (m *Member) Remove(at history.Place) bool {
	return m.meddle(at, func(o history.Object) bool { return o.Ours() && m.remove(at) })
}

// Edit changes the content of one of Atoll's copies.
func (m *Member) Edit(at history.Place) bool {
	return m.meddle(at, func(o history.Object) bool {
		patch := []model.Tree{{"op": "replace", "path": model.ContentPath(at.Resource), "value": "drifted"}}
		return o.Ours() && m.act(history.Rival, at, http.MethodPatch, locate(at.Key), patch)
	})
}

// Plant makes a stranger, in place of Atoll's copy if there is one.
func (m *Member) Plant(at history.Place) bool {
	return m.meddle(at, func(o history.Object) bool {
		return (!o.Exists() || o.Ours() && m.remove(at)) && m.create(at, model.Manifest(at.Key, "stranger", "", 1))
	})
}

// Recreate replaces one of Atoll's copies with an export of it, marks and all.
func (m *Member) Recreate(at history.Place) bool {
	return m.meddle(at, func(o history.Object) bool {
		var export model.Tree
		if !o.Ours() || json.Unmarshal(m.call(http.MethodGet, locate(at.Key), nil).body, &export) != nil {
			return false
		}
		metadata, _ := export["metadata"].(model.Tree)
		for _, field := range []string{"uid", "resourceVersion", "managedFields"} {
			delete(metadata, field)
		}
		return m.remove(at) && m.create(at, export)
	})
}

// Evict deletes an object that is not Atoll's, as the manual advises when one is in the way.
func (m *Member) Evict(at history.Place) bool {
	return m.meddle(at, func(o history.Object) bool { return o.Exists() && !o.Ours() && m.remove(at) })
}

// CanMeddle reports whether the rival knows the kind.
func CanMeddle(at history.Place) bool {
	return at.Resource == history.Deployment || at.Resource == history.ConfigMap
}

func (m *Member) meddle(at history.Place, deed func(history.Object) bool) (done bool) {
	m.recorder.Exclusively(func() { done = CanMeddle(at) && deed(m.recorder.Object(at)) })
	return done
}

func (m *Member) remove(at history.Place) bool {
	return m.act(history.Rival, at, http.MethodDelete, locate(at.Key), nil)
}

func (m *Member) create(at history.Place, manifest model.Tree) bool {
	return m.act(history.Rival, at, http.MethodPost, collection(at.Key), manifest)
}
