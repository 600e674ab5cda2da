// Package ocm holds the defaults, rules and schemas of Open Cluster Management's kinds: ManifestWork,
// ManifestWorkReplicaSet, Placement and cluster sets. The Go types, but for Placement's, are OCM's own.
package ocm

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
	workv1 "open-cluster-management.io/api/work/v1"
)

// Default fills in what a work leaves out.
func Default(work *workv1.ManifestWork) { defaultSpec(&work.Spec) }

func defaultSpec(spec *workv1.ManifestWorkSpec) {
	if option := spec.DeleteOption; option != nil {
		option.PropagationPolicy = cmp.Or(option.PropagationPolicy, workv1.DeletePropagationPolicyTypeForeground)
	}
	for i := range spec.ManifestConfigs {
		config := &spec.ManifestConfigs[i]
		config.FeedbackScrapeType = cmp.Or(config.FeedbackScrapeType, workv1.FeedbackPollType)
		if config.UpdateStrategy != nil {
			defaultStrategy(config.UpdateStrategy)
		}
	}
}

func defaultStrategy(strategy *workv1.UpdateStrategy) {
	strategy.Type = cmp.Or(strategy.Type, workv1.UpdateStrategyTypeUpdate)
	apply := strategy.ServerSideApply
	if apply == nil {
		return
	}
	apply.FieldManager = cmp.Or(apply.FieldManager, workv1.DefaultFieldManager)
	for i := range apply.IgnoreFields {
		ignored := &apply.IgnoreFields[i]
		ignored.Condition = cmp.Or(ignored.Condition, workv1.IgnoreFieldsConditionOnSpokePresent)
	}
}

// Canonicalize spells each manifest as the store does, so that equal manifests have equal bytes whatever client wrote them.
func Canonicalize(spec *workv1.ManifestWorkSpec) {
	for i := range spec.Workload.Manifests {
		raw := (*jsontext.Value)(&spec.Workload.Manifests[i].Raw)
		// What cannot be formatted stays as it is, for validation to refuse.
		_ = raw.Format(jsontext.ReorderRawObjects(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	}
}
