package dashboard

import (
	"context"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

var rolloutVerbs = []v1alpha1.RolloutVerb{v1alpha1.RolloutApprove, v1alpha1.RolloutPause, v1alpha1.RolloutResume, v1alpha1.RolloutUndo}

func (h *hub) rollout(ctx context.Context, r *http.Request) (*v1alpha1.Rollout, error) {
	source, err := sourceOf(r)
	if err != nil {
		return nil, err
	}
	return h.own.Rollout(ctx, source)
}

func (h *hub) steerRollout(ctx context.Context, r *http.Request) (none struct{}, err error) {
	verb := v1alpha1.RolloutVerb(r.PathValue("verb"))
	if !slices.Contains(rolloutVerbs, verb) {
		return none, apierrors.NewBadRequest("a rollout takes only approval, pause, resume and undo")
	}
	seen, err := h.rollout(ctx, r)
	if err != nil {
		return none, err
	}
	// The person agreed to what the page showed, so the hub must refuse if the rollout has moved on.
	seen.Status.Revision, seen.Status.Stage = r.URL.Query().Get("revision"), r.URL.Query().Get("stage")
	return none, h.own.SteerRollout(ctx, verb, seen)
}
