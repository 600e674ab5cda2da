package merge

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/object"
)

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// Patch returns the JSON patch that turns live into target, or nil if they are equal.
//
// The patch fails unless the object is still the same one, with the same marks and the
// same content. Where a generation can vouch for the content, a change of status does not
// fail it; otherwise a busy rollout could keep an edit out.
func Patch(live, target object.Tree) []Operation {
	changes := diff(nil, "", live, target)
	if len(changes) == 0 {
		return nil
	}
	guarded := [][]string{{"uid"}, {"resourceVersion"}}
	if object.At[int64](live, "metadata", "generation") > 0 && !slices.ContainsFunc(changes, movesMetadata) {
		guarded = [][]string{{"uid"}, {"generation"}, {"labels", atoll.HubLabel}, {"annotations", atoll.DigestAnnotation}}
	}
	var guards []Operation
	for _, fields := range guarded {
		if value := object.At[any](object.At[object.Tree](live, "metadata"), fields...); value != nil {
			path := "/metadata"
			for _, field := range fields {
				path = object.PointTo(path, field)
			}
			guards = append(guards, Operation{"test", path, value})
		}
	}
	return append(guards, changes...)
}

// movesMetadata reports whether a change relies on metadata that no generation covers:
// anything but a single label or annotation, or taking an object that has no mark yet.
func movesMetadata(change Operation) bool {
	field, inside := strings.CutPrefix(change.Path, "/metadata/")
	if field == object.PointTo("labels", atoll.HubLabel) {
		return true
	}
	return inside && !strings.HasPrefix(field, "labels/") && !strings.HasPrefix(field, "annotations/")
}

func diff(changes []Operation, path string, from, to any) []Operation {
	switch to := to.(type) {
	case object.Tree:
		if from, ok := from.(object.Tree); ok {
			return diffFields(changes, path, from, to)
		}
	case []any:
		if from, ok := from.([]any); ok && len(from) == len(to) {
			for i := range to {
				changes = diff(changes, path+"/"+strconv.Itoa(i), from[i], to[i])
			}
			return changes
		}
	}
	if reflect.DeepEqual(from, to) {
		return changes
	}
	return append(changes, Operation{"replace", path, to})
}

func diffFields(changes []Operation, path string, from, to object.Tree) []Operation {
	if reflect.ValueOf(from).UnsafePointer() == reflect.ValueOf(to).UnsafePointer() {
		return changes
	}
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if before, present := from[name]; present {
			changes = diff(changes, object.PointTo(path, name), before, to[name])
		} else {
			changes = append(changes, Operation{"add", object.PointTo(path, name), to[name]})
		}
	}
	for name := range from {
		if _, present := to[name]; !present {
			changes = append(changes, Operation{Op: "remove", Path: object.PointTo(path, name)})
		}
	}
	return changes
}
