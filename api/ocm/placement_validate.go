package ocm

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"atoll.dev/atoll/api/internal/check"
)

// maxTerms bounds each list of a Placement, and maxSelectorTerms the requirements and values of all its
// selectors together, since every one is tried on every cluster.
const (
	maxTerms         = 100
	maxSelectorTerms = 5000
)

// Validate checks the name and the spec of a defaulted Placement.
func (p *Placement) Validate() field.ErrorList {
	spec, path := &p.Spec, field.NewPath("spec")
	if spec.selectorTerms() > maxSelectorTerms {
		return refuse(true, path, "the selectors have more than 5000 keys and values together; label the clusters, and select by that label")
	}
	groups := path.Child("decisionStrategy", "groupStrategy")
	errs := slices.Concat(
		// Its decisions bear the name as a label.
		check.Syntax(field.NewPath("metadata", "name"), p.Name, content.IsLabelValue),
		check.Each(path.Child("clusterSets"), spec.ClusterSets, maxTerms, check.Name),
		check.Each(path.Child("predicates"), spec.Predicates, maxTerms, validatePredicate),
		check.Each(path.Child("tolerations"), spec.Tolerations, maxTerms, validateToleration),
		check.OneOf(path.Child("prioritizerPolicy", "mode"), spec.PrioritizerPolicy.Mode,
			clusterv1beta1.PrioritizerPolicyModeAdditive, clusterv1beta1.PrioritizerPolicyModeExact),
		check.Each(path.Child("prioritizerPolicy", "configurations"), spec.PrioritizerPolicy.Configurations, maxTerms, validatePrioritizer),
		check.Each(groups.Child("decisionGroups"), spec.DecisionStrategy.GroupStrategy.DecisionGroups, maxTerms, validateGroup),
		validateShare(groups.Child("clustersPerDecisionGroup"), spec.DecisionStrategy.GroupStrategy.ClustersPerDecisionGroup),
		check.OneOf(path.Child("sortBy"), spec.SortBy, clusterv1beta1.PlacementSortByClusterName),
		refuse(len(spec.SpreadPolicy.SpreadConstraints) > 0, path.Child("spreadPolicy"),
			"clusters are not spread, and OCM ignores this field; remove it, or give each zone a Placement of its own"),
	)
	if spec.NumberOfClusters != nil {
		errs = append(errs, check.AtLeast(path.Child("numberOfClusters"), *spec.NumberOfClusters, 0)...)
	}
	if period, err := time.ParseDuration(spec.ScoreRateLimit); err != nil || period < time.Second {
		errs = append(errs, field.Invalid(path.Child("scoreRateLimit"), spec.ScoreRateLimit, "must be a duration of at least 1s"))
	}
	return errs
}

func (s *PlacementSpec) selectorTerms() (terms int) {
	count := func(labels *metav1.LabelSelector, claims clusterv1beta1.ClusterClaimSelector) {
		terms += len(labels.MatchLabels)
		for _, requirement := range slices.Concat(labels.MatchExpressions, claims.MatchExpressions) {
			terms += 1 + len(requirement.Values)
		}
	}
	for _, p := range s.Predicates {
		count(&p.RequiredClusterSelector.LabelSelector, p.RequiredClusterSelector.ClaimSelector)
	}
	for _, g := range s.DecisionStrategy.GroupStrategy.DecisionGroups {
		count(&g.ClusterSelector.LabelSelector, g.ClusterSelector.ClaimSelector)
	}
	return terms
}

// refuse names a field that is set and that the hub cannot honour.
func refuse(set bool, path *field.Path, why string) field.ErrorList {
	if !set {
		return nil
	}
	return field.ErrorList{field.Forbidden(path, why)}
}

func validatePredicate(path *field.Path, predicate clusterv1beta1.ClusterPredicate) field.ErrorList {
	selector, path := &predicate.RequiredClusterSelector, path.Child("requiredClusterSelector")
	return append(validateSelectors(path, &selector.LabelSelector, selector.ClaimSelector),
		refuse(len(selector.CelSelector.CelExpressions) > 0, path.Child("celSelector"), "the hub has no ManagedCluster to evaluate it on; use labelSelector")...)
}

func validateGroup(path *field.Path, group clusterv1beta1.DecisionGroup) field.ErrorList {
	return slices.Concat(
		check.Required(path.Child("groupName"), group.GroupName != ""),
		check.Syntax(path.Child("groupName"), group.GroupName, content.IsLabelValue),
		validateSelectors(path.Child("groupClusterSelector"), &group.ClusterSelector.LabelSelector, group.ClusterSelector.ClaimSelector),
	)
}

func validateSelectors(path *field.Path, labels *metav1.LabelSelector, claims clusterv1beta1.ClusterClaimSelector) field.ErrorList {
	var strictly metavalidation.LabelSelectorValidationOptions
	return append(metavalidation.ValidateLabelSelector(labels, strictly, path.Child("labelSelector")),
		check.Each(path.Child("claimSelector", "matchExpressions"), claims.MatchExpressions, maxTerms,
			func(path *field.Path, r metav1.LabelSelectorRequirement) field.ErrorList {
				return append(check.RequiredOneOf(path.Child("key"), r.Key, ClaimID, ClaimPlatform, ClaimRegion),
					metavalidation.ValidateLabelSelectorRequirement(r, strictly, path)...)
			})...)
}

func validateToleration(path *field.Path, t clusterv1beta1.Toleration) field.ErrorList {
	exists := t.Operator == clusterv1beta1.TolerationOpExists
	return slices.Concat(
		check.OneOf(path.Child("operator"), t.Operator, clusterv1beta1.TolerationOpEqual, clusterv1beta1.TolerationOpExists),
		check.OneOf(path.Child("effect"), t.Effect, clusterv1.TaintEffectNoSelect, clusterv1.TaintEffectNoSelectIfNew, clusterv1.TaintEffectPreferNoSelect),
		check.Required(path.Child("key"), t.Key != "" || exists),
		refuse(exists && t.Value != "", path.Child("value"), "the operator Exists takes no value"),
	)
}

func validatePrioritizer(path *field.Path, config PrioritizerConfig) (errs field.ErrorList) {
	if weight := *config.Weight; weight < -10 || weight > 10 {
		errs = append(errs, field.Invalid(path.Child("weight"), weight, "must be from -10 to 10"))
	}
	score, path := config.ScoreCoordinate, path.Child("scoreCoordinate")
	switch {
	case score == nil:
		return append(errs, field.Required(path, ""))
	case score.AddOn != nil || score.Type == clusterv1beta1.ScoreCoordinateTypeAddOn:
		return append(errs, field.Forbidden(path.Child("addOn"), "the hub has no add-ons to give scores; use builtIn"))
	}
	return slices.Concat(errs,
		check.OneOf(path.Child("type"), score.Type, clusterv1beta1.ScoreCoordinateTypeBuiltIn),
		check.RequiredOneOf(path.Child("builtIn"), score.BuiltIn, ScoreSteady, ScoreBalance, ScoreCPU, ScoreMemory),
	)
}
