package registry

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/phrase"
)

func rolloutPolicies(written func(resource, resourceVersion string)) *kind[v1alpha1.RolloutPolicy, *v1alpha1.RolloutPolicy] {
	k := rolloutKind(func(p *v1alpha1.RolloutPolicy) *v1alpha1.RolloutPolicySpec { return &p.Spec }, written)
	k.resource = v1alpha1.GroupVersion.WithResource("rolloutpolicies")
	k.singular, k.shortNames = "rolloutpolicy", []string{"rp"}
	k.namespaced = true
	k.list = &v1alpha1.RolloutPolicyList{}
	return k
}

func clusterRolloutPolicies(written func(resource, resourceVersion string)) *kind[v1alpha1.ClusterRolloutPolicy, *v1alpha1.ClusterRolloutPolicy] {
	k := rolloutKind(func(p *v1alpha1.ClusterRolloutPolicy) *v1alpha1.RolloutPolicySpec { return &p.Spec }, written)
	k.resource = v1alpha1.GroupVersion.WithResource("clusterrolloutpolicies")
	k.singular, k.shortNames = "clusterrolloutpolicy", []string{"crp"}
	k.list = &v1alpha1.ClusterRolloutPolicyList{}
	return k
}

// rolloutKind is what the namespaced and the cluster-wide rollout policy share.
func rolloutKind[E any, P object[E]](spec func(P) *v1alpha1.RolloutPolicySpec, written func(resource, resourceVersion string)) *kind[E, P] {
	return &kind[E, P]{
		columns: Table[P]{
			{Name: "Selects", Value: func(p P) string { return rolloutSelects(spec(p)) }},
			{Name: "Stages", Value: func(p P) string { return rolloutStages(spec(p)) }},
			{Name: "Priority", Value: func(p P) string { return strconv.Itoa(int(spec(p).Priority)) }},
		},
		spec:     func(p P) any { return spec(p) },
		validate: func(p P) field.ErrorList { return spec(p).Validate(p.GetNamespace()) },
		written:  written,
	}
}

func rolloutSelects(spec *v1alpha1.RolloutPolicySpec) string {
	var selected []string
	for _, s := range spec.ResourceSelectors {
		text := strings.TrimSuffix(cmp.Or(s.Kind, "*")+"/"+s.Name, "/")
		if s.LabelSelector != nil {
			text += " by label"
		}
		selected = append(selected, text)
	}
	return phrase.List(slices.Compact(selected))
}

func rolloutStages(spec *v1alpha1.RolloutPolicySpec) string {
	var stages []string
	for i := range spec.Stages {
		if stages = append(stages, spec.Stages[i].Name); spec.Stages[i].RequireApproval {
			stages[i] += " (approval)"
		}
	}
	return strings.Join(stages, " > ")
}
