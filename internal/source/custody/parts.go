package custody

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/object"
)

// Spec decodes an object's.
func Spec[T any](o *object.Object) (*T, error) {
	var part struct {
		Spec T `json:"spec"`
	}
	return &part.Spec, object.Unmarshal(o.JSON, &part)
}

// Status decodes an object's.
func Status[T any](o *object.Object) (*T, error) {
	var part struct {
		Status T `json:"status"`
	}
	return &part.Status, object.Unmarshal(o.JSON, &part)
}

// Conditions is a status of which only the conditions matter.
type Conditions struct {
	Conditions []metav1.Condition `json:"conditions"`
}
