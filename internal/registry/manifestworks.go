package registry

import (
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/ocm"
)

type manifestWork = workv1.ManifestWork

func manifestWorks() *kind[manifestWork, *manifestWork] {
	return &kind[manifestWork, *manifestWork]{
		resource:   ocm.WorkVersion.WithResource("manifestworks"),
		singular:   "manifestwork",
		shortNames: []string{"mw"},
		namespaced: true,
		list:       &workv1.ManifestWorkList{},
		columns: Table[*manifestWork]{
			{Name: "Applied", Value: func(w *manifestWork) string { return ConditionStatus(w.Status.Conditions, workv1.WorkApplied) }},
			{Name: "Available", Value: func(w *manifestWork) string { return ConditionStatus(w.Status.Conditions, workv1.WorkAvailable) }},
		},
		spec:       func(w *manifestWork) any { return &w.Spec },
		copyStatus: func(to, from *manifestWork) { to.Status = from.Status },
		carry:      func(w, _ *manifestWork, _ bool) { ocm.Canonicalize(&w.Spec) },
		validate:   ocm.Validate,
		warnings:   ocm.Warnings,
	}
}
