package ocm

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"atoll.dev/atoll/api/internal/check"
)

var shareSyntax = regexp.MustCompile(`^((100|[0-9]{1,2})%|[0-9]{1,9})$`)

// Share returns how many of total clusters a valid number or percentage stands for, rounded up.
func Share(share intstr.IntOrString, total int) int {
	if count, err := intstr.GetScaledValueFromIntOrPercent(&share, total, true); err == nil {
		return count
	}
	// A number in quotes.
	return share.IntValue()
}

func validateShare(path *field.Path, share intstr.IntOrString) field.ErrorList {
	switch {
	case share.Type == intstr.Int:
		return check.AtLeast(path, share.IntVal, 0)
	case !shareSyntax.MatchString(share.StrVal):
		return field.ErrorList{field.Invalid(path, share.StrVal, "must be a number, or a percentage up to 100%")}
	}
	return nil
}
