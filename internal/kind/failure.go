package kind

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// HasFailed reports whether the member itself has given up on a copy becoming healthy.
func HasFailed(gk schema.GroupKind, seen *Observation) bool {
	switch {
	case seen.Healthy || seen.Stale:
		return false
	case gk == schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}:
		return new(statusOf[deploymentReport](Copy{Seen: seen})).timedOut()
	}
	return seen.Finished
}
