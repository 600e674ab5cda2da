package rule

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/lru"

	"atoll.dev/atoll/internal/object"
)

// dialect is the CEL of one kind of expression. Its environment is Kubernetes' own, with its limit on the cost of a call.
type dialect struct {
	env    func() (*cel.Env, error)
	result *cel.Type
}

var (
	tests    = &dialect{newEnv(), cel.BoolType}
	messages = &dialect{newEnv(cel.Variable("result", cel.BoolType)), cel.StringType}
	// programs are shared, since a fleet's works repeat the same few rules.
	programs = lru.New(1024)
)

// newEnv puts off the cost of an environment until a work needs it.
func newEnv(more ...cel.EnvOption) func() (*cel.Env, error) {
	return sync.OnceValues(func() (*cel.Env, error) {
		return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv().Extend(append(more,
			cel.Variable("object", cel.DynType),
			cel.Function("hasConditions", cel.Overload("has_conditions_dyn", []*cel.Type{cel.DynType}, cel.BoolType, cel.UnaryBinding(hasConditions))),
		)...)
	})
}

func hasConditions(status ref.Val) ref.Val {
	fields, _ := status.Value().(object.Tree)
	return types.Bool(len(object.At[[]any](fields, "conditions")) > 0)
}

func (d *dialect) parse(text string) (cel.Program, error) {
	type key struct {
		*dialect
		text string
	}
	if program, ok := programs.Get(key{d, text}); ok {
		return program.(cel.Program), nil
	}
	env, err := d.env()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Parse(text)
	if issues.Err() == nil {
		if err := checkGrowth(ast.NativeRep().Expr()); err != nil {
			return nil, err
		}
		ast, issues = env.Check(ast)
	}
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, first.Message)
	}
	if got := ast.OutputType(); !got.IsExactType(d.result) && !got.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("must give a %s, and gives %s", d.result, got)
	}
	program, err := env.Program(ast, cel.CostTracking(&deepCosts{}))
	if err == nil {
		programs.Add(key{d, text}, program)
	}
	return program, err
}

func evaluate[T bool | string](program cel.Program, variables map[string]any, budget *Budget) (result T, err error) {
	if err := budget.spend(100); err != nil {
		return result, err
	}
	value, details, err := program.Eval(variables)
	if details != nil && details.ActualCost() != nil {
		// Being over shows at the next call. No single one can spend more than a tenth.
		_ = budget.spend(int(min(*details.ActualCost(), math.MaxInt32))) //nolint:gosec // Capped.
	}
	if _, cut := errors.AsType[interpreter.EvalCancelledError](err); cut {
		err = fmt.Errorf("the expression's cost is over the limit of %d; have it look at less", celconfig.PerCallLimit)
	}
	if err != nil {
		return result, err
	}
	result, ok := value.Value().(T)
	if !ok {
		return result, fmt.Errorf("the expression gives %s, and not a %T", value.Type().TypeName(), result)
	}
	return result, nil
}
