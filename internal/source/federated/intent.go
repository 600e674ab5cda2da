package federated

import (
	"cmp"
	"context"
	"time"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/policy"
	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
)

// Intent implements engine.Source.
func (s *Source) Intent(ctx context.Context, key object.Key, last *binding.Record, _ bool) (*engine.Intent, error) {
	s.households.unsettle(key)
	t, served, err := s.subject(key, last)
	t.verdict, t.divided, t.ruling = verdict{}, time.Time{}, nil
	var intent *engine.Intent
	switch {
	case !served:
		intent, err = custody.Unserved(last), nil
	case err != nil:
	case t.Object == nil:
		if intent, err = t.Missing(ctx, last); err == nil {
			err = t.tellPreference(ctx, &ruling{reason: reasonNoTarget, message: "there is no " + key.String()})
		}
	case t.Deleting():
		intent, err = t.deleted(ctx, last)
	default:
		intent, err = t.present(ctx, last)
	}
	if err != nil {
		return nil, err
	}
	if intent == nil {
		s.forget(key)
		return nil, nil
	}
	if t.Object != nil {
		t.read = new(t.Meta)
	}
	return t.Intend(intent), nil
}

// whyLeft says why an object's copies are not the hub's to change at present, or returns "".
func (s *Source) whyLeft(key object.Key) string {
	if s.scope != "" && key.Namespace != s.scope {
		return "the hub is confined to namespace " + s.scope
	}
	if home, _ := s.namespaces.Get("", key.Namespace); home != nil && home.Labels[atoll.ClusterNamespaceLabel] != "" {
		return "namespace " + key.Namespace + " holds a cluster's ManifestWorks"
	}
	config, _ := s.typeOf(key.Kind)
	return s.whyIdle(config)
}

func (t *subject) present(ctx context.Context, last *binding.Record) (*engine.Intent, error) {
	if err := t.Hold(ctx); err != nil {
		return nil, err
	}
	// The type may have been enabled since t.config was read.
	if why := cmp.Or(t.source.whyLeft(t.Ref.Key()), t.source.whyIdle(t.config)); why != "" {
		return t.frozen(last, reasonDisabled, why), nil
	}
	if t.isNamespace() && t.Name != t.Namespace {
		return t.frozen(last, reasonInvalidName, "a FederatedNamespace must have the name of its namespace, "+t.Namespace), nil
	}
	if err := t.render(); err != nil {
		return nil, err
	}
	b, err := t.bounds(ctx, last)
	if err != nil {
		return nil, err
	}
	a, err := t.allot(ctx, last, b)
	if err != nil {
		return nil, err
	}

	intent := t.asking(a, last)
	if t.Namespace != "" && !t.isNamespace() {
		intent.Pin.Bound, intent.Pin.Deletion = api.NamespaceKind+" "+t.Namespace, b.deleted
	}
	switch {
	case t.isNamespace() && !t.placesNamespace():
		intent.Manifests, intent.Handling, intent.Orphans = nil, nil, orphanAll
	case b.deleted && t.source.leavesCopies(&t.inCustody):
		// When a whole namespace is deleted, its FederatedNamespace may merely be the first to go.
		intent.Orphans = orphanAll
	}
	return intent, nil
}

func orphanAll(object.Ref) bool { return true }

// frozen is the intent of an object whose copies stay exactly as they are.
func (t *subject) frozen(last *binding.Record, reason, why string) *engine.Intent {
	t.verdict, t.ruling = verdict{reason: reason}, &ruling{reason: reason, message: "its target is left as it is, because " + why}
	intent := &engine.Intent{
		Source: binding.Source{Ref: t.Ref, UID: t.UID}, Generation: t.Generation, Frozen: "left as it is, because " + why, Blocked: true,
	}
	if last != nil {
		intent.Source.Revision, intent.Rules = last.Source.Revision, last.Rules
	}
	return intent
}

var keepReplicas = &deliver.Method{KeepReplicas: true}

func (t *subject) asking(a allotment, last *binding.Record) *engine.Intent {
	c := t.content
	t.verdict = a.verdict
	intent := &engine.Intent{
		Source: binding.Source{Ref: t.Ref, UID: t.UID, Revision: a.revision}, Generation: t.Generation, Labels: t.Labels,
		Rules: binding.Rules{Adopt: t.adopts(), Divided: a.divided}, Pin: a.pin(last),
		Overrides: tailoring{c, a.divided},
	}
	if a.divided {
		intent.Workload = c.workload
		intent.Workload.Is, intent.Workload.Replicas = true, a.total
	}
	handling := engine.Handling{Hold: c.failure}
	if c.spec.RetainReplicas {
		handling.Method = keepReplicas
	}
	if intent.Handling = map[object.Key]engine.Handling{c.target.Key(): handling}; c.manifest != nil {
		intent.Manifests = []*render.Manifest{c.manifest}
	}
	return intent
}

func (t *subject) adopts() bool {
	return t.Annotations[policy.ConflictResolutionAnnotation] == "overwrite"
}
