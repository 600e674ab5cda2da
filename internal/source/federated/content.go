package federated

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"atoll.dev/atoll/api/karmada/policy"
	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
)

// content is what a federated object's spec comes to. It is never changed.
type content struct {
	// from, namespace and configured are what it was made from. Only a FederatedNamespace has a namespace.
	from       object.Meta
	namespace  *object.Object
	configured object.Resource
	renderer   *render.Renderer

	spec *api.Spec
	// patches are the overrides by cluster, and counts the replicas that they set.
	patches map[string][]api.Patch
	counts  map[string]int32
	target  object.Ref
	// manifest is nil if failure says why there is none. A warning names what it lacks.
	manifest         *render.Manifest
	failure, warning string
	workload         kind.Workload
}

// render brings the subject's content up to date.
func (t *subject) render() (err error) {
	c := &content{from: t.Meta, configured: resourceOf(t.config.TargetType), renderer: &t.source.options.Renderer}
	if t.placesNamespace() {
		namespace, err := t.hubNamespace()
		if err != nil {
			return err
		}
		c.namespace = namespace.Object
	}
	if last := t.content; last != nil && last.from.SameContent(&c.from) && last.namespace == c.namespace && last.configured == c.configured {
		return nil
	}

	if c.spec, err = custody.Spec[api.Spec](t.Object); err != nil {
		return err
	}
	if c.target = (object.Ref{Resource: c.configured, Name: t.Name}); t.config.TargetType.Namespaced() {
		c.target.Namespace = t.Namespace
	}
	if err := c.build(); err != nil {
		c.failure = phrase.Quote("the template cannot be used: " + err.Error())
	}
	t.content = c
	return nil
}

func (c *content) build() error {
	c.patches, c.counts = indexOverrides(c.spec.Overrides)
	tree, err := c.template()
	if err != nil {
		return err
	}
	if written := object.At[string](tree, "apiVersion"); written != "" {
		gv, err := schema.ParseGroupVersion(written)
		if err != nil || gv.Group != c.target.Group || len(validation.IsDNS1035Label(gv.Version)) > 0 {
			return fmt.Errorf("its apiVersion must be %s, or another version of that group", c.target.APIVersion())
		}
		c.target.Version = gv.Version
	}
	if fields := tiesOf(tree); fields != "" {
		c.warning = "the template's " + fields + " are not sent"
	}
	if err := c.identify(tree); err != nil {
		return err
	}
	// A template whose Pods cannot be read is for members to refuse.
	c.workload, _ = kind.Of(c.target.GroupKind()).Workload(tree)
	manifest, err := c.literal(tree)
	if err == nil {
		c.manifest = manifest
	}
	return err
}

// template returns the template as it was written.
func (c *content) template() (object.Tree, error) {
	if len(c.spec.Template) == 0 || string(c.spec.Template) == "null" {
		return object.Tree{}, nil
	}
	tree, err := object.Decode(c.spec.Template)
	if err != nil {
		return nil, errors.New("it is not an object")
	}
	return tree, nil
}

// identify gives a template its identity. Of its own metadata it keeps the labels and the annotations.
func (c *content) identify(tree object.Tree) error {
	inherited, err := c.inherited()
	if err != nil {
		return err
	}
	metadata := object.Tree{"name": c.target.Name}
	if c.target.Namespace != "" {
		metadata["namespace"] = c.target.Namespace
	}
	for _, group := range []string{"labels", "annotations"} {
		pairs := object.Tree{}
		maps.Copy(pairs, object.At[object.Tree](inherited, "metadata", group))
		maps.Copy(pairs, object.At[object.Tree](tree, "metadata", group))
		metadata[group] = pairs
	}
	tree["apiVersion"], tree["kind"], tree["metadata"] = c.target.APIVersion(), c.target.Kind, metadata
	return nil
}

// inherited returns the hub's Namespace as it would go to members by itself,
// since they must go on enforcing its labels whoever federates it.
func (c *content) inherited() (object.Tree, error) {
	if c.namespace == nil {
		return nil, nil
	}
	automatic, err := c.renderer.Render(namespaces, kind.Of(kind.Namespace), c.namespace)
	if err != nil {
		return nil, err
	}
	tree, err := object.Decode(automatic.JSON)
	object.Remove(tree, []string{"metadata", "labels"}, policy.SkipAutoPropagationLabel)
	return tree, err
}

func (c *content) literal(tree object.Tree) (*render.Manifest, error) {
	return c.renderer.Literal(c.target, kind.Of(c.target.GroupKind()), tree)
}

// replicas returns the number that the object's own spec gives a cluster.
func (c *content) replicas(cluster string) int32 {
	if n, overridden := c.counts[cluster]; overridden && c.workload.Is {
		return n
	}
	return c.workload.Replicas
}

// layout is a digest of all in the spec that a preference overrules.
func (c *content) layout() string {
	return digest(c.spec.Placement, c.workload.Replicas, c.counts)
}

func digest(parts ...any) string {
	// All that is passed here was decoded from JSON, or is plain numbers and names.
	data, _ := object.Encode(parts)
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// tiesOf names the metadata that would bind a copy to things on its member, which is never sent.
func tiesOf(tree object.Tree) (fields string) {
	for _, field := range []string{"finalizers", "ownerReferences"} {
		if len(object.At[[]any](tree, "metadata", field)) > 0 {
			fields = phrase.Join(" and ", fields, field)
		}
	}
	return fields
}
