package override

import (
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/schedule"
)

// Policy holds the compiled rules of an override policy. It is never changed.
type Policy struct {
	namespace, name string
	spec            *policy.OverrideSpec
	rules           []rule
}

type rule struct {
	target     *schedule.Affinity
	overriders *policy.Overriders
	steps      []step
}

// A step is one edit.
type step struct {
	// what follows "cannot" in an error.
	what string
	do   func(*tailor) error
}

// Compile prepares an OverridePolicy or, with no namespace, a ClusterOverridePolicy. It keeps
// spec. A malformed overrider fails where it would apply, so that no copy goes out without it.
func Compile(namespace, name string, spec *policy.OverrideSpec) *Policy {
	p := &Policy{namespace: namespace, name: name, spec: spec}
	for _, r := range spec.Rules() {
		if !r.Overriders.Empty() {
			p.rules = append(p.rules, rule{schedule.Compile(r.TargetCluster), &r.Overriders, compileSteps(&r.Overriders)})
		}
	}
	return p
}

func compileSteps(o *policy.Overriders) []step {
	var steps []step
	for _, image := range o.ImageOverrider {
		steps = append(steps, imageStep(image))
	}
	for _, command := range o.CommandOverrider {
		steps = append(steps, wordsStep("command", command))
	}
	for _, args := range o.ArgsOverrider {
		steps = append(steps, wordsStep("args", args))
	}
	for _, labels := range o.LabelsOverrider {
		steps = append(steps, metadataSteps("labels", labels)...)
	}
	for _, annotations := range o.AnnotationsOverrider {
		steps = append(steps, metadataSteps("annotations", annotations)...)
	}
	for _, field := range o.FieldOverrider {
		steps = append(steps, fieldStep(field))
	}
	for _, plaintext := range o.Plaintext {
		steps = append(steps, plaintextStep(plaintext))
	}
	return steps
}

func (p *Policy) String() string {
	if p.namespace == "" {
		return "ClusterOverridePolicy " + p.name
	}
	return "OverridePolicy " + p.name
}
