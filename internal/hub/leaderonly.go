package hub

import (
	"context"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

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
	return nil, apierrors.NewServiceUnavailable("the hub's engine is starting; try again in a moment")
}
