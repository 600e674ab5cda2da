package deliver

import (
	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
)

// describe adds to a report what the attempt saw of the object.
func (a *attempt) describe(r *Report) {
	if a.live == nil {
		r.Found, a.shown = Absent, nil
		if a.final.Finished && a.Action == Apply {
			r.Present, r.Seen = true, a.final
		}
		return
	}
	if r.Found = Exists; a.marked() {
		r.Digest = a.live.Annotations[atoll.DigestAnnotation]
	}
	if a.Show {
		r.Live = a.show()
	}
	if a.live.UID == a.uid {
		r.UID = a.uid
	} else if a.Action.Removes() || r.Phase != Done {
		return
	}
	if r.Present, r.Seen = true, a.Rules.Observe(a.live); r.Seen.Finished {
		a.final = r.Seen
	}
}

// show returns the object as the hub may see it, or nil if a Secret cannot be masked.
func (a *attempt) show() *object.Object {
	if a.shown != nil && a.shown.UID == a.live.UID && a.shown.ResourceVersion == a.live.ResourceVersion && a.shownAs == a.Resource {
		return a.shown
	}
	if a.shown, a.shownAs = a.live, a.Resource; a.GroupKind() == kind.Secret {
		a.shown = nil
		if masked, err := render.MaskSecret(a.live.JSON); err == nil {
			a.shown, _ = object.Parse(masked)
		}
	}
	return a.shown
}

// decodeLive supplies the type, which an item of a list lacks.
func (a *attempt) decodeLive() (object.Tree, error) {
	live, err := object.Decode(a.live.JSON)
	if err == nil {
		live["apiVersion"], live["kind"] = a.APIVersion(), a.Kind
	}
	return live, err
}
