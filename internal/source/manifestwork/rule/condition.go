package rule

import (
	"cmp"

	"github.com/google/cel-go/cel"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/phrase"
)

var (
	job = schema.GroupKind{Group: "batch", Kind: "Job"}
	pod = schema.GroupKind{Kind: "Pod"}
)

// Condition is a rule that sets one condition of a manifest.
type Condition struct {
	// Type is that of the condition.
	Type      string
	wellKnown bool
	tests     []cel.Program
	message   string
	wording   cel.Program
}

func (c *compiler) conditions(path *field.Path, rules []workv1.ConditionRule) (conditions []Condition) {
	for i, rule := range rules {
		path := path.Index(i)
		switch rule.Condition {
		case workv1.ManifestApplied, workv1.WorkDeleting, FeedbackSynced:
			c.errs = append(c.errs, field.Invalid(path.Child("condition"), rule.Condition, "only the hub sets this condition; choose another name"))
		}
		condition := Condition{Type: rule.Condition, wellKnown: rule.Type == workv1.WellKnownConditionsType, message: rule.Message}
		if !condition.wellKnown && len(rule.CelExpressions) == 0 {
			c.errs = append(c.errs, field.Required(path.Child("celExpressions"), "a rule of type CEL needs an expression"))
		}
		for j, text := range rule.CelExpressions {
			condition.tests = append(condition.tests, compile(c, path.Child("celExpressions").Index(j), text, c.cel(tests)))
		}
		if rule.MessageExpression != "" {
			condition.wording = compile(c, path.Child("messageExpression"), rule.MessageExpression, c.cel(messages))
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

// FeedbackSynced is the condition that says whether a manifest's feedback could be read.
const FeedbackSynced = "StatusFeedbackSynced"

// NotEvaluated is the reason of a rule's condition while there is no object to judge.
const NotEvaluated = "ConditionRuleNotEvaluated"

// Reads reports whether the rule looks at the object itself.
func (c *Condition) Reads() bool {
	return !c.wellKnown || c.wording != nil
}

// Judge evaluates the rule on an object of a kind. s is nil if the rule does not read it, or if only its end was seen.
func (c *Condition) Judge(gk schema.GroupKind, seen kind.Observation, s *Subject, budget *Budget) metav1.Condition {
	var holds bool
	var err error
	usual := "The manifest is not " + c.Type + "."
	switch {
	case c.wellKnown && (c.Type != workv1.ManifestComplete || gk != job && gk != pod):
		return c.says(metav1.ConditionUnknown, workv1.ConditionRuleInvalid, "The only well-known condition is Complete, for a Job or a Pod; use CEL.")
	case c.wellKnown:
		if holds = seen.Finished && seen.Healthy; seen.Finished && !holds {
			return c.says(metav1.ConditionFalse, workv1.ConditionRuleEvaluated, "The "+gk.Kind+" failed, and is not run again.")
		}
	case s == nil:
		return c.Unknown("The object is gone.")
	default:
		holds, err = c.test(s, budget)
	}

	var worded string
	if err == nil && c.wording != nil && s != nil {
		worded, err = evaluate[string](c.wording, map[string]any{"object": s.tree, "result": holds}, budget)
	}
	status := metav1.ConditionFalse
	if err != nil {
		return c.says(status, workv1.ConditionRuleExpressionError, err.Error())
	}
	if holds {
		status, usual = metav1.ConditionTrue, "The manifest is "+c.Type+"."
	}
	return c.says(status, workv1.ConditionRuleEvaluated, cmp.Or(worded, c.message, usual))
}

// Unknown is the rule's condition while it cannot be evaluated.
func (c *Condition) Unknown(why string) metav1.Condition {
	return c.says(metav1.ConditionUnknown, NotEvaluated, why)
}

func (c *Condition) test(s *Subject, budget *Budget) (bool, error) {
	for _, program := range c.tests {
		if holds, err := evaluate[bool](program, map[string]any{"object": s.tree}, budget); !holds {
			return false, err
		}
	}
	return true, nil
}

func (c *Condition) says(status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: c.Type, Status: status, Reason: reason, Message: phrase.Quote(message)}
}
