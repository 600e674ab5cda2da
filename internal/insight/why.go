package insight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// mostClosest is how many policies are named for an object that none matches.
const mostClosest = 3

func (c *caller) explain(ctx context.Context, key object.Key, diffs bool) (*v1alpha1.Explanation, error) {
	key, err := c.confirm(ctx, key)
	if err != nil {
		return nil, err
	}
	account, err := c.Engine.Explain(key)
	if err != nil {
		return nil, err
	}
	x := &v1alpha1.Explanation{
		ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.ExplanationName(refTo(key))}, Source: refTo(key),
		Summary: key.String() + " " + account.Summary, Notes: c.notes(ctx, account), Clusters: c.reasons(ctx, account.Clusters),
	}
	if account.Policies != nil {
		x.Policies, x.HiddenPolicies = c.verdicts(ctx, account.Policies())
	}
	if diffs && account.Outcome != nil {
		x.Variants = c.variants(ctx, account.Copies())
	}
	return x, nil
}

// confirm gets an object as the caller, and returns its true key.
func (c *caller) confirm(ctx context.Context, key object.Key) (object.Key, error) {
	k, err := newCatalog(c.Client).findAny(ctx, key.GroupKind())
	if err != nil {
		return key, err
	}
	if k == nil {
		return key, apierrors.NewBadRequest(fmt.Sprintf("the hub has no kind %s; kubectl api-resources lists those that it has", key.GroupKind()))
	}
	ref := object.Ref{Resource: k.Resource, Name: key.Name}
	if k.namespaced {
		ref.Namespace = key.Namespace
	}
	if err := checkPath(ref); err != nil {
		return key, apierrors.NewBadRequest(err.Error())
	}
	_, err = c.Client.As(c.impersonation()).Get(ctx, ref)
	return ref.Key(), err
}

// verdicts names the policies that the caller may read. The object itself names the one that claims it.
func (c *caller) verdicts(ctx context.Context, policies []engine.PolicyReason) (verdicts []v1alpha1.PolicyVerdict, hidden int32) {
	for _, p := range policies {
		switch {
		case p.Outcome == v1alpha1.PolicyMissed && len(verdicts) == mostClosest:
			return verdicts, hidden
		case c.reads(ctx, p.From):
			verdicts = append(verdicts, v1alpha1.PolicyVerdict{Policy: refTo(p.From.Key()), Outcome: p.Outcome, Field: p.Field, Detail: p.Detail})
		default:
			hidden++
		}
	}
	return verdicts, hidden
}

func (c *caller) notes(ctx context.Context, a *engine.Account) (notes []string) {
	if a.Paused {
		notes = append(notes, notePaused)
	}
	if a.Outcome == nil {
		return notes
	}
	for _, wait := range a.Waits() {
		notes = append(notes, strings.ToUpper(wait[:1])+wait[1:]+".")
	}
	if users := c.names(ctx, a.Users); len(users) > 0 {
		notes = append(notes, "It follows "+phrase.List(users)+" as a dependency.")
	}
	return notes
}

// names returns those of the objects that the caller may read, and then a count of the rest.
func (c *caller) names(ctx context.Context, refs []object.Ref) (names []string) {
	for _, ref := range refs {
		if c.reads(ctx, ref) {
			names = append(names, ref.Key().String())
		}
	}
	if hidden := len(refs) - len(names); hidden > 0 {
		names = append(names, fmt.Sprintf("%d that you may not read", hidden))
	}
	return names
}

// reasons groups the clusters that have one reason: the chosen first, and then the larger groups.
func (c *caller) reasons(ctx context.Context, accounts []engine.ClusterAccount) (reasons []v1alpha1.ClusterReason) {
	lists := c.may(ctx, right{verb: "list", resource: schema.GroupResource{Group: clusters.Group, Resource: "clusters"}})
	groups := map[string]int{}
	for i := range accounts {
		a := &accounts[i]
		r := v1alpha1.ClusterReason{Chosen: a.Chosen, Field: a.Field, Replicas: a.Replicas, Overrides: c.names(ctx, a.Overrides), Waiting: a.Waiting}
		named := lists || a.Chosen || a.Holds
		if named && c.reads(ctx, a.From) {
			r.Detail = a.Detail
		}
		if a.OwnOverrides {
			r.Overrides = append(r.Overrides, "spec.overrides")
		}
		alike := fmt.Sprintf("%t %t %q %q %d %q %q", named, r.Chosen, r.Field, r.Detail, ptr.Deref(r.Replicas, -1), r.Overrides, r.Waiting)
		at, found := groups[alike]
		if !found {
			at, groups[alike], reasons = len(reasons), len(reasons), append(reasons, r)
		}
		if reasons[at].Count++; named {
			reasons[at].Clusters = append(reasons[at].Clusters, a.Name)
		}
	}
	slices.SortStableFunc(reasons, func(a, b v1alpha1.ClusterReason) int {
		if a.Chosen != b.Chosen {
			return map[bool]int{true: -1, false: 1}[a.Chosen]
		}
		return int(b.Count - a.Count)
	})
	return reasons
}

// variants groups the copies that differ alike from their template.
func (c *caller) variants(ctx context.Context, copies []engine.Tailored) (variants []v1alpha1.Variant) {
	d, groups := newDiffer(mostDiffs), map[[3]any]int{}
	for _, t := range copies {
		v := v1alpha1.Variant{Object: refTo(t.Template.Key()), Withheld: withheldOverride}
		if c.reads(ctx, t.Overrides...) {
			v.Diff, v.Withheld = d.diff(t.Template, t.Manifest)
		}
		alike := [3]any{v.Object, v.Diff, v.Withheld}
		at, found := groups[alike]
		if !found {
			at, groups[alike], variants = len(variants), len(variants), append(variants, v)
		}
		variants[at].Clusters = append(variants[at].Clusters, t.Cluster)
	}
	return variants
}
