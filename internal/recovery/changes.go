package recovery

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
)

const mostChanges = 1000

var byHarm = []v1alpha1.Action{v1alpha1.ActionRemove, v1alpha1.ActionRelease, v1alpha1.ActionChange, v1alpha1.ActionCreate}

// resumption needs no plan of its own: a paused engine decides and looks as ever, and stops at each write.
func (d *Desk) resumption() *v1alpha1.Resumption {
	if !d.Pause.On() {
		return &v1alpha1.Resumption{}
	}
	waiting, _ := d.Engine.Backlog()
	r := foresee(d.Engine.Outcomes())
	r.Settling = r.Settling || waiting > 0
	return r
}

func foresee(outcomes []*engine.Outcome) *v1alpha1.Resumption {
	r, unseen := &v1alpha1.Resumption{Counts: map[string]int32{}}, sets.Set[string]{}
	// Several sources may list one copy.
	changes := map[v1alpha1.Stray]v1alpha1.PendingChange{}
	for _, outcome := range outcomes {
		for c := range outcome.Asked() {
			switch {
			case c.Phase == deliver.Done:
			case c.Phase < deliver.Done || c.Found == deliver.Unseen:
				unseen.Insert(c.Cluster)
				r.Settling = r.Settling || c.Phase < deliver.Done
			default:
				if action, note := pending(c); action != "" {
					ref := v1alpha1.ObjectRef(c.Want.Key())
					changes[v1alpha1.Stray{Cluster: c.Cluster, Object: ref}] = v1alpha1.PendingChange{Action: action, Cluster: c.Cluster, Object: ref, Note: note}
				}
			}
		}
	}
	r.Changes, r.Unseen = slices.SortedFunc(maps.Values(changes), compareChanges), sets.List(unseen)
	for _, change := range r.Changes {
		r.Counts[string(change.Action)]++
	}
	r.Changes = r.Changes[:min(len(r.Changes), mostChanges)]
	return r
}

// pending says what would become of a copy that was looked at and is not as it should be.
func pending(c *engine.Copy) (_ v1alpha1.Action, note string) {
	// A removal that waits for something else is listed too, since resuming may well end that wait.
	if c.Reason != deliver.Paused {
		note = c.Message
	}
	switch action := c.Want.Action; {
	case action == deliver.Release:
		return v1alpha1.ActionRelease, note
	case action == deliver.Delete && c.UID == "":
		return v1alpha1.ActionRelease, cmp.Or(note, "it is not the copy that the backup knows, so it is left running")
	case action == deliver.Delete:
		return v1alpha1.ActionRemove, note
	case action != deliver.Apply || c.Want.Hold != atoll.Paused:
		return "", ""
	case c.Found == deliver.Absent && c.Entry.UID == "":
		return v1alpha1.ActionCreate, note
	case note != "":
		return "", "" // It is stuck for a reason that outlasts the pause.
	case c.Found == deliver.Absent:
		return v1alpha1.ActionCreate, "it has been deleted since the backup"
	case c.UID == "":
		return v1alpha1.ActionChange, "it is not the hub's now, and would be taken over"
	}
	return v1alpha1.ActionChange, ""
}

func compareChanges(a, b v1alpha1.PendingChange) int {
	return cmp.Or(cmp.Compare(slices.Index(byHarm, a.Action), slices.Index(byHarm, b.Action)), compareRefs(a.Object, b.Object), cmp.Compare(a.Cluster, b.Cluster))
}

func compareRefs(a, b v1alpha1.ObjectRef) int {
	return object.Key(a).Compare(object.Key(b))
}
