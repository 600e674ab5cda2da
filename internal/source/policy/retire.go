package policy

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
)

const (
	retirers = 4
	// linger is how long a deleted policy that preserves copies keeps its templates from other policies.
	linger = 15 * time.Second
	// coldPoll is how often a deleted policy looks whether every kind has been listed.
	coldPoll = 100 * time.Millisecond
)

// queueRetirement takes any policy, or nil.
func (s *Source) queueRetirement(p *policy) {
	if retirements := s.retirements.Load(); retirements != nil && p != nil && p.deleting() {
		retirements.Add(queue.Routine, policyRef(p.Namespace, p.Name).Key())
	}
}

// retire lets a deleted policy go once no template bears its claim. Until then its last
// word on preserving copies can still be read.
func (s *Source) retire(ctx context.Context, key object.Key) time.Duration {
	stored, err := custody.Get(s.policies[policyRef(key.Namespace, key.Name).Plural], key.Namespace, key.Name)
	switch {
	case err != nil:
		return coldPoll
	case stored.Object == nil || !stored.Deleting():
		return 0
	}
	if wait := s.awaitClaims(stored.Object); wait > 0 {
		return wait
	}
	finalizers := slices.DeleteFunc(slices.Clone(stored.Finalizers), func(f string) bool { return f == api.Finalizer || f == api.ClusterFinalizer })
	if len(finalizers) == len(stored.Finalizers) {
		return 0
	}
	if err := stored.SetFinalizers(ctx, finalizers); err != nil && !apierrors.IsNotFound(err) {
		return time.Second
	}
	return 0
}

// awaitClaims returns 0 if no template can bear a deleted policy's claim, and otherwise when to look again.
// The last template to lose the claim brings the policy up sooner.
func (s *Source) awaitClaims(stored *object.Object) time.Duration {
	cold := slices.ContainsFunc(s.servedKinds(), func(k *served) bool { return errors.Is(k.mirror.Err(), mirror.ErrCold) })
	claim, left := claimTerm(policyID(stored)), time.Until(deletedAt(stored).Add(linger))
	s.mu.RLock()
	defer s.mu.RUnlock()
	switch {
	case !cold && s.templates.count(claim) == 0:
		return 0
	case left <= 0:
		s.wakeUnder(claim)
		return time.Second
	case cold:
		return coldPoll
	}
	return left
}
