package ocm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/api/internal/check"
)

const (
	// SetLabel holds NAMESPACE.NAME of a set, on each work that stands for its part on one cluster.
	SetLabel = workv1alpha1.ManifestWorkReplicaSetControllerNameLabelKey
	// SetWorkSuffix ends the name of such a work, which is NAME.NAMESPACE.set. No stored work has either.
	SetWorkSuffix = ".set"
	// NoDeadline is the progressDeadline of a cluster that may take any time.
	NoDeadline = "None"
)

// RolloutOptions returns the options of a strategy's own type. Those that the type lacks are zero.
func RolloutOptions(strategy *clusterv1alpha1.RolloutStrategy) (options clusterv1alpha1.RolloutProgressive) {
	switch {
	case strategy.Type == clusterv1alpha1.All && strategy.All != nil:
		options.RolloutConfig = strategy.All.RolloutConfig
	case strategy.Type == clusterv1alpha1.Progressive && strategy.Progressive != nil:
		options = *strategy.Progressive
	case strategy.Type == clusterv1alpha1.ProgressivePerGroup && strategy.ProgressivePerGroup != nil:
		options.RolloutConfig, options.MandatoryDecisionGroups = strategy.ProgressivePerGroup.RolloutConfig, strategy.ProgressivePerGroup.MandatoryDecisionGroups
	}
	return options
}

// DefaultSet fills in what a ManifestWorkReplicaSet leaves out.
func DefaultSet(set *workv1alpha1.ManifestWorkReplicaSet) {
	defaultSpec(&set.Spec.ManifestWorkTemplate)
	set.Spec.CascadeDeletionPolicy = cmp.Or(set.Spec.CascadeDeletionPolicy, workv1alpha1.Background)
	for i := range set.Spec.PlacementRefs {
		strategy := &set.Spec.PlacementRefs[i].RolloutStrategy
		strategy.Type = cmp.Or(strategy.Type, clusterv1alpha1.All)
	}
}

// ValidateSet checks the name and the spec of a defaulted ManifestWorkReplicaSet.
func ValidateSet(set *workv1alpha1.ManifestWorkReplicaSet) field.ErrorList {
	path, named := field.NewPath("spec"), check.Seen{}
	errs := slices.Concat(
		validateResolution(field.NewPath("metadata"), set.Annotations),
		validateTemplate(path.Child("manifestWorkTemplate"), &set.Spec.ManifestWorkTemplate),
		check.OneOf(path.Child("cascadeDeletionPolicy"), set.Spec.CascadeDeletionPolicy, workv1alpha1.Background, workv1alpha1.Foreground),
		check.Required(path.Child("placementRefs"), len(set.Spec.PlacementRefs) > 0),
		check.Each(path.Child("placementRefs"), set.Spec.PlacementRefs, maxTerms, func(path *field.Path, ref workv1alpha1.LocalPlacementReference) field.ErrorList {
			return slices.Concat(
				check.Required(path.Child("name"), ref.Name != ""), check.Syntax(path.Child("name"), ref.Name, content.IsLabelValue),
				named.Once(path.Child("name"), ref.Name), validateRollout(path.Child("rolloutStrategy"), &ref.RolloutStrategy),
			)
		}),
	)
	if room := content.LabelValueMaxLength - len(set.Namespace) - 1; len(set.Name) > room {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), set.Name,
			fmt.Sprintf("must have at most %d characters in this namespace, since a label holds both names", max(room, 0))))
	}
	return errs
}

// validateTemplate also refuses what would need a stored status for each cluster.
func validateTemplate(path *field.Path, template *workv1.ManifestWorkSpec) field.ErrorList {
	errs := append(validateSpec(path, template), refuse(template.DeleteOption != nil && template.DeleteOption.TTLSecondsAfterFinished != nil,
		path.Child("deleteOption", "ttlSecondsAfterFinished"), "a set's works do not expire, in OCM either; remove the field")...)
	if len(errs) > 0 {
		return errs
	}
	for i, config := range template.ManifestConfigs {
		for j, rule := range config.ConditionRules {
			errs = append(errs, refuse(rule.Condition == workv1.ManifestComplete && rule.Type != workv1.WellKnownConditionsType,
				path.Child("manifestConfigs").Index(i).Child("conditionRules").Index(j),
				"a set remembers Complete only of a Job or a Pod; use the type WellKnownConditions, or give the condition another name")...)
		}
	}
	return errs
}

var optionsField = map[clusterv1alpha1.RolloutType]string{
	clusterv1alpha1.All: "all", clusterv1alpha1.Progressive: "progressive", clusterv1alpha1.ProgressivePerGroup: "progressivePerGroup",
}

func validateRollout(path *field.Path, strategy *clusterv1alpha1.RolloutStrategy) field.ErrorList {
	errs := check.OneOf(path.Child("type"), strategy.Type, clusterv1alpha1.All, clusterv1alpha1.Progressive, clusterv1alpha1.ProgressivePerGroup)
	options, path := RolloutOptions(strategy), path.Child(optionsField[strategy.Type])
	if text := cmp.Or(options.ProgressDeadline, NoDeadline); text != NoDeadline {
		if deadline, err := time.ParseDuration(text); err != nil || deadline <= 0 {
			errs = append(errs, field.Invalid(path.Child("progressDeadline"), text, "must be None, or a positive duration such as 10m"))
		}
	}
	return slices.Concat(errs,
		refuse(options.MinSuccessTime.Duration < 0, path.Child("minSuccessTime"), "must not be negative"),
		validateShare(path.Child("maxFailures"), options.MaxFailures),
		validateShare(path.Child("maxConcurrency"), options.MaxConcurrency),
		check.Each(path.Child("mandatoryDecisionGroups"), options.MandatoryDecisionGroups.MandatoryDecisionGroups, maxTerms,
			func(path *field.Path, group clusterv1alpha1.MandatoryDecisionGroup) field.ErrorList {
				return append(check.Name(path.Child("groupName"), group.GroupName), check.AtLeast(path.Child("groupIndex"), group.GroupIndex, 0)...)
			}),
	)
}

// SetWarnings name the fields of a valid set that do less than they seem to.
func SetWarnings(set *workv1alpha1.ManifestWorkReplicaSet) []string {
	spec := field.NewPath("spec")
	warnings := specWarnings(spec.Child("manifestWorkTemplate"), &set.Spec.ManifestWorkTemplate)
	for i, ref := range set.Spec.PlacementRefs {
		s, path := ref.RolloutStrategy, spec.Child("placementRefs").Index(i).Child("rolloutStrategy")
		warnings.addIf(s.All != nil && s.Type != clusterv1alpha1.All, path.Child("all"), "type", clusterv1alpha1.All)
		if options := RolloutOptions(&s); s.Type == clusterv1alpha1.All {
			const ordered = "Progressive or ProgressivePerGroup"
			warnings.addIf(options.MinSuccessTime.Duration > 0, path.Child("all", "minSuccessTime"), "type", ordered)
			warnings.addIf(Share(options.MaxFailures, 100) > 0, path.Child("all", "maxFailures"), "type", ordered)
		}
		warnings.addIf(s.Progressive != nil && s.Type != clusterv1alpha1.Progressive, path.Child("progressive"), "type", clusterv1alpha1.Progressive)
		warnings.addIf(s.ProgressivePerGroup != nil && s.Type != clusterv1alpha1.ProgressivePerGroup,
			path.Child("progressivePerGroup"), "type", clusterv1alpha1.ProgressivePerGroup)
	}
	return warnings
}
