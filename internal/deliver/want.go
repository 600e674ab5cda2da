package deliver

import (
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
)

// Action is what is to become of an object on the member.
type Action int8

const (
	// Apply makes the member hold the manifest, and keeps it so.
	Apply Action = iota
	// Release takes the hub's marks off the object and leaves it running.
	Release
	// Delete removes the object, if it is ours and holds nothing that is not.
	Delete
	// Observe only looks at the object, whoever's it is.
	Observe
)

// Removes reports whether an action ends the hub's hold on an object.
func (a Action) Removes() bool {
	return a == Release || a == Delete
}

// Want is the standing order for one object. Nothing is ever done for lack of one.
type Want struct {
	object.Ref
	// Rules are those of the object's kind.
	Rules *kind.Rules
	// Manifest is set for Apply, unless Hold says why there is none.
	Manifest *render.Manifest
	Method   *Method
	// Executor, if set, is the member's user whose rights bound what is done.
	Executor string
	// Hold, if set, forbids every write and says why. The object is still observed.
	Hold   string
	Action Action
	// Show asks for Report.Live.
	Show bool
	// Adopt allows Apply to take over an object that is not ours.
	Adopt bool
	// SpareData forbids a Delete that would take volumes along.
	SpareData bool
}

// Past is what the hub has on record about an object on the member.
type Past struct {
	// UID is that of the copy last seen, if any.
	UID types.UID
	// Unsent means that nothing was ever sent, which saves a read before the first write.
	Unsent bool
	// Final is the last word of a copy that ran to its end, if it has.
	Final kind.Observation
}

// Phase is how far a want has come.
type Phase int8

const (
	// Unknown means that the member has not been looked at since this process started.
	Unknown Phase = iota
	// Working means that the want is queued, under way, or briefly waiting.
	Working
	// Done means that the member is as the want asks.
	Done
	// Stuck means that it is not, or cannot be seen to be, and that waiting may not help.
	Stuck
)

// Finding is what a look at the member showed.
type Finding int8

const (
	// Unseen means that there was no look, or that it failed.
	Unseen Finding = iota
	// Absent means that there is no such object.
	Absent
	// Exists means that there is one.
	Exists
)

// Reason tells apart the ways of being Stuck that someone acts on. Messages may quote a member, so they cannot.
type Reason int8

const (
	// Other is any other trouble, or none.
	Other Reason = iota
	// Stranger means that an object of that name exists and is not ours.
	Stranger
	// Exempt means that the member has asked, in KubeFed's way, for the object to be left alone.
	Exempt
	// ExecutorRefused means that the member does not let the want's executor do it.
	ExecutorRefused
	// Leaving means that the copy was deleted, and has yet to go.
	Leaving
	// HoldsData means that deleting the copy would take volumes along.
	HoldsData
	// Blind means that the member's objects of that kind cannot be watched.
	Blind

	// The rest are the engine's, which words a want's Hold and settles which source gives the orders.

	// Clash means that another source asks for something else under that name.
	Clash
	// Paused means that only the hub's pause holds the want.
	Paused
	// KeptForGood means that only a person can remove an old copy.
	KeptForGood
	// KeptForWorkload means that an old copy leaves only after some workload has.
	KeptForWorkload
)

// IsDeliverers reports whether a deliverer may give the reason.
func (r Reason) IsDeliverers() bool { return r >= Other && r < Clash }

// Report is the state of a want. Reports can be compared.
type Report struct {
	Phase  Phase
	Reason Reason
	// Found says whether the member has an object of that name, whoever's it is.
	Found Finding
	// Present means that Seen describes the object on the member as it is now.
	Present bool
	// Repairs counts how often drift was undone since the Deliverer was first given the want's object.
	// It is zero in a report that follows no look at the member.
	Repairs uint32
	// Message says why the want is Stuck, or warns about one that is Done.
	Message string
	// UID is that of our copy, or empty if none is in sight.
	UID types.UID
	// Digest is that of the manifest last written to the copy, by which a restarted hub tells its revision.
	Digest string
	Seen   kind.Observation
	// Live is the object, ours or not, if the want asks to be shown it. A Secret's values are masked.
	// The pointer is the same for as long as the object is.
	Live *object.Object
}

// Reopen makes the report that of a want which is under way. What it says of the object still holds.
func (r *Report) Reopen() {
	r.Phase, r.Message, r.Reason = Working, "", Other
}
