package computed

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	api "atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/work"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/registry"
)

// Resources returns the storage of the computed kinds.
func (b *Board) Resources() registry.Resources {
	return registry.Resources{
		api.GroupVersion: {
			"resourcebindings": &storage[api.ResourceBinding, *api.ResourceBinding]{
				board: b, names: karmadaNames("resourcebinding", "rb"), namespaced: true,
				project: resourceBindings, list: &api.ResourceBindingList{},
				Table: bindingColumns(func(b *api.ResourceBinding) *api.Status { return &b.Status }),
			},
			"clusterresourcebindings": &storage[api.ClusterResourceBinding, *api.ClusterResourceBinding]{
				board: b, names: karmadaNames("clusterresourcebinding", "crb"),
				project: clusterResourceBindings, list: &api.ClusterResourceBindingList{},
				Table: bindingColumns(func(b *api.ClusterResourceBinding) *api.Status { return &b.Status }),
			},
		},
		work.GroupVersion: {
			"works": &storage[work.Work, *work.Work]{
				board: b, names: karmadaNames("work", "wk"), namespaced: true, project: works, list: &work.WorkList{},
				Table: registry.Table[*work.Work]{
					{Name: "Workload-Kind", Value: func(w *work.Work) string { return w.Status.ManifestStatuses[0].Identifier.Kind }},
					{Name: "Applied", Value: func(w *work.Work) string { return registry.ConditionStatus(w.Status.Conditions, work.ConditionApplied) }},
				},
			},
		},
		v1alpha1.GroupVersion: {
			"placementsummaries": &storage[v1alpha1.PlacementSummary, *v1alpha1.PlacementSummary]{
				board: b, names: summaryNames("placement"), namespaced: true,
				project: placementSummaries, list: &v1alpha1.PlacementSummaryList{},
				Table: summaryColumns(func(s *v1alpha1.PlacementSummary) *v1alpha1.Summary { return &s.Summary }),
			},
			"clusterplacementsummaries": &storage[v1alpha1.ClusterPlacementSummary, *v1alpha1.ClusterPlacementSummary]{
				board: b, names: summaryNames("clusterplacement"),
				project: clusterPlacementSummaries, list: &v1alpha1.ClusterPlacementSummaryList{},
				Table: summaryColumns(func(s *v1alpha1.ClusterPlacementSummary) *v1alpha1.Summary { return &s.Summary }),
			},
		},
	}
}

func karmadaNames(singular, short string) names {
	return names{
		resource: schema.GroupResource{Group: work.GroupVersion.Group, Resource: singular + "s"},
		singular: singular, short: []string{short}, categories: []string{registry.Category},
	}
}

func summaryNames(prefix string) names {
	return names{resource: schema.GroupResource{Group: atoll.Group, Resource: prefix + "summaries"}, singular: prefix + "summary"}
}

func bindingColumns[T runtime.Object](status func(T) *api.Status) (columns registry.Table[T]) {
	for _, condition := range []string{api.ConditionScheduled, api.ConditionFullyApplied} {
		columns = append(columns, registry.Column[T]{
			Name: condition, Value: func(b T) string { return registry.ConditionStatus(status(b).Conditions, condition) },
		})
	}
	return columns
}

func summaryColumns[T runtime.Object](summary func(T) *v1alpha1.Summary) registry.Table[T] {
	return registry.Table[T]{
		{Name: "State", Value: func(s T) string { return string(summary(s).State) }},
		{Name: "Clusters", Value: func(s T) string {
			var clusters []string
			for _, group := range summary(s).Copies {
				clusters = append(clusters, group.Clusters...)
			}
			return phrase.List(clusters)
		}},
		{Name: "Problem", Wide: true, Value: func(s T) string { return summary(s).Problem }},
	}
}
