// Package credentials serves the hub's keyring: it issues users' certificates, and takes the steps of a rotation.
package credentials

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/keyring"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/registry"
)

// Options are what a Service needs of its hub.
type Options struct {
	Keys       *keyring.Keyring
	Authorizer authorizer.Authorizer
	// TellAgents gives each connected agent the pin of the authority in use, and returns the members whose agents it missed.
	TellAgents func(ctx context.Context, pin string) (away []string)
}

// Service is the leader's, for one term.
type Service struct {
	Options
	// rotated wakes Run.
	rotated chan struct{}
	trouble atomic.Value // of a string
}

// New returns a Service that has yet to be Run.
func New(options Options) *Service {
	return &Service{Options: options, rotated: make(chan struct{}, 1)}
}

// Resources returns the storage of Credentials and the Keyring. running returns the Service, or an API error while there is none.
func Resources(running func() (*Service, error)) registry.Resources {
	return registry.Resources{v1alpha1.GroupVersion: {
		"credentials": issuer{running}, "keyrings": describer{running, keyringTable}, "keyrings/rotation": rotator{running},
	}}
}

// Run finishes each rotation of the encryption key, first any that an earlier leader began, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for failures := 0; ; {
		var retry <-chan time.Time
		if err := s.Keys.Reencrypt(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot re-encrypt the store, and will try again")
			s.trouble.Store(err.Error())
			failures++
			retry = time.After(queue.Backoff(failures, time.Second, 5*time.Minute))
		} else {
			s.trouble.Store("")
			failures = 0
		}
		select {
		case <-ctx.Done():
			return
		case <-s.rotated:
		case <-retry:
		}
	}
}

func (s *Service) wake() {
	select {
	case s.rotated <- struct{}{}:
	default:
	}
}
