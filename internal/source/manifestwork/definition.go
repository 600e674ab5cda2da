package manifestwork

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

const (
	definers = 4
	// retryPause is time enough for a new definition to be discovered.
	retryPause = 15 * time.Second
	// refusalPause is how long a member that would not take the definition is left in peace.
	refusalPause = 10 * time.Minute
)

var definitions = object.Ref{Resource: object.Resource{Group: kind.CRD.Group, Version: "v1", Kind: kind.CRD.Kind, Plural: "customresourcedefinitions"}}

// definition bears no mark: hubs share it, and none changes or removes it.
// Status is no subresource, so that a receipt takes one write.
const definition = `{
  "metadata": {"name": "appliedmanifestworks.work.open-cluster-management.io"},
  "spec": {
    "group": "work.open-cluster-management.io", "scope": "Cluster",
    "names": {"kind": "AppliedManifestWork", "plural": "appliedmanifestworks"},
    "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {
      "description": "Lists the objects that one ManifestWork has put in this cluster.",
      "type": "object", "x-kubernetes-preserve-unknown-fields": true
    }}}]
  }
}`

func lacksDefinition(state *member.State) bool {
	if !targetOf(state).reachable {
		return false
	}
	_, served := state.APIs.Resource(receipts.GroupVersionKind())
	return !served
}

// needDefinition is called for the members that have works, so that no other is given it.
func (s *Source) needDefinition(state *member.State) {
	if t := s.term.Load(); t != nil && lacksDefinition(state) {
		t.definitions.Add(queue.Routine, clusters.Key("", state.Cluster.Name))
	}
}

// define lets a member hold receipts. Works go ahead whether or not it succeeds.
func (s *Source) define(ctx context.Context, key object.Key) (again time.Duration) {
	if s.options.Pause.Wait(ctx) != nil {
		return 0
	}
	s.mu.Lock()
	state, pause := s.members[key.Name], time.Until(s.nextDefinition[key.Name])
	s.mu.Unlock()
	if !lacksDefinition(state) {
		return 0
	}
	if pause > 0 {
		return pause
	}

	pause = retryPause
	switch _, err := state.Conn.Client().Create(ctx, definitions, []byte(definition)); {
	case err == nil, apierrors.IsAlreadyExists(err):
		s.options.Recheck(key.Name)
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		klog.FromContext(ctx).Info("A member refuses the definition of AppliedManifestWork, so its works leave no records there", "cluster", key.Name)
		pause = refusalPause
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nextDefinition[key.Name] = time.Now().Add(pause)
	return pause
}
