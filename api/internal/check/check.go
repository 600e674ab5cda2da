// Package check holds the rules from which the validation of the hub's kinds is built.
package check

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxNameBytes is the length of the longest name that an object can have.
const MaxNameBytes = 253

// Each checks a list's length, and then its items.
func Each[T any](path *field.Path, items []T, limit int, check func(*field.Path, T) field.ErrorList) field.ErrorList {
	if len(items) > limit {
		return field.ErrorList{field.TooMany(path, len(items), limit)}
	}
	var errs field.ErrorList
	for i, item := range items {
		errs = append(errs, check(path.Index(i), item)...)
	}
	return errs
}

// Required reports a field that is not set.
func Required(path *field.Path, set bool) field.ErrorList {
	if set {
		return nil
	}
	return field.ErrorList{field.Required(path, "")}
}

// OneOf checks a field that may be left empty.
func OneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}

// RequiredOneOf checks a field that may not be left empty.
func RequiredOneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	return append(Required(path, value != ""), OneOf(path, value, allowed...)...)
}

// AtLeast checks a number's lower bound.
func AtLeast[T int | int32 | int64](path *field.Path, value, least T) field.ErrorList {
	if value >= least {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, fmt.Sprintf("must be at least %d", least))}
}

// Syntax reports what one of Kubernetes' syntax rules finds wrong with a value.
func Syntax(path *field.Path, value string, rule func(string) []string) field.ErrorList {
	var errs field.ErrorList
	for _, problem := range rule(value) {
		errs = append(errs, field.Invalid(path, value, problem))
	}
	return errs
}

// Name bounds only the length: a name that nothing has matches nothing.
func Name(path *field.Path, name string) field.ErrorList {
	if len(name) > MaxNameBytes {
		return field.ErrorList{field.TooLong(path, name, MaxNameBytes)}
	}
	return nil
}

// Kind checks the fields apiVersion and kind under path.
func Kind(path *field.Path, apiVersion, kind string) field.ErrorList {
	if gv, err := schema.ParseGroupVersion(apiVersion); apiVersion != "" && (err != nil || gv.Version == "") {
		return field.ErrorList{field.Invalid(path.Child("apiVersion"), apiVersion, "must be written as in the object, such as v1 or apps/v1")}
	}
	return append(Required(path.Child("apiVersion"), apiVersion != ""), Required(path.Child("kind"), kind != "")...)
}

// A label selector may be tried on every cluster, or on every object.
const (
	maxSelectorTerms  = 1000
	maxSelectorValues = 10000
)

// LabelSelector checks the size of a selector, which may be nil, and then its syntax.
func LabelSelector(path *field.Path, s *metav1.LabelSelector) field.ErrorList {
	if s == nil {
		return nil
	}
	if n := len(s.MatchLabels) + len(s.MatchExpressions); n > maxSelectorTerms {
		return field.ErrorList{field.TooMany(path, n, maxSelectorTerms)}
	}
	for i, r := range s.MatchExpressions {
		if n := len(r.Values); n > maxSelectorValues {
			return field.ErrorList{field.TooMany(path.Child("matchExpressions").Index(i).Child("values"), n, maxSelectorValues)}
		}
	}
	return metavalidation.ValidateLabelSelector(s, metavalidation.LabelSelectorValidationOptions{}, path)
}

// Seen remembers the values that have come up in a list.
type Seen map[string]bool

// Once reports a value that has come up before.
func (s Seen) Once(path *field.Path, value string) field.ErrorList {
	if s[value] {
		return field.ErrorList{field.Duplicate(path, value)}
	}
	s[value] = true
	return nil
}
