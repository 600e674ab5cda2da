package engine

import "atoll.dev/atoll/internal/object"

// Explainer is a Source that can give its part of the reasons for a placement.
type Explainer interface {
	// Explain may be called at any time, and changes nothing. The outcome is nil if the object has none.
	Explain(key object.Key, outcome *Outcome) Grounds
}

// Grounds are what only a source knows of why its object is where it is.
type Grounds struct {
	// Summary says what places the object, or that nothing does. It reads on from the object's name.
	Summary string
	// Policies, if set, returns the one that claims the object, then those that lost or, if none matches, those that missed, the closest first.
	Policies func() []PolicyReason
	// Cluster says why a Pin has a cluster or lacks it. It is nil if the source pins nothing.
	Cluster func(name string) Reason
}

// Reason is the field that decided, with a phrase that reads on from the name of a cluster or a policy.
type Reason struct {
	Field, Detail string
	// From, if set, is another object that the phrase quotes.
	From object.Ref
}

// PolicyReason is how the policy in From fared. Outcome is as in v1alpha1.PolicyVerdict.
type PolicyReason struct {
	Reason
	Outcome string
}
