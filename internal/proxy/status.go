package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/phrase"
)

// ErrStarting is the answer of a door that has yet to open.
var ErrStarting = apierrors.NewServiceUnavailable("the hub is starting; try again in a moment")

// blame gives an error that has no Status one that names the member.
func blame(to *member.State, err error) *apierrors.StatusError {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status
	}
	return Failure(http.StatusBadGateway, metav1.StatusReasonServiceUnavailable,
		"cluster %s gave no usable answer: %s", to.Cluster.Name, phrase.Quote(err.Error()))
}

// Failure returns an error that reaches the caller in these very words.
func Failure(code int32, reason metav1.StatusReason, format string, args ...any) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: code, Reason: reason, Message: fmt.Sprintf(format, args...),
	}}
}

// Fail answers a request with the Status of an error.
func Fail(w http.ResponseWriter, err error) {
	status := responsewriters.ErrorToAPIStatus(err)
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	responsewriters.WriteRawJSON(int(status.Code), status, w)
}
