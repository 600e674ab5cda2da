package insight

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"

	"atoll.dev/atoll/internal/object"
)

// definition is one version of a CustomResourceDefinition in a plan's input. The hub cannot dry-run an
// object against a schema that it does not have yet, so the API server's own steps are taken here.
type definition struct {
	crd    *write
	schema func() (*compiled, error)
}

type compiled struct {
	*structural.Structural
	validator validation.SchemaValidator
}

// define adds the kinds of a definition. One that cannot be read adds none, and its dry run says why.
func define(kinds map[schema.GroupVersionKind]*served, w *write) {
	var crd apiextensionsv1.CustomResourceDefinition
	if runtime.DefaultUnstructuredConverter.FromUnstructured(w.manifest.Object, &crd) != nil {
		return
	}
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		if resource := (object.Resource{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind, Plural: crd.Spec.Names.Plural}); version.Served {
			kinds[resource.GroupVersionKind()] = &served{
				Resource: resource, namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
				definition: &definition{crd: w, schema: sync.OnceValues(func() (*compiled, error) { return compile(version.Schema) })},
			}
		}
	}
}

// changes reports whether the hub's definition, which has been rehearsed, would be another.
func (d *definition) changes() bool {
	return d.crd.result != nil && (d.crd.stored == nil || d.crd.stored.Generation != d.crd.result.Generation)
}

func compile(written *apiextensionsv1.CustomResourceValidation) (*compiled, error) {
	if written == nil || written.OpenAPIV3Schema == nil {
		return nil, errors.New("its definition has no schema")
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(written.OpenAPIV3Schema, &internal, nil); err != nil {
		return nil, err
	}
	shape, err := structural.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(&internal)
	return &compiled{shape, validator}, err
}

// applyUnserved stands in for the dry run of an object whose definition the plan changes.
func (w *write) applyUnserved() (*object.Object, error) {
	tree, err := w.merged()
	if err != nil {
		return nil, err
	}
	if err := w.definition.complete(tree); err != nil {
		return nil, err
	}
	if w.stored == nil {
		object.Set(tree, string(uuid.NewUUID()), "metadata", "uid")
	}
	return parse(tree)
}

// merged returns the stored object, if there is one, with the manifest applied.
func (w *write) merged() (object.Tree, error) {
	data, err := w.annotated()
	if err == nil && w.stored != nil {
		if _, data, err = w.patch(data); err == nil {
			data, err = jsonpatch.MergePatch(w.stored.JSON, data)
		}
	}
	if err != nil {
		return nil, err
	}
	return object.Decode(data)
}

// complete fills in an object's defaults, and checks it.
func (d *definition) complete(tree object.Tree) error {
	s, err := d.schema()
	if err != nil {
		return err
	}
	if unknown := pruning.PruneWithOptions(tree, s.Structural, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}); len(unknown) > 0 {
		return fmt.Errorf("its definition has no field %s", strings.Join(unknown, ", "))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(tree, s.Structural)
	defaulting.Default(tree, s.Structural)
	return validation.ValidateCustomResource(nil, tree, s.validator).ToAggregate()
}

func parse(tree object.Tree) (*object.Object, error) {
	data, err := object.Encode(tree)
	if err != nil {
		return nil, err
	}
	return object.Parse(data)
}
