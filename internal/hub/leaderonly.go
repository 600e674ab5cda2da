package hub

import (
	"context"
	"net/http"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// errNoLeader has client-go try again, ten times, which outlasts a failover.
var errNoLeader = &apierrors.StatusError{ErrStatus: metav1.Status{
	Status: metav1.StatusFailure, Code: http.StatusServiceUnavailable, Reason: metav1.StatusReasonServiceUnavailable,
	Message: "only the hub's leader can answer this, and it is starting or being replaced; try again in a moment",
	Details: &metav1.StatusDetails{RetryAfterSeconds: 2},
}}

// leaderOnly hands request handlers, which outlive terms, a value that belongs to one.
type leaderOnly[T any] struct{ value atomic.Pointer[T] }

// set offers a value until the term's context ends.
func (l *leaderOnly[T]) set(term context.Context, value *T) {
	l.value.Store(value)
	context.AfterFunc(term, func() { l.value.CompareAndSwap(value, nil) })
}

func (l *leaderOnly[T]) get() (*T, error) {
	if value := l.value.Load(); value != nil {
		return value, nil
	}
	return nil, errNoLeader
}
