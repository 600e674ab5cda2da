package bundle

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
)

func emptyIntent(owner *custody.Object, spec *workv1.ManifestWorkSpec, last *binding.Record) *engine.Intent {
	intent := &engine.Intent{
		Source: binding.Source{Ref: owner.Ref, UID: owner.UID}, Generation: owner.Generation, Labels: owner.Labels,
		Rules: binding.Rules{Executor: Executor(spec)}, Handling: map[object.Key]engine.Handling{}, Orphans: orphans(spec),
	}
	if last != nil && last.Source.UID != owner.UID && (!last.Deleted || last.Rules.Preserve) {
		// An earlier object of this name was removed by force, and nobody decided that its objects should go.
		intent.Orphans = func(object.Ref) bool { return true }
	}
	return intent
}

// Deleted is like custody's, and goes by the spec that was deleted, so that an option set in the request before is never missed.
func Deleted(ctx context.Context, owner *custody.Object, spec *workv1.ManifestWorkSpec, last *binding.Record) (*engine.Intent, error) {
	intent, err := owner.Deleted(ctx, last)
	if intent != nil && !intent.Gone {
		intent.Rules.Executor, intent.Orphans = Executor(spec), orphans(spec)
	}
	return intent, err
}

// Executor returns the name of the member's user whose rights bound a work, or "".
func Executor(spec *workv1.ManifestWorkSpec) string {
	if spec.Executor == nil || spec.Executor.Subject.ServiceAccount == nil {
		return ""
	}
	account := spec.Executor.Subject.ServiceAccount
	return "system:serviceaccount:" + account.Namespace + ":" + account.Name
}

// orphans picks the objects that stay when they leave a work. One that has become ReadOnly is among them.
func orphans(spec *workv1.ManifestWorkSpec) func(object.Ref) bool {
	all, named, configs := false, sets.Set[workv1.OrphaningRule]{}, indexConfigs(spec.ManifestConfigs)
	if option := spec.DeleteOption; option != nil {
		all = option.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan
		if option.PropagationPolicy == workv1.DeletePropagationPolicyTypeSelectivelyOrphan && option.SelectivelyOrphan != nil {
			named.Insert(option.SelectivelyOrphan.OrphaningRules...)
		}
	}
	return func(ref object.Ref) bool {
		return !kind.Of(ref.GroupKind()).Receipt &&
			(all || named.Has(workv1.OrphaningRule(identifierOf(ref))) || configs.of(ref, nil).strategy.Type == workv1.UpdateStrategyTypeReadOnly)
	}
}
