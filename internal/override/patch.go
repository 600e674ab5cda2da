package override

import (
	"errors"
	"fmt"
	"slices"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

// An operation is an add, a remove or a replace of RFC 6902.
type operation struct {
	operator policy.OverriderOperator
	path     pointer
	// value is shared between documents, so it is copied into each.
	value any
	// size is that of the value as it was written.
	size int
	// malformed, if set, is all that applying the operation yields.
	malformed error
}

func newOperation(operator policy.OverriderOperator, path string, value []byte, decode func([]byte, any) error) *operation {
	op := &operation{operator: operator, size: len(value)}
	op.path, op.malformed = parsePointer(path)
	if len(value) > 0 && decode(value, &op.value) != nil {
		op.malformed = errors.New("the value is not JSON, or holds a number that is out of range")
	}
	return op
}

// A document is decoded JSON that is being edited.
type document struct {
	root   any
	budget *budget
	// defaults, if set, returns the document as it was at first, with the hub's defaults.
	defaults func() object.Tree
	// changes are what has happened since then.
	changes []change
}

// patch applies an operation, after supplying what it may take for granted.
func (d *document) patch(op *operation) error {
	if op.malformed != nil {
		return op.malformed
	}
	if err := d.budget.spend(op.size); err != nil {
		return err
	}
	if len(op.path) == 0 {
		return d.patchRoot(op)
	}
	d.supply(op)
	parent, err := op.path.parent().get(d.root)
	if err != nil {
		return err
	}
	switch parent := parent.(type) {
	case object.Tree:
		return d.patchMap(parent, op)
	case []any:
		return d.patchList(parent, op)
	}
	return fmt.Errorf("%s is neither a map nor a list", op.path.parent())
}

func (d *document) patchRoot(op *operation) error {
	if op.operator == policy.OverriderRemove {
		return errors.New("the root must stay")
	}
	d.root = clone(op.value)
	d.record(change{path: op.path})
	return nil
}

func (d *document) patchMap(fields object.Tree, op *operation) error {
	key := op.path.last()
	if _, ok := fields[key]; !ok && op.operator != policy.OverriderAdd {
		return missingError{op.path}
	}
	if op.operator == policy.OverriderRemove {
		delete(fields, key)
	} else {
		fields[key] = clone(op.value)
	}
	d.record(change{path: op.path})
	return nil
}

func (d *document) patchList(items []any, op *operation) error {
	i, ok := parseIndex(op.path.last())
	if op.path.last() == "-" {
		i, ok = len(items), true
	}
	if !ok || i > len(items) || i == len(items) && op.operator != policy.OverriderAdd {
		return fmt.Errorf("the list at %s has no such index", op.path.parent())
	}
	if op.operator != policy.OverriderReplace {
		// The elements behind it move, which is quick.
		if err := d.budget.spend(len(items) - i); err != nil {
			return err
		}
	}
	switch op.operator {
	case policy.OverriderAdd:
		d.put(op.path.parent(), slices.Insert(items, i, clone(op.value)))
		d.record(change{path: op.path, index: i, growth: +1})
	case policy.OverriderRemove:
		d.put(op.path.parent(), slices.Delete(items, i, i+1))
		d.record(change{path: op.path, index: i, growth: -1})
	default:
		items[i] = clone(op.value)
		d.record(change{path: op.path})
	}
	return nil
}

// put overwrites the value at a path that exists.
func (d *document) put(path pointer, value any) {
	if len(path) == 0 {
		d.root = value
		return
	}
	switch parent, _ := path.parent().follow(d.root); parent := parent.(type) {
	case object.Tree:
		parent[path.last()] = value
	case []any:
		i, _ := parseIndex(path.last())
		parent[i] = value
	}
}

// rewriter returns an edit that passes the string at a path through a function.
func rewriter(path string, edit func(string, *budget) (string, error)) func(*tailor) error {
	at, malformed := parsePointer(path)
	return func(t *tailor) error {
		if malformed != nil {
			return malformed
		}
		value, err := at.get(t.root)
		if err != nil {
			return err
		}
		text, ok := value.(string)
		if !ok {
			return errors.New("it is not a string")
		}
		if text, err = edit(text, t.budget); err != nil {
			return err
		}
		t.put(at, text)
		return nil
	}
}

// clone copies maps and lists. Unlike runtime.DeepCopyJSONValue, it takes a scalar of any type.
func clone(value any) any {
	switch value := value.(type) {
	case object.Tree:
		fields := make(object.Tree, len(value))
		for key, field := range value {
			fields[key] = clone(field)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = clone(item)
		}
		return items
	}
	return value
}
