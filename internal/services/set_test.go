package services

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/member"
)

func TestAPurgeWaitsForTheFirstProbe(t *testing.T) {
	s := New(&API{})
	s.start = func(run func(context.Context)) context.CancelFunc {
		run(t.Context())
		return func() {}
	}
	purged := &cluster.Cluster{ObjectMeta: metav1.ObjectMeta{
		DeletionTimestamp: new(metav1.Now()), Annotations: map[string]string{atoll.PurgeAnnotation: "true"},
	}}
	for _, probed := range []bool{false, true} {
		s.SetMember("a", &member.State{Cluster: purged, Probed: probed, APIs: &member.APIs{}})
		if s.Holds("a") == probed {
			t.Errorf("a member without a connection is held: %t, and probed: %t", !probed, probed)
		}
	}
}
