package handover

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
)

// survey reads where every template stands.
func (h *handover) survey(ctx context.Context) error {
	all, err := h.summaries(ctx)
	if err != nil {
		return err
	}
	h.surveyed = make(map[types.UID]*v1alpha1.Summary, len(all))
	for i := range all {
		h.surveyed[all[i].Summary.UID] = &all[i].Summary
	}
	for _, t := range h.templates {
		t.placed = h.surveyed[t.UID]
	}
	return nil
}

func (h *handover) summaries(ctx context.Context) ([]v1alpha1.PlacementSummary, error) {
	namespaces := sets.New[string]()
	for _, t := range h.templates {
		namespaces.Insert(t.Namespace)
	}
	if h.AllNamespaces && namespaces.Has("") {
		return h.hub.AllSummaries(ctx)
	}
	lists, err := hubclient.Gather(ctx, namespaces.UnsortedList(), h.hub.Summaries)
	return slices.Concat(lists...), err
}

// await surveys until done holds. Running out of time is no error: the last survey then says what is outstanding.
func (h *handover) await(ctx context.Context, done func() bool) error {
	err := hubclient.PollFor(ctx, h.Timeout, func() (bool, error) {
		err := h.survey(ctx)
		return err == nil && done(), err
	})
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; run the command again to finish")
	}
	return err
}

// every returns a condition that holds once each template is done.
func (h *handover) every(done func(*template) bool) func() bool {
	return func() bool { return !slices.ContainsFunc(h.templates, func(t *template) bool { return !done(t) }) }
}
