package member

import (
	"math/rand/v2"
	"net/http"
	"time"

	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/model"
)

// A Pod takes between these to become ready, which is long beside a write, so that moves really wait.
const (
	quickestStart = 200 * time.Millisecond
	slowestStart  = 1500 * time.Millisecond
)

// control plays the Deployment controller. New replicas are reported first and ready later, and a rollout loses none.
func (m *Member) control(w history.Write) {
	if w.Resource != history.Deployment || !w.After.Exists() || w.After.Generation == w.Before.Generation {
		return
	}
	go func() {
		if w.After.Ready < w.After.Replicas {
			m.report(w.Place, w.After, w.After.Ready)
		}
		time.Sleep(quickestStart + rand.N(slowestStart-quickestStart)) //nolint:gosec // Jitter.
		m.report(w.Place, w.After, w.After.Replicas)
	}()
}

// report writes a status, unless the Deployment has changed since.
func (m *Member) report(at history.Place, seen history.Object, ready int32) {
	m.recorder.Exclusively(func() {
		if now := m.recorder.Object(at); now.UID != seen.UID || now.Generation != seen.Generation {
			return
		}
		m.act(history.Controller, at, http.MethodPatch, locate(at.Key)+"/status", []model.Tree{{"op": "add", "path": "/status", "value": model.Tree{
			"observedGeneration": seen.Generation, "replicas": seen.Replicas, "updatedReplicas": seen.Replicas,
			"readyReplicas": ready, "availableReplicas": ready,
		}}})
	})
}

// finalize plays the namespace controller, but leaves the contents as evidence.
func (m *Member) finalize(namespace history.Place) {
	m.call(http.MethodPut, locate(namespace.Key)+"/finalize", model.Tree{"metadata": model.Tree{"name": namespace.Name}})
}
