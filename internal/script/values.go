package script

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"atoll.dev/atoll/internal/object"
)

// A result may be as large as a request to an API server. Tables that share others count each time.
const (
	mostResult = 3 << 20
	valueSize  = 16
	mostDepth  = 100
)

var errTooMuch = fmt.Errorf("too much: the limit is %d MiB", mostResult>>20)

// toLua fills tables in the order of their keys, which is then that of pairs.
func (r *run) toLua(value any) lua.LValue {
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := r.CreateTable(len(value), 0)
		for i, item := range value {
			table.RawSetInt(i+1, r.toLua(item))
		}
		return table
	case object.Tree:
		table := r.CreateTable(0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(key, r.toLua(value[key]))
		}
		return table
	}
	return lua.LNil
}

// fromLua returns a JSON value, in which an empty table is an empty object.
func (r *run) fromLua(value lua.LValue, models ...any) (any, error) {
	c := conversion{meter: r.meter}
	converted, err := c.value(value, models, 0)
	if converted == nil && value.Type() == lua.LTTable {
		converted = object.Tree{}
	}
	return converted, err
}

type conversion struct {
	meter *meter
	size  int
}

// value returns nil for a value that is dropped. The models are what the inputs have at the same path.
func (c *conversion) value(value lua.LValue, models []any, depth int) (any, error) {
	if c.size += valueSize; c.size > mostResult || c.meter.step() != nil {
		return nil, errTooMuch
	}
	switch value := value.(type) {
	case *lua.LNilType:
		return nil, nil
	case lua.LBool:
		return bool(value), nil
	case lua.LString:
		return c.text(value)
	case lua.LNumber:
		return number(float64(value), models)
	case *lua.LTable:
		if depth >= mostDepth {
			return nil, fmt.Errorf("a table that contains itself or nests deeper than the limit of %d levels", mostDepth)
		}
		return c.table(value, models, depth+1)
	}
	return nil, fmt.Errorf("a %s, which JSON cannot hold", value.Type())
}

func (c *conversion) text(text lua.LString) (string, error) {
	if c.size += len(text); c.size > mostResult {
		return "", errTooMuch
	}
	if !utf8.ValidString(string(text)) {
		return "", errors.New("a string that is not UTF-8")
	}
	return string(text), nil
}

func number(n float64, models []any) (any, error) {
	for _, model := range models {
		// Lua rounds large integers, which must survive if the script leaves them alone.
		if exact, ok := model.(int64); ok && float64(exact) == n {
			return exact, nil
		}
	}
	switch {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return nil, errors.New("a number that is not finite")
	case n == math.Trunc(n) && math.Abs(n) < 1<<63:
		return int64(n), nil
	}
	return n, nil
}

func (c *conversion) table(table *lua.LTable, models []any, depth int) (any, error) {
	var names, indexes, all int
	table.ForEach(func(key, _ lua.LValue) {
		if all++; key.Type() == lua.LTString {
			names++
		} else if key == lua.LNumber(indexes+1) {
			indexes++
		}
	})
	switch all {
	case 0:
		return empty(models), nil
	case names:
		return c.object(table, models, depth)
	case indexes:
		return c.list(table, all, models, depth)
	}
	return nil, errors.New("a table that is neither a list without gaps nor keyed by strings")
}

func empty(models []any) any {
	for _, model := range models {
		if list, ok := model.([]any); ok && len(list) == 0 {
			return []any{}
		}
		if tree, ok := model.(object.Tree); ok && len(tree) == 0 {
			return object.Tree{}
		}
	}
	return nil
}

func (c *conversion) object(table *lua.LTable, models []any, depth int) (_ any, err error) {
	tree := object.Tree{}
	table.ForEach(func(key, field lua.LValue) {
		var name string
		var value any
		if err == nil {
			name, err = c.text(key.(lua.LString))
		}
		if err == nil {
			value, err = c.value(field, within(models, func(model object.Tree) any { return model[name] }), depth)
		}
		if value != nil {
			tree[name] = value
		}
	})
	return tree, err
}

func (c *conversion) list(table *lua.LTable, length int, models []any, depth int) (any, error) {
	list := []any{}
	for i := range length {
		value, err := c.value(table.RawGetInt(i+1), within(models, func(model []any) any {
			if i < len(model) {
				return model[i]
			}
			return nil
		}), depth)
		if err != nil {
			return nil, err
		}
		if value != nil {
			list = append(list, value)
		}
	}
	return list, nil
}

// within steps into each of the models that is a T.
func within[T any](models []any, step func(T) any) (inner []any) {
	for _, model := range models {
		if parent, ok := model.(T); ok {
			inner = append(inner, step(parent))
		}
	}
	return inner
}
