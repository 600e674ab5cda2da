package policy

import (
	"cmp"
	"context"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
)

// Why a template's copies are left as they are.
const (
	frozenUnclaimed = "left as it is, because no policy claims the object"
	frozenLazy      = "left as it is until the object is next edited, because its policy is Lazy"
)

// Intent implements engine.Source.
func (s *Source) Intent(ctx context.Context, key object.Key, last *binding.Record, required bool) (*engine.Intent, error) {
	t, err := s.template(key)
	var intent *engine.Intent
	switch {
	case t.kind == nil:
		intent, err = custody.Unserved(last), nil
	case err != nil:
	case t.Object == nil:
		intent, err = t.Missing(ctx, last)
	case t.Deleting():
		intent, err = t.deleted(ctx, last)
	case last != nil && t.Annotations[atoll.ReleaseAnnotation] == "true":
		intent = ended(last, true)
	case last != nil && marksOf(t.Object).federated:
		intent = ended(last, false)
	default:
		intent, err = t.present(ctx, last, required && s.propagates(key, t.Labels, t.Annotations))
	}
	if intent == nil {
		if last == nil {
			s.forget(key)
		}
		return nil, err
	}
	return t.Intend(intent), nil
}

func (t *template) present(ctx context.Context, last *binding.Record, required bool) (*engine.Intent, error) {
	if err := t.keepCredential(ctx); err != nil {
		return nil, err
	}
	m := marksOf(t.Object)
	chosen, everywhere := t.source.claim(t.Ref.Key(), t.Ref.Version, t.Labels, t.Annotations, m.claim.ID)
	if chosen == nil && !everywhere {
		return t.unclaimed(ctx, last, required)
	}

	if chosen != nil && last != nil && t.lingers(m.claim) {
		return t.frozen(ctx, last, required, frozenUnclaimed)
	}

	rules, version := binding.Rules{}, t.Ref.Version
	if chosen != nil {
		rules, version = chosen.policy.rules(), chosen.gvk.Version
	}
	// A template that no policy claimed, and that a Lazy one now claims with no edit by its user, waits for one.
	lazy := chosen != nil && chosen.policy.lazy() && !everywhere
	active := last != nil && last.Source.UID == t.UID && last.Rules.Claim.ID != ""
	deferring := lazy && !active && m.claim != rules.Claim

	pending := false
	if lazy && last != nil {
		before, err := t.render(ctx, last.Source.Version)
		if err != nil {
			return nil, err
		}
		if pending = active && before.Digest == last.Source.Revision; pending {
			rules, version = last.Rules, last.Source.Version
			rules.Claim = chosen.policy.Claim
		}
	}
	manifest, err := t.render(ctx, version)
	if err != nil {
		return nil, err
	}

	next := marks{claim: rules.Claim, held: true}
	if deferring || lazy && m.deferred == manifest.Digest {
		next.deferred = manifest.Digest
	}
	if err := t.mark(ctx, next); err != nil {
		return nil, err
	}
	t.unclaim = false
	if next.deferred != "" {
		return t.frozen(ctx, last, required, frozenLazy)
	}

	rules.Everywhere = everywhere
	var waiting string
	if chosen != nil && !pending {
		waiting = cmp.Or(t.completeRules(&rules, chosen.policy.spec), t.awaitedOverrides(chosen.policy))
	}
	intent := t.asking(manifest, rules)
	// The overrides were read after the claim and the check for missing ones. Had one gone in
	// between, perhaps just after its policy, the object would be sent without it.
	if now, _ := t.source.claim(t.Ref.Key(), t.Ref.Version, t.Labels, t.Annotations, rules.Claim.ID); now != chosen {
		return nil, engine.ErrNotYet
	}
	if chosen != nil && !pending {
		waiting = cmp.Or(waiting, t.awaitedOverrides(chosen.policy))
	}
	if waiting != "" {
		intent.Frozen, intent.Blocked = waiting, true
	}
	return intent, nil
}

// keepCredential labels a member's credential, so that it stays on the hub after its Cluster has gone.
func (t *template) keepCredential(ctx context.Context) error {
	if t.Ref.GroupKind() != kind.Secret || api.ReservedNamespace(t.Namespace) || t.Labels[atoll.OnHubLabel] == atoll.OnHubOnly ||
		!t.source.options.IsCredential(t.Namespace, t.Name) {
		return nil
	}
	return t.Patch(ctx, t.Ref, "", object.Tree{"metadata": object.Tree{"labels": object.Tree{atoll.OnHubLabel: atoll.OnHubOnly}}})
}

func (t *template) asking(manifest *render.Template, rules binding.Rules) *engine.Intent {
	switch t.Annotations[api.ConflictResolutionAnnotation] {
	case "overwrite":
		rules.Adopt = true
	case "abort":
		rules.Adopt = false
	}
	intent := &engine.Intent{
		Source:     binding.Source{Ref: manifest.Ref, UID: t.UID, Revision: manifest.Digest},
		Generation: t.Generation, Labels: t.Labels, Rules: rules, Manifests: []*render.Manifest{manifest.Manifest}, Workload: manifest.Workload,
		Overrides: t.source.overrides.setFor(t.kind.subject(t.Ref.Key(), t.Ref.Version, t.Labels)),
		Settled:   manifest.Rules.Finished(t.Object),
	}
	if manifest.WorkloadErr != nil {
		intent.Frozen, intent.Blocked = phrase.Quote("cannot read its replicas: "+manifest.WorkloadErr.Error()), true
	}
	return intent
}

func (t *template) unclaimed(ctx context.Context, last *binding.Record, required bool) (*engine.Intent, error) {
	t.unclaim = last != nil
	// An object that others need is held like any other, though no policy claims it.
	m := marks{held: required}
	if last != nil {
		m = marksOf(t.Object)
		m.held = m.held || required
	}
	if err := t.mark(ctx, m); err != nil {
		return nil, err
	}
	return t.frozen(ctx, last, required, frozenUnclaimed)
}

// frozen is the intent of a template that no policy acts on at present.
func (t *template) frozen(ctx context.Context, last *binding.Record, required bool, why string) (intent *engine.Intent, err error) {
	rules, version := binding.Rules{}, t.Ref.Version
	switch {
	case last == nil && !required:
		return nil, nil
	case last == nil, required && last.Deleted && last.Source.UID != t.UID:
		// A successor that is needed takes over what copies are left.
	case last.Source.UID != t.UID:
		return custody.Vanished(last), nil
	default:
		if rules, err = t.lastRules(ctx, last); err != nil {
			return nil, err
		}
		version = last.Source.Version
	}
	manifest, err := t.render(ctx, version)
	if err != nil {
		return nil, err
	}
	intent = t.asking(manifest, custody.Released(rules))
	intent.Frozen = cmp.Or(intent.Frozen, why)
	// What may no longer leave the hub, such as a Secret that became a credential, goes to nobody.
	intent.Blocked = intent.Blocked || last != nil && len(last.Required) > 0 && !t.source.propagates(t.Ref.Key(), t.Labels, t.Annotations)
	return intent, nil
}
