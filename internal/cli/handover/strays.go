package handover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
)

func (h *handover) restored(ctx context.Context) bool {
	recovery, err := h.hub.Recovery(ctx)
	return err == nil && recovery.Restored != nil
}

// handOverStrays adopts or releases member objects that bear the hub's mark, and that it has no record of.
func (h *handover) handOverStrays(ctx context.Context) ([]Outcome, error) {
	search, err := h.hub.Strays(ctx, h.Timeout)
	if err != nil {
		return nil, fmt.Errorf("cannot search the members: %w", err)
	}
	chosen, err := h.chooseStrays(ctx, search.Strays)
	if err != nil {
		return nil, err
	}
	outcomes, _ := hubclient.Gather(ctx, chosen, func(ctx context.Context, stray v1alpha1.Stray) (Outcome, error) {
		return h.handOverStray(ctx, stray), nil
	})
	for _, name := range slices.Sorted(maps.Keys(search.Unsearched)) {
		if h.covers(name) {
			outcomes = append(outcomes, Outcome{object.Key{Kind: "Cluster", Name: name}, name, "not fully searched: " + search.Unsearched[name], len(h.Named) == 0})
		}
	}
	return outcomes, nil
}

func (h *handover) covers(cluster string) bool { return h.Cluster == "" || h.Cluster == cluster }

func (h *handover) chooseStrays(ctx context.Context, strays []v1alpha1.Stray) ([]v1alpha1.Stray, error) {
	strays = slices.DeleteFunc(strays, func(s v1alpha1.Stray) bool { return !h.covers(s.Cluster) })
	var choices []func(v1alpha1.Stray) bool
	if len(h.Named) == 0 {
		choices = append(choices, h.inScope)
	}
	for _, subject := range h.Named {
		named := h.naming(ctx, subject)
		if !slices.ContainsFunc(strays, named) {
			return nil, fmt.Errorf("no member has a stray %s; atoll status lists those that there are, and -n gives the namespace", subject)
		}
		choices = append(choices, named)
	}
	return slices.DeleteFunc(strays, func(s v1alpha1.Stray) bool {
		return !slices.ContainsFunc(choices, func(chooses func(v1alpha1.Stray) bool) bool { return chooses(s) })
	}), nil
}

func (h *handover) inScope(s v1alpha1.Stray) bool {
	return h.AllNamespaces || s.Object.Namespace == h.Namespace || object.Key(s.Object) == namespaceKey(h.Namespace)
}

// naming takes the kind as kubectl does or, since the hub may lack its definition, as atoll status prints it.
func (h *handover) naming(ctx context.Context, subject hubclient.Subject) func(v1alpha1.Stray) bool {
	ref, unknown := h.hub.Locate(ctx, subject, h.Namespace)
	return func(s v1alpha1.Stray) bool {
		o := object.Key(s.Object)
		switch {
		case o.Name != subject.Name || cmp.Or(o.Namespace, h.Namespace) != h.Namespace:
			return false
		case unknown != nil:
			return strings.EqualFold(subject.Kind, o.Kind) || strings.EqualFold(subject.Kind, o.Kind+"."+o.Group)
		}
		return o.GroupKind() == ref.GroupKind()
	}
}

func (h *handover) handOverStray(ctx context.Context, stray v1alpha1.Stray) Outcome {
	outcome := Outcome{Object: object.Key(stray.Object), Cluster: stray.Cluster}
	work, err := h.hub.HandOver(ctx, stray, h.adopting, h.DryRun)
	would, done, into := "would release", "released", ""
	if h.adopting {
		would, done, into = "would adopt", "adopted", " into ManifestWork "+stray.Cluster+"/"+work
	}
	switch {
	case err != nil:
		outcome.Text, outcome.Failed = "not "+done+": "+err.Error(), true
	case h.DryRun:
		outcome.Text = would + into
	default:
		outcome.Text = done + into
	}
	return outcome
}
