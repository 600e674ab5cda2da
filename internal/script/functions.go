package script

import (
	"maps"
	"math"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

func (f *function) replicas(tree object.Tree) (int32, *binding.ReplicaRequirements, error) {
	values, err := f.call([]any{f.whole(tree)}, 2)
	if err != nil {
		return 0, nil, err
	}
	replicas, ok := count(values[0])
	if !ok {
		return 0, nil, f.errorf("must return a whole number that is not negative")
	}
	var needs binding.ReplicaRequirements
	if written, ok := values[1].(object.Tree); values[1] != nil && (!ok || !kind.Convert(written, &needs)) {
		return 0, nil, f.errorf("must return valid requirements, or nil, as its second result")
	}
	if needs.NodeClaim == nil && len(needs.ResourceRequest) == 0 {
		return replicas, nil, nil
	}
	return replicas, &needs, nil
}

func count(value any) (int32, bool) {
	if n, ok := value.(int64); ok && n >= 0 && n <= math.MaxInt32 {
		return int32(n), true
	}
	return 0, false
}

func (f *function) components(tree object.Tree) ([]binding.Component, error) {
	values, err := f.call([]any{f.whole(tree)}, 1)
	if err != nil || values[0] == nil {
		return nil, err
	}
	components, ok := listOf[binding.Component](values[0])
	for _, c := range components {
		ok = ok && c.Replicas >= 0
	}
	if !ok {
		return nil, f.errorf("must return a list of components, or nil")
	}
	return components, nil
}

// listOf reads a list of structs, or an empty table.
func listOf[T any](value any) ([]T, bool) {
	if tree, ok := value.(object.Tree); ok {
		return nil, len(tree) == 0
	}
	items, ok := value.([]any)
	list := make([]T, len(items))
	for i, item := range items {
		tree, isTree := item.(object.Tree)
		ok = ok && isTree && kind.Convert(tree, &list[i])
	}
	return list, ok
}

func (f *function) revise(tree object.Tree, replicas int32) error {
	return f.edit(tree, int64(replicas))
}

func (f *function) retain(want, live object.Tree) error {
	return f.edit(want, f.whole(live))
}

// edit replaces the content of tree with the object that the function makes of it.
func (f *function) edit(tree object.Tree, second any) error {
	before := f.whole(tree)
	after, err := result[object.Tree](f, "the object", []any{before, second}, before, second)
	if err != nil {
		return err
	}
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "namespace"}, {"metadata", "name"}} {
		if object.At[string](after, path...) != object.At[string](before, path...) {
			return f.errorf("must not change %s", strings.Join(path, "."))
		}
	}
	keepMarks(before, after)
	clear(tree)
	maps.Copy(tree, after)
	return nil
}

// keepMarks undoes changes to the labels and annotations by which Atoll knows its copies.
func keepMarks(before, after object.Tree) {
	isMark := func(key string, _ any) bool { return strings.HasPrefix(key, atoll.Group+"/") }
	for _, field := range []string{"labels", "annotations"} {
		maps.DeleteFunc(object.At[object.Tree](after, "metadata", field), isMark)
		for key, value := range object.At[object.Tree](before, "metadata", field) {
			if isMark(key, value) {
				object.Set(after, value, "metadata", field, key)
			}
		}
	}
}

func (f *function) reflect(live object.Tree) (object.Tree, error) {
	return result[object.Tree](f, "a table of fields", []any{f.whole(live)})
}

func (f *function) health(live object.Tree) (bool, error) {
	return result[bool](f, "true or false", []any{f.whole(live)})
}

// templateGeneration is the field in which scripts written for Karmada carry an annotation of
// its copies to AggregateStatus. Atoll's copies lack the annotation, so the field is filled in.
const templateGeneration = "resourceTemplateGeneration"

func (f *function) aggregate(template object.Tree, items []binding.AggregatedStatusItem) (object.Tree, error) {
	var list any // A script gets nil, and not an empty table, when there are no items.
	for i := range items {
		item, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&items[i])
		if err != nil {
			return nil, f.errorf("cannot be given the status from %s", items[i].ClusterName)
		}
		if status, ok := item["status"].(object.Tree); ok && f.program != nil && strings.Contains(f.program.source, templateGeneration) {
			if status[templateGeneration] = int64(0); items[i].Applied {
				status[templateGeneration] = object.At[int64](template, "metadata", "generation")
			}
		}
		earlier, _ := list.([]any)
		earlier = append(earlier, item)
		list = earlier
	}
	after, err := result[object.Tree](f, "the object", []any{f.whole(template), list})
	if status, ok := after["status"].(object.Tree); ok || err != nil {
		return status, err
	}
	return object.Tree{}, nil
}

type reference struct {
	APIVersion    string                `json:"apiVersion"`
	Kind          string                `json:"kind"`
	Namespace     string                `json:"namespace"`
	Name          string                `json:"name"`
	LabelSelector *metav1.LabelSelector `json:"labelSelector"`
}

func (f *function) dependencies(tree object.Tree) (found []kind.Dependency, _ error) {
	values, err := f.call([]any{f.whole(tree)}, 1)
	if err != nil {
		return nil, err
	}
	references, ok := listOf[reference](values[0])
	if !ok {
		return nil, f.errorf("must return a list of dependencies")
	}
	for i, r := range references {
		gv, err := schema.ParseGroupVersion(r.APIVersion)
		d := kind.Dependency{Group: gv.Group, Kind: r.Kind, Name: r.Name}
		if err == nil && r.Name == "" && r.LabelSelector != nil {
			d.Selector, err = metav1.LabelSelectorAsSelector(r.LabelSelector)
		}
		switch {
		case err != nil || gv.Version == "" || r.Kind == "" || r.Name == "" && d.Selector == nil:
			return nil, f.errorf("must give dependency %d an apiVersion, a kind, and a name or a valid labelSelector", i+1)
		case r.Namespace != "" && r.Namespace != object.At[string](tree, "metadata", "namespace"):
			return nil, f.errorf("must keep dependency %d within the object's own namespace", i+1)
		}
		found = append(found, d)
	}
	return found, nil
}
