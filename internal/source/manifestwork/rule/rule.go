// Package rule compiles and evaluates what a ManifestWork says in small languages: feedback paths,
// condition rules and fields to ignore. It does no I/O.
//
// All of it is a tenant's text that runs on the hub, so each language is bounded in time and in memory.
package rule

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

const (
	maxExpressions     = 1000
	maxExpressionBytes = 4096
)

// Set holds the rules of one entry of manifestConfigs. It is not safe for concurrent use.
type Set struct {
	Feedback   Feedback
	Conditions []Condition
	Ignores    Ignores
}

// Compile returns a Set for each entry of the spec at a path, or what is wrong with them.
func Compile(spec *field.Path, configs []workv1.ManifestConfigOption) ([]Set, field.ErrorList) {
	c := compiler{celTexts: sets.Set[string]{}}
	all := make([]Set, len(configs))
	for i := range configs {
		config, path := &configs[i], spec.Child("manifestConfigs").Index(i)
		all[i] = Set{
			Feedback:   c.feedback(path.Child("feedbackRules"), config.FeedbackRules),
			Conditions: c.conditions(path.Child("conditionRules"), config.ConditionRules),
		}
		if strategy := config.UpdateStrategy; strategy != nil && strategy.ServerSideApply != nil {
			all[i].Ignores = c.ignores(path.Child("updateStrategy", "serverSideApply", "ignoreFields"), strategy.ServerSideApply.IgnoreFields)
		}
	}
	return all, slices.Clip(c.errs)
}

// compiler counts expressions and gathers their faults.
type compiler struct {
	count int
	// celTexts are the different CEL expressions, and celBytes their length together.
	celTexts sets.Set[string]
	celBytes int
	errs     field.ErrorList
}

func compile[T any](c *compiler, path *field.Path, text string, parse func(string) (T, error)) (compiled T) {
	switch c.count++; {
	case c.count == maxExpressions+1:
		c.errs = append(c.errs, field.Forbidden(path, fmt.Sprintf("a work may have at most %d paths and expressions", maxExpressions)))
	case c.count > maxExpressions:
	case len(text) > maxExpressionBytes:
		c.errs = append(c.errs, field.TooLong(path, "", maxExpressionBytes))
	default:
		var err error
		if compiled, err = parse(text); err != nil {
			c.errs = append(c.errs, field.Invalid(path, phrase.Quote(text), phrase.Quote(err.Error())))
		}
	}
	return compiled
}

// Subject is a member's object, decoded for the rules to read.
type Subject struct {
	object.Resource
	tree object.Tree
	size int
}

// NewSubject decodes an object that was read as resource.
func NewSubject(resource object.Resource, live *object.Object) (*Subject, error) {
	tree, err := object.Decode(live.JSON)
	if err != nil {
		return nil, err
	}
	tree["apiVersion"], tree["kind"] = resource.APIVersion(), resource.Kind
	return &Subject{Resource: resource, tree: tree, size: len(live.JSON)}, nil
}

// Budget bounds what working out one status may cost, in the units of CEL. Its zero value is full.
type Budget struct{ spent int }

var errSpent = fmt.Errorf("the work's rules cost too much together, over the limit of %d; use fewer or simpler ones", celconfig.RuntimeCELCostBudget)

func (b *Budget) spend(cost int) error {
	if b.spent += cost; b.spent > celconfig.RuntimeCELCostBudget {
		return errSpent
	}
	return nil
}
