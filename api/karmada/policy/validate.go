package policy

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"atoll.dev/atoll/api/internal/check"
)

// Limits that bound the work one policy can cause.
const (
	maxSelectors = 5000  // resourceSelectors
	maxRules     = 10000 // override rules or weights, of which there may be one for each cluster
	maxNames     = 10000 // a list of cluster names, or of values to compare with
	maxSpreads   = 16    // spreadConstraints, each of which widens the scheduler's search
	maxTerms     = 1000  // any other list
)

// Validate checks a defaulted spec. The namespace is the policy's, or "" for a cluster-wide one.
func (s *PropagationSpec) Validate(namespace string) field.ErrorList {
	path := field.NewPath("spec")
	return slices.Concat(
		s.validateSelectors(path.Child("resourceSelectors"), namespace),
		s.Placement.validate(path.Child("placement")),
		s.Suspension.validate(path.Child("suspension")),
		check.OneOf(path.Child("preemption"), s.Preemption, PreemptAlways, PreemptNever),
		check.OneOf(path.Child("activationPreference"), s.ActivationPreference, LazyActivation),
		check.OneOf(path.Child("conflictResolution"), s.ConflictResolution, ConflictAbort, ConflictOverwrite),
		check.OneOf(path.Child("schedulerName"), s.SchedulerName, DefaultScheduler),
		s.SchedulePriority.validate(path.Child("schedulePriority")),
		check.Each(path.Child("dependentOverrides"), s.DependentOverrides, maxTerms, validateObjectName),
		s.Failover.validate(path.Child("failover"), isTrue(s.PropagateDeps)),
	)
}

// ValidateUpdate checks what may not change. It does not repeat Validate.
func (s *PropagationSpec) ValidateUpdate(old *PropagationSpec) field.ErrorList {
	return apivalidation.ValidateImmutableField(s.SchedulerName, old.SchedulerName, field.NewPath("spec", "schedulerName"))
}

// Warnings are for the author of a spec that is accepted.
func (s *PropagationSpec) Warnings() []string {
	if s.Association == nil {
		return nil
	}
	return []string{"spec.association is deprecated and has no effect; use propagateDeps"}
}

func (s *PropagationSpec) validateSelectors(path *field.Path, namespace string) field.ErrorList {
	if len(s.ResourceSelectors) == 0 {
		return field.ErrorList{field.Required(path, "a policy needs at least one selector")}
	}
	return check.Each(path, s.ResourceSelectors, maxSelectors, func(path *field.Path, r ResourceSelector) field.ErrorList {
		errs := r.validate(path, namespace)
		if r.Name == "" && s.Preemption == PreemptAlways {
			errs = append(errs, field.Required(path.Child("name"), "a policy that preempts must name each object"))
		}
		return errs
	})
}

func (r *ResourceSelector) validate(path *field.Path, namespace string) field.ErrorList {
	return slices.Concat(
		r.validateKind(path),
		r.validateNamespace(path.Child("namespace"), namespace),
		check.Name(path.Child("name"), r.Name),
		check.LabelSelector(path.Child("labelSelector"), r.LabelSelector),
	)
}

func (r *ResourceSelector) validateKind(path *field.Path) field.ErrorList {
	errs := check.Kind(path, r.APIVersion, r.Kind)
	if kind := schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind(); len(errs) == 0 && !Matchable(kind) {
		return field.ErrorList{field.Forbidden(path.Child("kind"), fmt.Sprintf("%q stays on the hub and matches no policy; remove this selector", kind))}
	}
	return errs
}

func (r *ResourceSelector) validateNamespace(path *field.Path, own string) field.ErrorList {
	switch {
	case r.Namespace == "":
		return nil
	case own != "" && r.Namespace != own:
		return field.ErrorList{field.Invalid(path, r.Namespace, "must be the policy's own namespace; a cluster-wide policy can select in others")}
	case ReservedNamespace(r.Namespace):
		return field.ErrorList{field.Invalid(path, r.Namespace, "objects in this namespace stay on the hub and match no policy; use another")}
	}
	return check.Syntax(path, r.Namespace, content.IsDNS1123Label)
}

func (s *Suspension) validate(path *field.Path) field.ErrorList {
	if s == nil || s.DispatchingOnClusters == nil {
		return nil
	}
	names, path := s.DispatchingOnClusters.ClusterNames, path.Child("dispatchingOnClusters", "clusterNames")
	if isTrue(s.Dispatching) && len(names) > 0 {
		return field.ErrorList{field.Forbidden(path, "dispatching: true already suspends every cluster; set only one of the two")}
	}
	return check.Each(path, names, maxNames, check.Name)
}

func (p *SchedulePriority) validate(path *field.Path) field.ErrorList {
	if p == nil {
		return nil
	}
	return slices.Concat(
		check.RequiredOneOf(path.Child("priorityClassSource"), p.PriorityClassSource, KubePriorityClass),
		validateObjectName(path.Child("priorityClassName"), p.PriorityClassName),
	)
}

// validateObjectName checks the name of an object that a policy cannot do without.
func validateObjectName(path *field.Path, name string) field.ErrorList {
	return check.Syntax(path, name, content.IsDNS1123Subdomain)
}

func isTrue(b *bool) bool { return b != nil && *b }
