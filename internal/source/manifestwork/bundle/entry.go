package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

// entry is the plan for one manifest.
type entry struct {
	// Ref has no Plural if the member lacks the kind.
	object.Ref
	config
	// failure says why the manifest cannot be sent, and reason is its code.
	failure, reason string
}

// add plans the next manifest. One that fails leaves whatever is on the member as it is, and stops no other.
func (p *planner) add(ctx context.Context, raw []byte, tree object.Tree) {
	ref, err := p.resolve(tree)
	e := entry{Ref: ref, config: p.configs.of(ref, p.rules)}
	handling := engine.Handling{Tier: tierOf(ref.GroupKind()), Show: e.reads(), Watch: e.strategy.Type == workv1.UpdateStrategyTypeReadOnly}
	_, listed := p.Intent.Handling[ref.Key()]
	switch {
	case listed:
		err = errors.New("an earlier manifest of this work is the same object")
	case err != nil:
	case kind.Of(ref.GroupKind()).Receipt:
		err = errors.New("an AppliedManifestWork cannot be a manifest, since the hub keeps those itself")
	case p.NamespacedOnly && ref.Namespace == "":
		err = fmt.Errorf("a %s is cluster-wide; remove its metadata.namespace", ref.Kind)
	case !handling.Watch && (ref.Namespace == atoll.MemberNamespace || ref.GroupKind() == kind.Namespace && ref.Name == atoll.MemberNamespace):
		err = errors.New("the namespace " + atoll.MemberNamespace + " is reserved for the hub's own account")
	default:
		err = p.render(ctx, &e, &handling, raw, tree)
	}
	if err != nil {
		e.failure = phrase.Quote(err.Error())
		handling.Hold = e.failure
	}
	if !listed {
		p.Intent.Handling[ref.Key()] = handling
	}
	p.entries = append(p.entries, e)
}

// resolve locates a manifest's object. For a kind that the member does not list now, the ledger may still know.
func (p *planner) resolve(tree object.Tree) (object.Ref, error) {
	gvk := kindOf(tree)
	ref := object.Ref{
		Resource:  object.Resource{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind},
		Namespace: object.At[string](tree, "metadata", "namespace"), Name: object.At[string](tree, "metadata", "name"),
	}
	naming, served := p.Lookup(gvk)
	if !served {
		naming, served = p.defined[gvk]
	}
	if !served {
		if held, ok := p.ledger[ref.Key()]; ok {
			ref.Plural = held.Plural
		} else if held, ok := p.ledger[ref.Resource.Key("", ref.Name)]; ok {
			ref.Plural, ref.Namespace = held.Plural, ""
		}
		return ref, fmt.Errorf("the cluster does not serve %s %s; install its definition there, or add that to this work", ref.APIVersion(), ref.Kind)
	}
	if ref.Plural = naming.Plural; !naming.Namespaced {
		ref.Namespace = ""
	} else if ref.Namespace == "" {
		return ref, fmt.Errorf("a %s needs metadata.namespace", ref.Kind)
	}
	return ref, nil
}

func (p *planner) render(ctx context.Context, e *entry, handling *engine.Handling, raw []byte, tree object.Tree) (err error) {
	if handling.Watch {
		// Only its identity counts.
		tree = object.Tree{}
	} else {
		handling.Adopt = adopts(p.owner.Annotations, tree, e.strategy)
		if handling.Method, err = p.method(ctx, e, raw, tree); err != nil {
			e.reason = workv1.AppliedManifestSSAIgnoreFieldError
			if errors.Is(err, context.DeadlineExceeded) {
				p.Expires = time.Now().Add(selectionPause)
			}
			return err
		}
	}
	manifest, err := p.Renderer.Literal(e.Ref, kind.Of(e.GroupKind()), tree)
	if err == nil {
		p.Intent.Manifests = append(p.Intent.Manifests, manifest)
	}
	return err
}

// reads reports whether the status needs the object itself.
func (e *entry) reads() bool {
	return len(e.Feedback) > 0 || slices.ContainsFunc(e.Conditions, func(c rule.Condition) bool { return c.Reads() })
}
