package handover

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
)

const noAnswer = "no answer within --timeout"

// reportAdoption leaves out the copies that were the hub's all along, unless the user named their template.
func (h *handover) reportAdoption(leftOut []object.Key) (outcomes []Outcome) {
	for _, t := range h.templates {
		outcomes = append(outcomes, h.reportAdopted(t)...)
	}
	for _, namespace := range leftOut {
		outcomes = append(outcomes, Outcome{namespace, "-", "left to an administrator; a hub that still owns it can delete all that is in it", false})
	}
	return outcomes
}

func (h *handover) reportAdopted(t *template) (outcomes []Outcome) {
	const nowhere = "the hub places it nowhere; select it in a policy"
	switch {
	case t.released():
		return []Outcome{{t.key(), "-", "would undo the release, and adopt the copies", false}}
	case t.placed == nil && (t.named || !t.lookedAt() || t.before != nil):
		return []Outcome{{t.key(), "-", "not adopted: " + nowhere, true}}
	case t.placed == nil:
		return nil
	}
	before, now := hubclient.Copies(t.before), hubclient.Copies(t.placed)
	for _, cluster := range slices.Sorted(maps.Keys(now)) {
		c := now[cluster]
		if text, failed := h.judge(t, before[cluster], c); text != "" && !c.Leaving {
			if c.Replicas > 0 || t.placed.Divided {
				cluster += fmt.Sprintf(" (replicas: %d)", c.Replicas)
			}
			outcomes = append(outcomes, Outcome{t.key(), cluster, text, failed})
		}
	}
	// A cluster that the placement wants and cannot have may well hold a copy.
	if !t.placed.Applied && !slices.ContainsFunc(t.placed.Copies, func(g v1alpha1.CopyGroup) bool { return !g.Applied }) {
		outcomes = append(outcomes, Outcome{t.key(), "-", "not adopted: " + cmp.Or(t.placed.Problem, nowhere), true})
	}
	return outcomes
}

// judge compares a copy with what it was before the request, which is nil if there was no request or no copy.
func (h *handover) judge(t *template, was, c *v1alpha1.CopyGroup) (text string, failed bool) {
	// A member's own Namespace is used as it is, so it reads as applied.
	foreign := was != nil && (was.Reason == v1alpha1.ReasonStranger || t.isNamespace() && was.Applied)
	stranger := c.Reason == v1alpha1.ReasonStranger
	switch {
	case foreign && t.refusal != nil:
		return "not adopted: " + t.refusal.Error(), true
	case foreign && h.DryRun:
		return "would adopt", false
	case stranger && !foreign:
		return "not adopted: found only after the request", true
	case stranger || c.Reason == v1alpha1.ReasonUnderWay || foreign && !t.placed.Adopting:
		return "not adopted: " + noAnswer, true
	case !c.Applied && c.Reason != v1alpha1.ReasonBehind:
		return "not adopted: " + cmp.Or(c.Message, "atoll status KIND/NAME says why"), true
	case foreign:
		return "adopted", false
	case t.named || t.before != nil:
		return "already the hub's", false
	}
	return "", false
}
