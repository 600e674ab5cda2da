package ocm

import (
	_ "embed"
	"maps"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	workv1 "open-cluster-management.io/api/work/v1"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed schema_work.yaml
	workSchemas string
	//go:embed schema_cluster.yaml
	clusterSchemas string
)

var schemas = sync.OnceValue(func() (byKind map[string]spec.Schema) {
	utilruntime.Must(yaml.Unmarshal([]byte(workSchemas+clusterSchemas), &byKind))
	return byKind
})

// GetOpenAPIDefinitions describes the kinds and their lists. They are written by hand, since the
// Go types carry the markers of another generator.
func GetOpenAPIDefinitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	refer := func(model, description string) spec.Schema {
		return spec.Schema{SchemaProps: spec.SchemaProps{Ref: ref(model), Description: description}}
	}
	objectMeta, listMeta := metav1.ObjectMeta{}.OpenAPIModelName(), metav1.ListMeta{}.OpenAPIModelName()
	definitions := map[string]common.OpenAPIDefinition{}
	for _, model := range []util.OpenAPIModelNamer{
		workv1.ManifestWork{}, workv1alpha1.ManifestWorkReplicaSet{}, Placement{}, clusterv1beta1.PlacementDecision{},
		clusterv1beta2.ManagedClusterSet{}, clusterv1beta2.ManagedClusterSetBinding{},
	} {
		name := model.OpenAPIModelName()
		kind := name[strings.LastIndex(name, ".")+1:]
		properties := maps.Clone(schemas()[kind].Properties)
		properties["metadata"] = refer(objectMeta, "Standard object metadata.")
		definitions[name] = define(schemas()[kind].Description, properties, objectMeta)
		definitions[name+"List"] = define(kind+"List is a list of "+kind+"s.", map[string]spec.Schema{
			"metadata": refer(listMeta, "Standard list metadata."),
			"items":    *spec.ArrayProperty(new(refer(name, ""))).WithDescription("Items are the " + kind + "s."),
		}, listMeta, name)
	}
	return definitions
}

func define(description string, properties map[string]spec.Schema, dependencies ...string) common.OpenAPIDefinition {
	for _, name := range []string{"apiVersion", "kind"} {
		properties[name] = *spec.StringProperty().WithDescription(metav1.TypeMeta{}.SwaggerDoc()[name])
	}
	return common.OpenAPIDefinition{
		Schema:       spec.Schema{SchemaProps: spec.SchemaProps{Description: description, Type: []string{"object"}, Properties: properties}},
		Dependencies: dependencies,
	}
}
