package sim

import (
	"fmt"
	"hash/maphash"
	"maps"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/object"
)

// A shape is an object but for what a server adds to it. Members that are sent the same bytes
// share one, so that the simulation leaves the cores and the memory to the hub.
type shape struct {
	name   types.NamespacedName
	labels labels.Set
	// metadata and content are the members of JSON objects, without their braces.
	metadata, content []byte
	// replicas is set for a Deployment.
	replicas *int
}

var seed = maphash.MakeSeed()

func (f *Fleet) shapeOf(namespace string, data []byte) (*shape, error) {
	type key struct {
		namespace string
		hash      uint64
	}
	k := key{namespace, maphash.Bytes(seed, data)}
	if known, found := f.shapes.Load(k); found {
		return known.(*shape), nil
	}
	tree, err := object.Decode(data)
	if err != nil {
		return nil, err
	}
	s, err := newShape(namespace, tree)
	if err == nil {
		f.shapes.Store(k, s)
	}
	return s, err
}

func newShape(namespace string, tree object.Tree) (s *shape, err error) {
	meta := object.At[object.Tree](tree, "metadata")
	s = &shape{name: types.NamespacedName{Namespace: namespace, Name: object.At[string](meta, "name")}, labels: labels.Set{}}
	if s.name.Name == "" {
		return nil, fmt.Errorf("a %s has no name", tree["kind"])
	}
	for key, value := range object.At[object.Tree](meta, "labels") {
		s.labels[key] = fmt.Sprint(value)
	}
	if tree["kind"] == "Deployment" {
		delete(tree, "status")
		s.replicas = new(1)
		if asked := object.At[object.Tree](tree, "spec")["replicas"]; asked != nil {
			*s.replicas, _ = strconv.Atoi(fmt.Sprint(asked))
		}
	}

	if tree["kind"] == "CustomResourceDefinition" {
		tree["status"] = object.Tree{"conditions": []any{object.Tree{"type": "Established", "status": "True"}}}
	}

	kept := only(meta, "labels", "annotations")
	owned := maps.Clone(tree)
	delete(owned, "apiVersion")
	delete(owned, "kind")
	delete(owned, "status")
	owned["metadata"] = kept
	kept["managedFields"] = []any{object.Tree{
		"manager": atoll.FieldManager, "operation": "Update", "apiVersion": tree["apiVersion"], "fieldsType": "FieldsV1", "fieldsV1": fieldsOf(owned),
	}}
	if kept["name"] = s.name.Name; namespace != "" {
		kept["namespace"] = namespace
	}
	delete(tree, "metadata")
	if s.metadata, err = members(kept); err != nil {
		return nil, err
	}
	s.content, err = members(tree)
	return s, err
}

func only(tree object.Tree, names ...string) object.Tree {
	picked := object.Tree{}
	for _, name := range names {
		if value := tree[name]; value != nil {
			picked[name] = value
		}
	}
	return picked
}

func members(tree object.Tree) ([]byte, error) {
	data, err := object.Encode(tree)
	if err != nil {
		return nil, err
	}
	return data[1 : len(data)-1], nil
}

// fieldsOf returns managedFields of about the size that a server would: lists of named things are keyed.
func fieldsOf(value any) object.Tree {
	fields := object.Tree{}
	switch value := value.(type) {
	case object.Tree:
		for name, field := range value {
			fields["f:"+name] = fieldsOf(field)
		}
	case []any:
		for _, element := range value {
			if tree, _ := element.(object.Tree); tree["name"] != nil {
				owned := fieldsOf(tree)
				owned["."] = object.Tree{}
				fields[fmt.Sprintf(`k:{"name":%q}`, tree["name"])] = owned
			}
		}
	}
	return fields
}

// An item is one version of one member's object. It is never changed.
type item struct {
	*shape
	uid string
	// observed is the generation that a Deployment's status is for, or 0.
	version, generation, observed int64
}

const epoch = "2020-01-01T00:00:00Z"

var readyStatus = strings.NewReplacer("\n", "", "\t", "", "TIME", epoch).Replace(`,"status":{"observedGeneration":%d,
	"replicas":%[2]d,"updatedReplicas":%[2]d,"readyReplicas":%[2]d,"availableReplicas":%[2]d,"conditions":[
	{"type":"Available","status":"True","lastUpdateTime":"TIME","lastTransitionTime":"TIME","reason":"MinimumReplicasAvailable"},
	{"type":"Progressing","status":"True","lastUpdateTime":"TIME","lastTransitionTime":"TIME","reason":"NewReplicaSetAvailable"}]}`)

func (i *item) appendJSON(b []byte) []byte {
	b = append(append(append(append(b, '{'), i.content...), `,"metadata":{`...), i.metadata...)
	b = fmt.Appendf(b, `,"uid":"%s","resourceVersion":"%d","generation":%d,"creationTimestamp":"`+epoch+`"}`, i.uid, i.version, i.generation)
	if i.observed > 0 {
		b = fmt.Appendf(b, readyStatus, i.observed, *i.replicas)
	}
	return append(b, '}')
}
