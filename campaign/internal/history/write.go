package history

import (
	"fmt"
	"time"
)

// An Actor is whoever writes to a member.
type Actor string

// The campaign itself plays the controllers and the rival.
const (
	Hub        Actor = "hub"
	Agent      Actor = "agent"
	Controller Actor = "controller"
	Rival      Actor = "rival"
)

// IsAtoll reports whether the actor is under test.
func (a Actor) IsAtoll() bool { return a == Hub || a == Agent }

// An Object is what the checks need of one on a member. The zero Object is an absent one.
type Object struct {
	UID, Version string
	Generation   int64
	Born         time.Duration
	// Marked says that it bears a hub's label, and Planted that the rival made it.
	Marked, Planted bool
	// Content is a Deployment's image or a ConfigMap's value, and Needs the ConfigMap that a Deployment refers to.
	Content, Needs  string
	Replicas, Ready int32
}

// Exists tells an object from its absence.
func (o Object) Exists() bool { return o.UID != "" }

// Ours reports whether Atoll made the object and has not let go of it.
func (o Object) Ours() bool { return o.Marked && !o.Planted }

// Healthy counts the replicas that are ready and are not being scaled away.
func (o Object) Healthy() int32 { return min(o.Ready, o.Replicas) }

func (o Object) String() string {
	whose := "unmarked"
	switch {
	case !o.Exists():
		return "absent"
	case o.Planted && o.Marked:
		whose = "planted with marks"
	case o.Planted:
		whose = "planted"
	case o.Marked:
		whose = "ours"
	}
	return fmt.Sprintf("{%.8s %s %q needs %q, %d/%d ready}", o.UID, whose, o.Content, o.Needs, o.Ready, o.Replicas)
}

// A Write is a request other than a GET that reached a member, whether or not it changed anything.
type Write struct {
	// Span runs from when the request was first seen to when the member had answered.
	Span
	Place
	Actor         Actor
	Method        string
	Code          int
	Before, After Object
}

// Changed reports whether the write took effect.
func (w Write) Changed() bool { return w.Before.Version != w.After.Version }

// Deleted reports whether the write removed the object.
func (w Write) Deleted() bool { return w.Before.Exists() && !w.After.Exists() }

// Released reports whether the write took the mark off, and left the rest.
func (w Write) Released() bool {
	before := w.Before
	before.Marked, before.Version, before.Generation = false, w.After.Version, w.After.Generation
	return w.Before.Marked && before == w.After
}

func (w Write) String() string {
	return fmt.Sprintf("%s %s %s (%d): %s -> %s", w.Actor, w.Method, w.Place, w.Code, w.Before, w.After)
}
