package object

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition returns one that is True or False.
func Condition[T, R ~string](conditionType T, holds bool, reason R, message string) metav1.Condition {
	c := metav1.Condition{Type: string(conditionType), Status: metav1.ConditionFalse, Reason: string(reason), Message: message}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}
