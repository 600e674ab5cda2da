package policy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"atoll.dev/atoll/api/internal/check"
)

func (p *Placement) validate(path *field.Path) field.ErrorList {
	return slices.Concat(
		p.ClusterAffinity.Validate(path.Child("clusterAffinity")),
		p.validateAffinities(path.Child("clusterAffinities")),
		check.Each(path.Child("clusterTolerations"), p.ClusterTolerations, maxTerms, validateToleration),
		validateSpread(path.Child("spreadConstraints"), p.SpreadConstraints),
		p.ReplicaScheduling.validate(path.Child("replicaScheduling")),
		p.WorkloadAffinity.validate(path.Child("workloadAffinity")),
	)
}

// Validate checks an affinity, which may be nil.
func (a *ClusterAffinity) Validate(path *field.Path) field.ErrorList {
	if a == nil {
		return nil
	}
	return slices.Concat(
		check.Each(path.Child("clusterNames"), a.ClusterNames, maxNames, check.Name),
		check.Each(path.Child("exclude"), a.Exclude, maxNames, check.Name),
		check.LabelSelector(path.Child("labelSelector"), a.LabelSelector),
		a.FieldSelector.validate(path.Child("fieldSelector")),
	)
}

func (s *FieldSelector) validate(path *field.Path) field.ErrorList {
	if s == nil {
		return nil
	}
	return check.Each(path.Child("matchExpressions"), s.MatchExpressions, maxTerms, validateFieldRequirement)
}

func validateFieldRequirement(path *field.Path, r corev1.NodeSelectorRequirement) field.ErrorList {
	return slices.Concat(
		check.RequiredOneOf(path.Child("key"), r.Key, FieldProvider, FieldRegion, FieldZone),
		check.RequiredOneOf(path.Child("operator"), r.Operator, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn),
		check.Required(path.Child("values"), len(r.Values) > 0),
		check.Each(path.Child("values"), r.Values, maxNames, check.Name),
	)
}

func validateToleration(path *field.Path, t corev1.Toleration) field.ErrorList {
	errs := slices.Concat(
		check.OneOf(path.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists),
		check.OneOf(path.Child("effect"), t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute),
		check.Syntax(path.Child("value"), t.Value, content.IsLabelValue),
	)
	if t.Key != "" {
		errs = append(errs, check.Syntax(path.Child("key"), t.Key, content.IsLabelKey)...)
	}
	return errs
}

// Division preferences are allowed beside Duplicated, which leaves nothing to divide.
func (r *ReplicaScheduling) validate(path *field.Path) field.ErrorList {
	if r == nil {
		return nil
	}
	return slices.Concat(
		check.OneOf(path.Child("replicaSchedulingType"), r.ReplicaSchedulingType, Duplicated, Divided),
		check.OneOf(path.Child("replicaDivisionPreference"), r.ReplicaDivisionPreference, Aggregated, Weighted),
		r.WeightPreference.validate(path.Child("weightPreference")),
	)
}

func (w *WeightPreference) validate(path *field.Path) field.ErrorList {
	if w == nil {
		return nil
	}
	return slices.Concat(
		check.OneOf(path.Child("dynamicWeight"), w.DynamicWeight, AvailableReplicas),
		check.Each(path.Child("staticWeightList"), w.StaticWeightList, maxRules, validateStaticWeight),
	)
}

func validateStaticWeight(path *field.Path, w StaticWeight) field.ErrorList {
	return append(w.TargetCluster.Validate(path.Child("targetCluster")), check.AtLeast(path.Child("weight"), w.Weight, 1)...)
}

func validateSpread(path *field.Path, constraints []SpreadConstraint) field.ErrorList {
	fields, labels := check.Seen{}, check.Seen{}
	return check.Each(path, constraints, maxSpreads, func(path *field.Path, c SpreadConstraint) field.ErrorList {
		errs := check.AtLeast(path.Child("minGroups"), c.MinGroups, 1)
		if c.MaxGroups != 0 && c.MaxGroups < c.MinGroups {
			errs = append(errs, field.Invalid(path.Child("maxGroups"), c.MaxGroups, "must be at least minGroups, or left out for no upper bound"))
		}
		byField, byLabel := path.Child("spreadByField"), path.Child("spreadByLabel")
		switch {
		case c.SpreadByLabel == "":
			return slices.Concat(errs, fields.Once(byField, string(c.SpreadByField)),
				check.OneOf(byField, c.SpreadByField, SpreadByCluster, SpreadByZone, SpreadByRegion, SpreadByProvider))
		case c.SpreadByField == "":
			return slices.Concat(errs, labels.Once(byLabel, c.SpreadByLabel), check.Syntax(byLabel, c.SpreadByLabel, content.IsLabelKey))
		}
		return append(errs, field.Forbidden(byLabel, "spreadByField is set too; give each a constraint of its own"))
	})
}
