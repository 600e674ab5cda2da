package handover

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/hubclient"
)

func (h *handover) release(ctx context.Context) (outcomes []Outcome, _ error) {
	h.passOverNamespaces(ctx)
	if err := h.survey(ctx); err != nil {
		return nil, err
	}
	h.templates = slices.DeleteFunc(h.templates, func(t *template) bool { return !t.named && t.letGo() })
	for _, t := range h.templates {
		t.before = t.placed
	}
	if !h.DryRun {
		if err := h.letGo(ctx); err != nil {
			return nil, err
		}
	}
	for _, t := range h.templates {
		outcomes = append(outcomes, h.reportReleased(t)...)
	}
	return outcomes, nil
}

func (h *handover) letGo(ctx context.Context) error {
	err := hubclient.Each(ctx, h.templates, func(ctx context.Context, t *template) error { return t.setReleased(ctx, true) })
	if err != nil {
		return err
	}
	return h.await(ctx, func() bool {
		// A template that cannot be read stays held, and is read again.
		_ = hubclient.Each(ctx, h.templates, func(ctx context.Context, t *template) error {
			t.rereadFinalizers(ctx)
			return nil
		})
		return h.every((*template).letGo)()
	})
}

// letGo reports whether the hub has dropped both its record and, last of all, its finalizer.
func (t *template) letGo() bool { return t.placed == nil && !t.held() }

func (t *template) rereadFinalizers(ctx context.Context) {
	if t.placed != nil || !t.held() {
		return
	}
	if now, err := t.client.Get(ctx, t.Name, metav1.GetOptions{}); err == nil {
		t.Finalizers = now.Finalizers
	} else if apierrors.IsNotFound(err) {
		t.Finalizers = nil
	}
}

func (h *handover) reportReleased(t *template) (outcomes []Outcome) {
	text, done := "released", t.letGo()
	if h.DryRun {
		text, done = "would release", true
	}
	kept := hubclient.Copies(t.placed)
	for _, cluster := range slices.Sorted(maps.Keys(hubclient.Copies(t.before))) {
		outcome := Outcome{Object: t.key(), Cluster: cluster, Text: text}
		if c := kept[cluster]; c != nil && !done {
			outcome.Text, outcome.Failed = "not released: "+cmp.Or(c.Message, noAnswer), true
		}
		outcomes = append(outcomes, outcome)
	}
	switch {
	case !done && !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Failed }):
		return append(outcomes, Outcome{t.key(), "-", "not released: " + noAnswer, true})
	case len(outcomes) == 0:
		return []Outcome{{t.key(), "-", text + "; the hub holds no copy", false}}
	}
	return outcomes
}
