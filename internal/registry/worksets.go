package registry

import (
	"fmt"

	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/api/ocm"
)

type workSet = workv1alpha1.ManifestWorkReplicaSet

func workSets() *kind[workSet, *workSet] {
	status := func(condition string) func(*workSet) string {
		return func(s *workSet) string { return ConditionStatus(s.Status.Conditions, condition) }
	}
	return &kind[workSet, *workSet]{
		resource:   ocm.SetVersion.WithResource("manifestworkreplicasets"),
		singular:   "manifestworkreplicaset",
		shortNames: []string{"mwrs"},
		namespaced: true,
		list:       &workv1alpha1.ManifestWorkReplicaSetList{},
		columns: Table[*workSet]{
			{Name: "Found", Value: status(workv1alpha1.ManifestWorkReplicaSetConditionPlacementVerified)},
			{Name: "Updated", Value: func(s *workSet) string {
				return fmt.Sprintf("%d/%d", s.Status.Summary.Updated, s.Status.Summary.DesiredTotal)
			}},
			{Name: "Applied", Value: status(workv1alpha1.ManifestWorkReplicaSetConditionManifestworkApplied)},
			{Name: "Rolled-Out", Value: status(workv1alpha1.ManifestWorkReplicaSetConditionPlacementRolledOut)},
		},
		spec:       func(s *workSet) any { return &s.Spec },
		copyStatus: func(to, from *workSet) { to.Status = from.Status },
		carry:      func(s, _ *workSet, _ bool) { ocm.Canonicalize(&s.Spec.ManifestWorkTemplate) },
		validate:   ocm.ValidateSet,
		warnings:   ocm.SetWarnings,
	}
}
