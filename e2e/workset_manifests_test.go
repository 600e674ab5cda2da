package e2e

import (
	"fmt"
	"strings"

	"atoll.dev/atoll/internal/testbed"
)

var (
	setVerified  = testbed.Condition("PlacementVerified", "reason")
	setRolledOut = testbed.Condition("PlacementRolledOut", "status")
	setApplied   = testbed.Condition("ManifestworkApplied", "status")
)

// setOf is a ManifestWorkReplicaSet, with more of the template.
func setOf(name, refs string, manifests []string, more ...string) string {
	return fmt.Sprintf(`{apiVersion: work.open-cluster-management.io/v1alpha1, kind: ManifestWorkReplicaSet, metadata: {name: %s},
  spec: {placementRefs: [%s], manifestWorkTemplate: {workload: {manifests: [%s]}, %s}}}`, name, refs, strings.Join(manifests, ", "), strings.Join(more, ", "))
}

func setPlacement(name string, spec ...string) string {
	return fmt.Sprintf(`{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, metadata: {name: %s}, spec: {%s}}`, name, strings.Join(spec, ", "))
}

func setNames(clusters string) string {
	return `{matchExpressions: [{key: name, operator: In, values: [` + clusters + `]}]}`
}

func setPredicate(clusters string) string {
	return `predicates: [{requiredClusterSelector: {labelSelector: ` + setNames(clusters) + `}}]`
}

func setOfClusters(name, clusters string) string {
	return `{apiVersion: cluster.open-cluster-management.io/v1beta2, kind: ManagedClusterSet, metadata: {name: ` + name + `},
  spec: {clusterSelector: {selectorType: LabelSelector, labelSelector: ` + setNames(clusters) + `}}}`
}

func setBinding(clusterSet string) string {
	return `{apiVersion: cluster.open-cluster-management.io/v1beta2, kind: ManagedClusterSetBinding, metadata: {name: ` + clusterSet + `}, spec: {clusterSet: ` + clusterSet + `}}`
}

// setFlags is a template's one ConfigMap.
func setFlags(colour string) []string {
	return workItems(`{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {colour: ` + colour + `}}`)
}

// setWork names the work that stands for a set in a cluster's namespace.
func setWork(f *testbed.Fleet, set string) string {
	return "manifestwork/" + set + "." + f.Namespace + ".set"
}
