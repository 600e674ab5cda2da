package insight

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/phrase"
)

var (
	// quotedObject is how an API server repeats the whole of a patch, or of the patched object.
	quotedObject = regexp.MustCompile(`: "(\{|map\[)(\\.|[^"\\])*"|map\[.*\]`)
	// quotedValue is how it repeats the value of one field.
	quotedValue = regexp.MustCompile(`(value): ("(\\.|[^"\\])*"|\{.*\}|\[.*\])`)
)

// refusal returns the first write's error, if any has one. A plan's output is often posted for
// others to read, so the error repeats no value of a kind that can hold a Secret's.
func refusal(writes []*write) error {
	refused := slices.DeleteFunc(slices.Clone(writes), func(w *write) bool { return w.err == nil })
	if len(refused) == 0 {
		return nil
	}
	w := refused[0]
	message := fmt.Sprintf("the hub would refuse %s: %s", w.ref.Key(), w.scrub(w.err.Error()))
	if len(refused) > 1 {
		message += fmt.Sprintf("; and %d more of the input", len(refused)-1)
	}
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest, Message: message}
	if cause, ok := errors.AsType[*apierrors.StatusError](w.err); ok && apierrors.IsForbidden(cause) {
		status.Code, status.Reason = http.StatusForbidden, metav1.StatusReasonForbidden
	}
	return &apierrors.StatusError{ErrStatus: status}
}

func (w *write) scrub(text string) string {
	text = quotedObject.ReplaceAllString(text, "")
	if slices.Contains([]string{"Secret", "FederatedSecret", "ManifestWork", "ManifestWorkReplicaSet", "OverridePolicy", "ClusterOverridePolicy"}, w.ref.Kind) {
		text = quotedValue.ReplaceAllString(text, "$1")
	}
	return phrase.Quote(text)
}
