package plan

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// Exported begins the message of each export that the hub has taken up.
const Exported = "The Atoll hub has exported the Service."

// Conditions returns those of an export. im is the import that it is part of, unless it is refused,
// and reason is the one to give for being Ready.
func (r Reading) Conditions(im *Import, reason mcs.ServiceExportConditionReason) []metav1.Condition {
	valid := object.Condition(mcs.ServiceExportConditionValid, true, mcs.ServiceExportReasonValid, "")
	ready := object.Condition(mcs.ServiceExportConditionReady, true, reason, strings.TrimSpace(Exported+" "+r.Message))
	conflict := object.Condition(mcs.ServiceExportConditionConflict, false, mcs.ServiceExportReasonNoConflicts, "")
	switch r.Refusal {
	case "":
		if conflicts := im.Conflicts(); len(conflicts) > 0 {
			conflict = conflictCondition(im.Offers[0].Cluster, conflicts)
		}
	case mcs.ServiceExportReasonNoService:
		valid = object.Condition(mcs.ServiceExportConditionValid, false, r.Refusal, r.Message)
		ready = object.Condition(mcs.ServiceExportConditionReady, false, mcs.ServiceExportReasonPending, r.Message)
	case mcs.ServiceExportReasonInvalidServiceType:
		valid = object.Condition(mcs.ServiceExportConditionValid, false, r.Refusal, r.Message)
		ready = object.Condition(mcs.ServiceExportConditionReady, false, mcs.ServiceExportReasonFailed, r.Message)
	default:
		ready = object.Condition(mcs.ServiceExportConditionReady, false, r.Refusal, r.Message)
	}
	return []metav1.Condition{valid, ready, conflict}
}

func conflictCondition(oldest string, conflicts []Conflict) metav1.Condition {
	var reasons, details []string
	for _, c := range conflicts {
		reasons, details = append(reasons, string(c.Reason)), append(details, c.String())
	}
	return object.Condition(mcs.ServiceExportConditionConflict, true, strings.Join(reasons, ","),
		"The oldest export, in "+oldest+", has precedence: "+strings.Join(details, "; ")+".")
}

func (c Conflict) String() string {
	return string(c.Reason) + " with " + phrase.List(c.Clusters)
}

// ImportReady returns the condition of an import, given what keeps it from being complete, if anything.
func ImportReady(trouble string) metav1.Condition {
	switch {
	case trouble == "":
		return object.Condition(mcs.ServiceImportConditionReady, true, mcs.ServiceImportReasonReady, "")
	case strings.Contains(trouble, "spec.ipFamilies"):
		return object.Condition(mcs.ServiceImportConditionReady, false, mcs.ServiceImportReasonIPFamilyNotSupported, trouble)
	}
	return object.Condition(mcs.ServiceImportConditionReady, false, mcs.ServiceImportReasonPending, trouble)
}
