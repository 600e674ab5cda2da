// Package table gives each kind the columns that its own API server would.
// It knows the built-in kinds that the process has installed in Kubernetes' scheme.
package table

import (
	"context"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/printers"
	"k8s.io/kubernetes/pkg/printers/internalversion"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/recode"
	"atoll.dev/atoll/internal/view/wire"
)

var generator = sync.OnceValue(func() *printers.HumanReadableGenerator {
	return printers.NewTableGenerator().With(internalversion.AddHandlers)
})

// brief leaves out what is most of the bulk of Pods, their templates and Nodes, and is in no kind's columns.
var brief = recode.Planner{Omitted: []reflect.Type{
	reflect.TypeFor[metav1.ManagedFieldsEntry](), reflect.TypeFor[corev1.ContainerImage](),
	reflect.TypeFor[corev1.Volume](), reflect.TypeFor[corev1.VolumeMount](), reflect.TypeFor[corev1.VolumeMountStatus](),
	reflect.TypeFor[corev1.EnvVar](), reflect.TypeFor[corev1.ContainerPort](), reflect.TypeFor[corev1.Probe](),
	reflect.TypeFor[corev1.ResourceRequirements](), reflect.TypeFor[corev1.SecurityContext](),
	reflect.TypeFor[corev1.Affinity](), reflect.TypeFor[corev1.Toleration](),
}}

type column = apiextensionsv1.CustomResourceColumnDefinition

// For returns the table of a kind, for one request. Its definition is nil unless it is a custom one.
func For(kind schema.GroupVersionKind, definition *apiextensionsv1.CustomResourceDefinitionVersion) wire.Table {
	const created = ".metadata.creationTimestamp"
	switch {
	case definition != nil && len(definition.AdditionalPrinterColumns) > 0:
		return byPaths(definition.AdditionalPrinterColumns...)
	case definition != nil:
		return byPaths(column{Name: "Age", Type: "date", JSONPath: created})
	}
	if table, ok := builtin(kind, &brief); ok {
		return table
	}
	return byPaths(column{Name: "Created At", Type: "string", JSONPath: created})
}

type decodable interface {
	runtime.Object
	Unmarshal([]byte) error
}

// builtin goes by way of protobuf, which is quicker than decoding the JSON.
func builtin(kind schema.GroupVersionKind, planner *recode.Planner) (wire.Table, bool) {
	internal := schema.GroupVersion{Group: kind.Group, Version: runtime.APIVersionInternal}
	list, err := legacyscheme.Scheme.New(internal.WithKind(kind.Kind + "List"))
	if err != nil {
		return wire.Table{}, false
	}
	empty, err := generator().GenerateTable(list, printers.GenerateOptions{Wide: true})
	if err != nil || !legacyscheme.Scheme.Recognizes(kind) {
		return wire.Table{}, false
	}
	// Every row is made from the same two objects, which are large.
	goType := legacyscheme.Scheme.AllKnownTypes()[kind]
	typed, ok := reflect.New(goType).Interface().(decodable)
	converted, err := legacyscheme.Scheme.New(internal.WithKind(kind.Kind))
	if !ok || err != nil {
		return wire.Table{}, false
	}
	coder := planner.Coder(goType)
	return wire.Table{Columns: empty.ColumnDefinitions, Row: row(func(data []byte) (*metav1.Table, error) {
		reflect.ValueOf(typed).Elem().SetZero()
		reflect.ValueOf(converted).Elem().SetZero()
		if err := typed.Unmarshal(coder.Convert(data)); err != nil {
			return nil, err
		}
		if err := legacyscheme.Scheme.Convert(typed, converted, nil); err != nil {
			return nil, err
		}
		return generator().GenerateTable(converted, printers.GenerateOptions{Wide: true, NoHeaders: true})
	})}, true
}

func byPaths(columns ...column) wire.Table {
	convertor, _ := tableconvertor.New(columns) // It keeps the columns before one that is faulty.
	empty, _ := convertor.ConvertToTable(context.Background(), &unstructured.UnstructuredList{}, nil)
	return wire.Table{Columns: empty.ColumnDefinitions, Row: row(func(data []byte) (*metav1.Table, error) {
		tree, err := object.Decode(data)
		if err != nil {
			return nil, err
		}
		return convertor.ConvertToTable(context.Background(), &unstructured.Unstructured{Object: tree}, nil)
	})}
}

// row gives no cells for an object that cannot be printed. Printers count on validation, which a member may have skipped.
func row(printer func([]byte) (*metav1.Table, error)) func([]byte) metav1.TableRow {
	return func(data []byte) metav1.TableRow {
		defer func() { _ = recover() }()
		if table, err := printer(data); err == nil && len(table.Rows) == 1 {
			return table.Rows[0]
		}
		return metav1.TableRow{}
	}
}
