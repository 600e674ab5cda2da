package v1alpha1

import (
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"atoll.dev/atoll/api/internal/check"
)

const (
	mostRolloutSelectors = 100
	mostRolloutStages    = 50
	longestRolloutWait   = 365 * 24 * time.Hour
)

// Validate checks the spec of a policy in a namespace, or of a cluster-wide one if that is empty.
func (s *RolloutPolicySpec) Validate(namespace string) field.ErrorList {
	selectors, stages := field.NewPath("spec", "resourceSelectors"), field.NewPath("spec", "stages")
	var errs field.ErrorList
	switch {
	case len(s.ResourceSelectors) > mostRolloutSelectors:
		return append(errs, field.TooMany(selectors, len(s.ResourceSelectors), mostRolloutSelectors))
	case len(s.Stages) > mostRolloutStages:
		return append(errs, field.TooMany(stages, len(s.Stages), mostRolloutStages))
	}
	if len(s.ResourceSelectors) == 0 {
		errs = append(errs, field.Required(selectors, "list at least one; {} selects every object"))
	}
	for i := range s.ResourceSelectors {
		errs = append(errs, s.ResourceSelectors[i].validate(selectors.Index(i), namespace)...)
	}
	if len(s.Stages) == 0 {
		errs = append(errs, field.Required(stages, "list at least one"))
	}
	names := sets.Set[string]{}
	for i := range s.Stages {
		stage := &s.Stages[i]
		if names.Has(stage.Name) {
			errs = append(errs, field.Duplicate(stages.Index(i).Child("name"), stage.Name))
		}
		names.Insert(stage.Name)
		if selector := stage.ClusterSelector; i < len(s.Stages)-1 && (selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0) {
			errs = append(errs, field.Required(stages.Index(i).Child("clusterSelector"), "only the last stage may take every cluster that is left"))
		}
		errs = append(errs, stage.validate(stages.Index(i))...)
	}
	return errs
}

func (s *RolloutSelector) validate(path *field.Path, namespace string) field.ErrorList {
	errs := check.LabelSelector(path.Child("labelSelector"), s.LabelSelector)
	// A group alone would be read as a version of the core group, and so would select nothing.
	if gv, err := schema.ParseGroupVersion(s.APIVersion); err != nil || s.APIVersion != "" && (gv.Version == "" || gv.Group == "" && gv.Version != "v1") {
		errs = append(errs, field.Invalid(path.Child("apiVersion"), s.APIVersion, "must be v1, or a group and a version such as apps/v1"))
	}
	if s.Kind != "" && (s.Kind[0] < 'A' || s.Kind[0] > 'Z') {
		errs = append(errs, field.Invalid(path.Child("kind"), s.Kind, "must be spelled as in the object, such as Deployment"))
	}
	if namespace != "" && s.Namespace != "" && s.Namespace != namespace {
		errs = append(errs, field.Invalid(path.Child("namespace"), s.Namespace, "must be the policy's own; use a ClusterRolloutPolicy for others"))
	}
	return errs
}

func (s *RolloutStage) validate(path *field.Path) field.ErrorList {
	errs := check.LabelSelector(path.Child("clusterSelector"), s.ClusterSelector)
	for _, problem := range validation.IsDNS1123Label(s.Name) {
		errs = append(errs, field.Invalid(path.Child("name"), s.Name, problem))
	}
	if s.HealthGate != "" && s.HealthGate != GateHealthy && s.HealthGate != GateApplied {
		errs = append(errs, field.NotSupported(path.Child("healthGate"), s.HealthGate, []HealthGate{GateHealthy, GateApplied}))
	}
	errs = append(errs, validateClusterCount(path.Child("concurrency"), s.Concurrency, 1)...)
	errs = append(errs, validateClusterCount(path.Child("maxFailures"), s.MaxFailures, 0)...)
	errs = append(errs, validateRolloutWait(path.Child("deadline"), s.Deadline, time.Second)...)
	return append(errs, validateRolloutWait(path.Child("soak"), s.Soak, 0)...)
}

func validateClusterCount(path *field.Path, count *intstr.IntOrString, least int) field.ErrorList {
	if count == nil {
		return nil
	}
	most := math.MaxInt32
	if count.Type == intstr.String {
		most = 100
	}
	if n, err := intstr.GetScaledValueFromIntOrPercent(count, 100, true); err != nil || n < least || n > most {
		return field.ErrorList{field.Invalid(path, count.String(), fmt.Sprintf("must be a number from %d, or a percentage from %[1]d%% to 100%%", least))}
	}
	return nil
}

func validateRolloutWait(path *field.Path, wait *metav1.Duration, least time.Duration) field.ErrorList {
	if wait != nil && (wait.Duration < least || wait.Duration > longestRolloutWait) {
		return field.ErrorList{field.Invalid(path, wait.Duration.String(), fmt.Sprintf("must be from %s to a year", least))}
	}
	return nil
}
