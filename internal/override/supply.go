package override

import (
	"slices"
	"strconv"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

// supply creates what an operation needs and may take for granted: the hub's defaults and
// empty structs, and maps of labels or annotations. What else is missing stays so.
func (d *document) supply(op *operation) {
	if op.operator != policy.OverriderAdd {
		d.supplyDefaults(op.path)
		return
	}
	parent := op.path.parent()
	needed := parent
	if needed.endsIn("labels", "annotations") {
		if needed = needed.parent(); needed.endsIn("metadata") {
			needed = needed.parent()
		}
	}
	d.supplyDefaults(needed)
	for depth := len(needed); depth < len(parent); depth++ {
		d.fill(parent[:depth+1], func() any { return object.Tree{} })
	}
}

// supplyDefaults makes a path exist, if it does among the defaults. Maps come empty, so that
// the member's own defaults still apply to their other fields. Lists have to come whole.
func (d *document) supplyDefaults(path pointer) {
	if d.defaults == nil {
		return
	}
	reached, depth := path.follow(d.root)
	if _, inMap := reached.(object.Tree); !inMap || depth == len(path) {
		return
	}
	origin, ok := d.origin(path)
	if d.budget.spend(len(d.changes)/itemWork) != nil || !ok {
		return
	}
	defaults := d.defaults()
	if _, found := origin.follow(defaults); found < len(origin) {
		return
	}
	for ; depth < len(path); depth++ {
		d.fill(path[:depth+1], func() any {
			value, _ := origin[:depth+1].follow(defaults)
			if _, isMap := value.(object.Tree); isMap {
				return object.Tree{}
			}
			return clone(value)
		})
	}
}

// fill sets a field that is missing or null, if the map that should hold it exists.
func (d *document) fill(path pointer, value func() any) {
	parent, depth := path.parent().follow(d.root)
	if fields, ok := parent.(object.Tree); ok && depth == len(path)-1 && fields[path.last()] == nil {
		fields[path.last()] = value()
	}
}

// A change is an operation that has been applied.
type change struct {
	path pointer
	// growth is 1 if an element was inserted at index, -1 if one was removed, and otherwise 0.
	index, growth int
}

func (d *document) record(c change) {
	if d.defaults != nil {
		d.changes = append(d.changes, c)
	}
}

// origin returns the path that a place had before the changes, which may have shifted
// lists. A place that a change wrote or removed has none, and so has no defaults.
func (d *document) origin(path pointer) (pointer, bool) {
	path = slices.Clone(path)
	for _, c := range slices.Backward(d.changes) {
		if c.growth == 0 {
			if path.within(c.path) {
				return nil, false
			}
			continue
		}
		list := c.path.parent()
		if len(path) == len(list) || !path.within(list) {
			continue
		}
		i, ok := parseIndex(path[len(list)])
		if !ok || i == c.index && c.growth > 0 {
			return nil, false
		}
		if i >= c.index {
			path[len(list)] = strconv.Itoa(i - c.growth)
		}
	}
	return path, true
}
