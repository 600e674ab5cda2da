package config

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"atoll.dev/atoll/api/internal/check"
)

// operation is one field of Customizations.
// +k8s:openapi-gen=false
type operation struct {
	name   string
	script *Script
	// adds is true if several customizations can define the operation for one kind.
	adds bool
}

func (c *Customizations) operations() []operation {
	return []operation{
		{name: "replicaResource", script: c.ReplicaResource},
		{name: "componentResource", script: c.ComponentResource},
		{name: "replicaRevision", script: c.ReplicaRevision},
		{name: "retention", script: c.Retention},
		{name: "statusReflection", script: c.StatusReflection},
		{name: "statusAggregation", script: c.StatusAggregation},
		{name: "healthInterpretation", script: c.HealthInterpretation},
		{name: "dependencyInterpretation", script: c.DependencyInterpretation, adds: true},
	}
}

func (o operation) path() *field.Path { return field.NewPath("spec", "customizations", o.name) }

// Validate checks a spec. It asks compile what is wrong with each script.
func (s *CustomizationSpec) Validate(compile func(source string) error) field.ErrorList {
	errs := check.Kind(field.NewPath("spec", "target"), s.Target.APIVersion, s.Target.Kind)
	for _, o := range s.Customizations.operations() {
		if o.script != nil {
			errs = append(errs, o.script.validate(o.path().Child("luaScript"), compile)...)
		}
	}
	return errs
}

func (s *Script) validate(path *field.Path, compile func(source string) error) field.ErrorList {
	if err := compile(s.LuaScript); err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
	return check.Required(path, s.LuaScript != "")
}

// Conflicts names the operations that another customization already defines for the same kind.
func (c *ResourceInterpreterCustomization) Conflicts(other *ResourceInterpreterCustomization) field.ErrorList {
	if c.Spec.Target != other.Spec.Target {
		return nil
	}
	var errs field.ErrorList
	theirs := other.Spec.Customizations.operations()
	for i, o := range c.Spec.Customizations.operations() {
		if o.script != nil && theirs[i].script != nil && !o.adds {
			errs = append(errs, field.Forbidden(o.path(),
				fmt.Sprintf("the customization %s already defines this for %s; keep it in only one of the two", other.Name, c.Spec.Target.Kind)))
		}
	}
	return errs
}
