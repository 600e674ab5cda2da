package engine

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// Plannable is a Source that can take part in a plan.
type Plannable interface {
	// Fork returns a source that knows what this one does, reads and writes only the draft, and
	// tells wake of what changes there. It runs no goroutine and touches no member. Its Report
	// writes no status, and does only what bears on later intents.
	Fork(draft *mirror.Draft, wake func(queue.Priority, ...object.Key)) Source
}

// Admitter is a forked Source whose part in admission depends on what else the plan has written.
type Admitter interface {
	// Readmit edits the labels, annotations and finalizers of an object that has passed the hub's own admission. stored is nil on creation.
	Readmit(resource object.Resource, written, stored metav1.Object)
}

// Listener is a forked Source that must hear of a member's planned state before the engine does.
type Listener interface {
	SetMember(name string, state *member.State)
}
