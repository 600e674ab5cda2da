package rule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/jsonpath"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// maxPaths bounds the values that one manifest ignores.
const maxPaths = 1000

var errTooMany = fmt.Errorf("more than %d values of one manifest are ignored", maxPaths)

// Ignores is a manifest's ignoreFields.
type Ignores []ignore

type ignore struct {
	text      string
	condition workv1.IgnoreFieldsCondition
	selects   selector
}

// selector returns the places in a manifest that an expression picks. They need not hold a value.
type selector func(ctx context.Context, manifest object.Tree) ([]merge.Path, error)

func (c *compiler) ignores(path *field.Path, entries []workv1.IgnoreField) (all Ignores) {
	for i, entry := range entries {
		add := func(name string, texts []string, parse func(string) (selector, error)) {
			for j, text := range texts {
				all = append(all, ignore{text, entry.Condition, compile(c, path.Index(i).Child(name).Index(j), text, parse)})
			}
		}
		add("jsonPaths", entry.JSONPaths, parseFieldPath)
		add("jsonPointers", entry.JSONPointers, parsePointer)
		add("jqPathExpressions", entry.JQPathExpressions, parseJQ)
	}
	return all
}

// Select returns the places in a manifest that are ignored, by their condition. It ends when ctx does.
func (all Ignores) Select(ctx context.Context, manifest []byte) (map[workv1.IgnoreFieldsCondition][]merge.Path, error) {
	if len(all) == 0 {
		return nil, nil
	}
	tree, err := object.Decode(manifest)
	if err != nil {
		return nil, err
	}
	wholeNumbers(tree)
	selected := map[workv1.IgnoreFieldsCondition][]merge.Path{}
	for _, i := range all {
		paths, err := i.selects(ctx, tree)
		if selected[i.condition] = append(selected[i.condition], paths...); len(selected[i.condition]) > maxPaths {
			err = errTooMany
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, fmt.Errorf("cannot ignore %s: %w", phrase.Quote(i.text), err)
		}
	}
	for _, paths := range selected {
		// Equal selections must compare equal, whatever the order of a map.
		slices.SortFunc(paths, slices.Compare)
	}
	return selected, nil
}

// wholeNumbers turns those of a tree into int, the one type that both jq and JSONPath compare.
func wholeNumbers(value any) any {
	switch value := value.(type) {
	case object.Tree:
		for name, child := range value {
			value[name] = wholeNumbers(child)
		}
	case []any:
		for i, child := range value {
			value[i] = wholeNumbers(child)
		}
	case int64:
		return int(value)
	}
	return value
}

func parsePointer(text string) (selector, error) {
	tokens, err := object.ParsePointer(text)
	if err != nil {
		return nil, err
	}
	return func(context.Context, object.Tree) ([]merge.Path, error) { return []merge.Path{tokens}, nil }, nil
}

var lastField = regexp.MustCompile(`(\.(\\.|[^.\[\]\\])+|\['[^'.]*'\])$`)

// parseFieldPath finds the maps that hold the path's last field, since the library gives values and not their places.
func parseFieldPath(text string) (selector, error) {
	whole, err := parseJSONPath(text)
	if err != nil {
		return nil, err
	}
	at := lastField.FindStringIndex(text)
	var last *jsonpath.FieldNode
	if at != nil && len(whole.steps) > 0 && !strings.HasSuffix(text[:at[0]], ".") {
		last, _ = whole.steps[len(whole.steps)-1].(*jsonpath.FieldNode)
	}
	if last == nil {
		return nil, errors.New("must end in the name of a field, after a single dot; for anything else use jqPathExpressions")
	}
	parent, err := parseJSONPath(text[:at[0]])
	return func(_ context.Context, manifest object.Tree) (paths []merge.Path, err error) {
		holders, err := parent.find(manifest)
		wanted := map[uintptr]bool{}
		for _, holder := range holders {
			if fields, ok := holder.(object.Tree); ok {
				wanted[identity(fields)] = true
			}
		}
		eachMap(manifest, nil, func(path merge.Path, fields object.Tree) {
			if wanted[identity(fields)] && len(paths) <= maxPaths {
				paths = append(paths, slices.Concat(path, merge.Path{last.Value}))
			}
		})
		return paths, err
	}, err
}

func identity(fields object.Tree) uintptr { return reflect.ValueOf(fields).Pointer() }

// eachMap lends visit the path of every map in a tree.
func eachMap(value any, path merge.Path, visit func(merge.Path, object.Tree)) {
	switch value := value.(type) {
	case object.Tree:
		visit(path, value)
		for name, child := range value {
			eachMap(child, append(path, name), visit)
		}
	case []any:
		for i, child := range value {
			eachMap(child, append(path, strconv.Itoa(i)), visit)
		}
	}
}
