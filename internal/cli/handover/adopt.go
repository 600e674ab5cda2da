package handover

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
)

const withdrawalTimeout = 30 * time.Second

func (h *handover) adopt(ctx context.Context) ([]Outcome, error) {
	leftOut, err := h.addNamespaces(ctx)
	if err != nil {
		return nil, err
	}
	if err := hubclient.Each(ctx, h.templates, h.undoRelease); err != nil {
		return nil, err
	}
	if err := h.await(ctx, h.every((*template).lookedAt)); err != nil {
		return nil, err
	}
	if err := h.addDependencies(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(h.takeOver(ctx), h.withdraw(ctx)); err != nil {
		return nil, err
	}
	return h.reportAdoption(leftOut), nil
}

func (h *handover) undoRelease(ctx context.Context, t *template) error {
	if h.DryRun || !t.released() {
		return nil
	}
	return t.setReleased(ctx, false)
}

// lookedAt reports whether the hub has seen what each member holds under the template's name.
func (t *template) lookedAt() bool {
	if t.placed == nil {
		return !t.held() || t.released() || t.DeletionTimestamp != nil || t.Annotations[atoll.DeferredAnnotation] != ""
	}
	return !t.has(v1alpha1.ReasonUnderWay)
}

// takeOver requests the adoption of each template that has a stranger in its way, and waits for the answers.
func (h *handover) takeOver(ctx context.Context) error {
	_ = hubclient.Each(ctx, h.templates, func(ctx context.Context, t *template) error {
		if t.placed != nil && (t.isNamespace() || t.has(v1alpha1.ReasonStranger)) {
			t.before, t.refusal = t.placed, h.request(ctx, t)
		}
		return nil // One refusal stops no other.
	})
	return h.await(ctx, h.every(func(t *template) bool { return h.DryRun || t.answered() }))
}

func (h *handover) request(ctx context.Context, t *template) error {
	// The hub's API does not show a stranger's count, and another scheduler may have divided otherwise.
	if t.placed.Divided && !h.AcceptShares {
		return errors.New("its replicas are divided; compare this share with what runs there, then give --accept-shares")
	}
	return t.ask(ctx, h.DryRun)
}

func (t *template) requested() bool { return t.before != nil && t.refusal == nil }

func (t *template) answered() bool {
	return !t.requested() || t.placed == nil || t.placed.Adopting && t.lookedAt() && !t.has(v1alpha1.ReasonStranger)
}

// withdraw runs after an interrupt too, as a request left standing would take over the next stranger unasked.
func (h *handover) withdraw(ctx context.Context) (first error) {
	var failed sync.Once
	_ = hubclient.Each(context.WithoutCancel(ctx), h.templates, func(ctx context.Context, t *template) error {
		// The answer to a request may have been lost, so one that seems to have failed is withdrawn too.
		if h.DryRun || !t.asked() && t.before == nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, withdrawalTimeout)
		defer cancel()
		err := t.withdraw(ctx)
		if err != nil && (t.requested() || t.asked()) {
			failed.Do(func() {
				first = fmt.Errorf("cannot withdraw the request to adopt %s (%w); run the command again", t.key(), err)
			})
		}
		// Only a hub that does not answer stops the others.
		return ctx.Err()
	})
	return first
}
