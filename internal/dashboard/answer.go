package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/phrase"
)

// callTimeout outlasts the fleet view's wait for members' first lists.
const callTimeout = 40 * time.Second

// trouble is a failure, as the page is told of it.
type trouble struct {
	// Reason is the hub's, or else reasonUnreachable or reasonRefused.
	Reason  metav1.StatusReason `json:"reason"`
	Message string              `json:"message"`
}

const (
	// reasonUnreachable means that the hub gave no answer.
	reasonUnreachable metav1.StatusReason = "Unreachable"
	// reasonRefused means that the dashboard did not ask it.
	reasonRefused metav1.StatusReason = "Refused"
)

// troubleOf returns nil for no error.
func troubleOf(err error) *trouble {
	if err == nil {
		return nil
	}
	t := &trouble{Reason: reasonUnreachable, Message: phrase.Quote(err.Error())}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		t.Reason = status.ErrStatus.Reason
	}
	return t
}

// answer serves the result of a call to the hub.
func answer[T any](call func(context.Context, *http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
		defer cancel()
		result, err := call(ctx, r)
		if err == nil {
			reply(w, http.StatusOK, result)
			return
		}
		code := http.StatusBadGateway
		// A 401 is kept for the dashboard's own door.
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Code >= http.StatusBadRequest && !apierrors.IsUnauthorized(err) {
			code = int(status.ErrStatus.Code)
		}
		reply(w, code, troubleOf(err))
	})
}

func refuse(w http.ResponseWriter, code int, message string) {
	reply(w, code, trouble{Reason: reasonRefused, Message: message})
}

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // Only a page that has left can fail this.
}
