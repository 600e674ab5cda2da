package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/library"
)

// Kubernetes' costs count only the top of a list or a map. But a value can hold another many times over, and
// so can its type: [1].map(x, {x: x}).map(x, {x: x})… doubles at each step, for the checker and for ==.
const (
	// mostWrappers bounds how deep a type can be. The checker's time grows faster than the cube of that.
	mostWrappers = 50
	mostGrowth   = 16
	// mostCELBytes bounds the time to compile the different expressions of one work.
	mostCELBytes = 64 << 10
)

// wrapping are the functions whose result's type holds that of their argument.
var wrapping = []string{"of", "ofNonZeroValue", "type"}

// cel returns parse for the expressions that a work has room for. One that it repeats is compiled only once.
func (c *compiler) cel(d *dialect) func(string) (cel.Program, error) {
	return func(text string) (cel.Program, error) {
		if !c.celTexts.Has(text) {
			if c.celBytes += len(text); c.celBytes > mostCELBytes {
				return nil, fmt.Errorf("the work's CEL is over the limit of %d KiB; use fewer or shorter expressions", mostCELBytes>>10)
			}
			c.celTexts.Insert(text)
		}
		return d.parse(text)
	}
}

// checkGrowth bounds what the lists and maps that an expression writes out, those of its macros too, can multiply a value by.
func checkGrowth(root ast.Expr) error {
	wrappers, growth := 0, 1
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ListKind || e.Kind() == ast.MapKind {
			wrappers, growth = wrappers+1, min(growth*max(computedParts(e), 1), mostGrowth+1)
		} else if e.Kind() == ast.CallKind && slices.Contains(wrapping, strings.TrimPrefix(e.AsCall().FunctionName(), "optional.")) {
			wrappers++
		}
	}))
	switch {
	case wrappers > mostWrappers:
		return fmt.Errorf("is over the limit of %d lists, maps and optionals; split it", mostWrappers)
	case growth > mostGrowth:
		return fmt.Errorf("has lists and maps whose counts of computed entries, multiplied, are over the limit of %d; split it", mostGrowth)
	}
	return nil
}

// computedParts counts the elements, keys and values of a list or a map that are not constant.
func computedParts(e ast.Expr) (n int) {
	count := func(parts ...ast.Expr) {
		for _, part := range parts {
			if kind := part.Kind(); kind != ast.LiteralKind && (kind != ast.ListKind && kind != ast.MapKind || computedParts(part) > 0) {
				n++
			}
		}
	}
	if e.Kind() == ast.ListKind {
		count(e.AsList().Elements()...)
		return n
	}
	for _, entry := range e.AsMap().Entries() {
		count(entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
	}
	return n
}

// deepCosts adds to Kubernetes' cost of a call all that its arguments hold. Macros build their results by calls, and so pay too.
type deepCosts struct{ library.CostEstimator }

func (d *deepCosts) CallCost(function, overload string, args []ref.Val, result ref.Val) *uint64 {
	usual := d.CostEstimator.CallCost(function, overload, args, result)
	switch function {
	case overloads.Size:
		return usual
	case operators.Add, "cel.@mapInsert":
		args = args[1:] // What is added to has been paid for.
	}
	var held uint64
	for _, arg := range args {
		countHeld(arg, &held)
	}
	if held == 0 {
		return usual
	}
	if usual != nil {
		held += *usual
	}
	return &held
}

// countHeld adds the values within a value to a count, until that is too high for any call.
func countHeld(value ref.Val, count *uint64) {
	if optional, ok := value.(*types.Optional); ok && optional.HasValue() {
		countHeld(optional.GetValue(), count)
	}
	container, ok := value.(traits.Iterable)
	if !ok {
		return
	}
	for parts := container.Iterator(); *count <= celconfig.PerCallLimit && parts.HasNext() == types.True; *count++ {
		part := parts.Next()
		if fields, ok := value.(traits.Mapper); ok {
			part = fields.Get(part)
		}
		if text, ok := part.(types.String); ok {
			*count += uint64(len(text)) / 100
		}
		countHeld(part, count)
	}
}
