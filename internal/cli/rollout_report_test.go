package cli

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

func TestRolloutsCountNoClustersForADependency(t *testing.T) {
	list := rolloutList{Items: []v1alpha1.Rollout{{
		Source: v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "cart"},
		Status: v1alpha1.RolloutStatus{Phase: "Soaking", Stage: "first", Total: 3, Revision: "aa"},
	}, {
		Source: v1alpha1.ObjectRef{Kind: "ConfigMap", Namespace: "shop", Name: "flags"},
		Status: v1alpha1.RolloutStatus{Phase: "Complete", Revision: "bb"},
	}}}
	var p page
	list.write(&p)
	want := `OBJECT                 PHASE      STAGE   UPDATED   REVISION
Deployment shop/cart   Soaking    first   0/3       aa
ConfigMap shop/flags   Complete   -       -         bb
`
	if diff := cmp.Diff(want, p.String()); diff != "" {
		t.Error(diff)
	}
	if got := progressOf(&v1alpha1.RolloutStatus{Message: "it follows"}); got != "it follows" {
		t.Errorf("a wait for a dependency says %q", got)
	}
}
