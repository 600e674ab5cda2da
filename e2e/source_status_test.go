package e2e

import (
	"strings"
	"testing"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/testbed"
)

// A status is written without the rest of its object, which a custom kind and a native one must both keep.
func TestWritingAStatusChangesNothingElse(t *testing.T) {
	t.Parallel()
	f := sharedForWorks(t)
	marked := func(manifest string) string {
		return strings.Replace(manifest, "metadata: {", "metadata: {labels: {team: shop}, annotations: {note: kept}, ", 1)
	}
	f.Hub.Apply(fedNamespace(fedEverywhere), marked(fedObject("ConfigMap", "flags", fedOn("a"), fedFlags)), marked(workOf("w", workItems(configMap("other", "")))))
	const applied = `metadata.managedFields[?(@.operation=="Apply")].fieldsV1`
	kept := []any{
		"metadata.labels.team", "shop", "metadata.annotations.note", "kept", "metadata.finalizers[*]", atoll.Finalizer, "metadata.generation", 1,
		applied, testbed.Containing(`"f:spec"`), applied, testbed.Containing(`"f:team"`),
	}
	f.Hub.Await("fcm/flags", append(kept, fedPropagated, "True", "spec.template.data.colour", "blue")...)
	f.works.Await(f.work("w"), append(kept, workApplied, "True", "spec.workload.manifests[0].metadata.name", "other")...)
}
