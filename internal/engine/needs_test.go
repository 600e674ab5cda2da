package engine

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

func TestADependencyStaysWhileItsKindCannotBeSeen(t *testing.T) {
	withRig(t, func(r *rig) {
		config, workload := r.pinnedTo("", configMapText("chosen", "red")), r.pinnedTo("a b", cartText("first", "other"))
		workload.Rules.PropagateDeps = true
		workload.Manifests[0].Needs = []kind.Dependency{{Kind: "ConfigMap", Namespace: "shop", Selector: labels.Everything()}}
		r.selected = []object.Key{config.Source.Key()}
		r.ask(config, workload)
		r.expect("red", "a b")

		r.blind = true
		r.restart()
		r.expect("red", "a b")

		r.blind, r.selected = false, nil
		r.ask(workload)
		r.expect("red", "")
	})
}
