package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
)

// Deleting is the one condition of a work that is being deleted, given what is stuck.
func Deleting(stuck string, generation int64) metav1.Condition {
	deleting := condition(workv1.WorkDeleting, yes, "WorkDeleting", cmp.Or(stuck, "The objects are being removed."))
	deleting.ObservedGeneration = generation
	return deleting
}

// StuckRemovals says why objects that have left the work are still on the member, or is empty.
func StuckRemovals(copies []engine.Copy) string {
	var stuck, held []*engine.Copy
	for i := range copies {
		switch c := &copies[i]; {
		case !c.Want.Action.Removes():
		case c.Phase == deliver.Stuck && c.Want.Hold != "":
			held = append(held, c)
		case c.Phase == deliver.Stuck:
			stuck = append(stuck, c)
		}
	}
	// A Namespace or a CRD waits for the objects in it, so they are the cause if there are any.
	leaving := slices.ContainsFunc(copies, func(c engine.Copy) bool {
		return c.Want.Action.Removes() && c.Phase < deliver.Done && c.Want.Hold == "" && !c.Want.Rules.Receipt
	})
	if !leaving {
		stuck = append(stuck, held...)
	}
	switch {
	case len(stuck) == 0:
		return ""
	case stuck[0].Away:
		return "Waiting for cluster " + stuck[0].Cluster + ", which cannot be reached; if it is gone for good, unjoin it."
	}
	return firstOf("Waiting for the removal of "+stuck[0].Want.Key().String()+": "+stuck[0].Message, len(stuck))
}

// warnings says what the member remarked on the manifests that it took, or is empty.
func warnings(copies []engine.Copy) string {
	warned := slices.DeleteFunc(slices.Clone(copies), func(c engine.Copy) bool { return !c.Current() || c.Message == "" })
	if len(warned) == 0 {
		return ""
	}
	return firstOf(warned[0].Want.Key().String()+": "+warned[0].Message, len(warned))
}

// firstOf words the first of several troubles.
func firstOf(message string, count int) string {
	if message = strings.TrimSuffix(message, "."); count > 1 {
		return fmt.Sprintf("%s (and %d more).", message, count-1)
	}
	return message + "."
}
