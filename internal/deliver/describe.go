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

// shown is the last Report.Live, and the resource that it was read as.
type shown struct {
	live *object.Object
	as   object.Resource
}

// show returns the object as the hub may see it, or nil if a Secret cannot be masked.
func (a *attempt) show() *object.Object {
	if s := a.shown; s != nil && s.live.UID == a.live.UID && s.live.ResourceVersion == a.live.ResourceVersion && s.as == a.Resource {
		return s.live
	}
	live := a.live
	if a.GroupKind() == kind.Secret {
		masked, err := render.MaskSecret(live.JSON)
		if err == nil {
			live, err = object.Parse(masked)
		}
		if err != nil {
			return nil
		}
	}
	a.shown = &shown{live, a.Resource}
	return live
}

// decodeLive supplies the type, which an item of a list lacks.
func (a *attempt) decodeLive() (object.Tree, error) {
	live, err := object.Decode(a.live.JSON)
	if err == nil {
		live["apiVersion"], live["kind"] = a.APIVersion(), a.Kind
	}
	return live, err
}
