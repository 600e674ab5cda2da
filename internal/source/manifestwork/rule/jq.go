package rule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/object"
)

// The part of jq that picks values and builds none. A deadline bounds a program's time, but only this bounds its memory.
var (
	jqOperators = []gojq.Operator{
		0, gojq.OpPipe, gojq.OpComma, gojq.OpAlt, gojq.OpAnd, gojq.OpOr, gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe,
	}
	jqFunctions = strings.Fields(`select not empty has in contains inside startswith endswith test ascii_downcase length type
		any all first last IN objects arrays strings numbers booleans values`)
	// jqSearches take only constants. A deadline does not interrupt them, and one part of a manifest against another takes minutes.
	jqSearches = []string{"contains", "inside", "test"}
)

func parseJQ(text string) (selector, error) {
	query, err := gojq.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("is not jq: %w", err)
	}
	if !onlyPicks(query) {
		return nil, errors.New("may use only paths, pipes, comparisons and the functions " + strings.Join(jqFunctions, ", ") +
			", and only a string as the argument of " + strings.Join(jqSearches, ", "))
	}
	code, err := gojq.Compile(&gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: "path", Args: []*gojq.Query{query}}}})
	return func(ctx context.Context, manifest object.Tree) ([]merge.Path, error) {
		return jqPaths(code.RunWithContext(ctx, manifest), manifest)
	}, err
}

func jqPaths(results gojq.Iter, manifest object.Tree) (paths []merge.Path, err error) {
	for result, more := results.Next(); more && len(paths) <= maxPaths; result, more = results.Next() {
		if steps, ok := result.([]any); ok {
			paths = append(paths, placeOf(steps, manifest))
		} else if !strings.HasSuffix(fmt.Sprint(result), "cannot iterate over: null") {
			// jq's own message would quote the manifest.
			return nil, errShape
		}
	}
	return paths, nil
}

// placeOf follows jq's steps, in which an index may count from the end.
func placeOf(steps []any, value any) (path merge.Path) {
	for _, step := range steps {
		name := fmt.Sprint(step)
		switch parent := value.(type) {
		case object.Tree:
			value = parent[name]
		case []any:
			at, err := strconv.Atoi(name)
			if at < 0 {
				at += len(parent)
				name = strconv.Itoa(at)
			}
			if value = nil; err == nil && at >= 0 && at < len(parent) {
				value = parent[at]
			}
		}
		path = append(path, name)
	}
	return path
}

func onlyPicks(queries ...*gojq.Query) bool {
	return !slices.ContainsFunc(queries, func(q *gojq.Query) bool {
		return q != nil && (q.Meta != nil || len(q.Imports)+len(q.FuncDefs)+len(q.Patterns) > 0 ||
			!slices.Contains(jqOperators, q.Op) || !onlyPicks(q.Left, q.Right) || q.Term != nil && !termPicks(q.Term))
	})
}

func termPicks(t *gojq.Term) bool {
	if slices.ContainsFunc(t.SuffixList, func(s *gojq.Suffix) bool { return s.Index != nil && !indexPicks(s.Index) }) {
		return false
	}
	switch t.Type {
	case gojq.TermTypeIdentity, gojq.TermTypeRecurse, gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeString:
		return len(t.Str.Queries) == 0
	case gojq.TermTypeIndex:
		return indexPicks(t.Index)
	case gojq.TermTypeUnary:
		return termPicks(t.Unary.Term)
	case gojq.TermTypeQuery:
		return onlyPicks(t.Query)
	case gojq.TermTypeFunc:
		return slices.Contains(jqFunctions, t.Func.Name) && onlyPicks(t.Func.Args...) &&
			(!slices.Contains(jqSearches, t.Func.Name) || !slices.ContainsFunc(t.Func.Args, notText))
	default:
		return false
	}
}

func notText(q *gojq.Query) bool {
	return q.Term == nil || q.Term.Type != gojq.TermTypeString
}

func indexPicks(i *gojq.Index) bool {
	return !i.IsSlice && (i.Str == nil || len(i.Str.Queries) == 0) && onlyPicks(i.Start)
}
