package federated

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"atoll.dev/atoll/api/internal/check"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/api/kubefed/scheduling"
)

const (
	maxClusters  = 5000
	maxPatches   = 1000
	maxPathBytes = 1024
)

// templateHead is what the hub reads of a template at admission.
type templateHead struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
		Finalizers  []string          `json:"finalizers"`
	} `json:"metadata"`
}

func (s *Spec) head() (head templateHead, err error) {
	if len(s.Template) > 0 {
		err = json.Unmarshal(s.Template, &head)
	}
	return head, err
}

// Validate checks what the schema cannot. Its errors quote no template and no override's value.
func (o *Object) Validate() field.ErrorList {
	path, clusters := field.NewPath("spec"), check.Seen{}
	errs := slices.Concat(
		o.Spec.Placement.validate(path.Child("placement")),
		check.Each(path.Child("overrides"), o.Spec.Overrides, maxClusters, func(path *field.Path, override Override) field.ErrorList {
			return append(override.validate(path), clusters.Once(path.Child("clusterName"), override.ClusterName)...)
		}),
	)
	if _, err := o.Spec.head(); err != nil {
		errs = append(errs, field.Invalid(path.Child("template"), field.OmitValueType{},
			"its apiVersion, kind and metadata must have the usual types; put quotes around a label or annotation that looks like a number or a boolean"))
	}
	if o.Spec.RetainReplicas && lacksReplicas(o.Kind) {
		errs = append(errs, field.Forbidden(path.Child("retainReplicas"), fmt.Sprintf("a %s has no replicas; leave the field out", o.Kind)))
	}
	return errs
}

func lacksReplicas(kind string) bool {
	return kind != scheduling.FederatedDeployment && kind != scheduling.FederatedReplicaSet &&
		slices.ContainsFunc(Defaults, func(spec core.FederatedTypeConfigSpec) bool { return spec.FederatedType.Kind == kind })
}

// validate passes over a selector that a list of clusters overrules, as KubeFed does.
func (p *Placement) validate(path *field.Path) field.ErrorList {
	if p.Clusters == nil {
		return check.LabelSelector(path.Child("clusterSelector"), p.ClusterSelector)
	}
	return check.Each(path.Child("clusters"), p.Clusters, maxClusters, func(path *field.Path, cluster ClusterReference) field.ErrorList {
		return validateClusterName(path.Child("name"), cluster.Name)
	})
}

func validateClusterName(path *field.Path, name string) field.ErrorList {
	return append(check.Required(path, name != ""), check.Name(path, name)...)
}

func (o Override) validate(path *field.Path) field.ErrorList {
	paths := check.Seen{}
	return append(
		validateClusterName(path.Child("clusterName"), o.ClusterName),
		check.Each(path.Child("clusterOverrides"), o.ClusterOverrides, maxPatches, func(path *field.Path, p Patch) field.ErrorList {
			return append(check.OneOf(path.Child("op"), p.Op, Add, Remove, Replace), validatePointer(path.Child("path"), p.Path, paths)...)
		})...)
}

func validatePointer(path *field.Path, pointer string, seen check.Seen) field.ErrorList {
	switch {
	case len(pointer) > maxPathBytes:
		return field.ErrorList{field.TooLong(path, pointer, maxPathBytes)}
	case !strings.HasPrefix(pointer, "/"):
		return field.ErrorList{field.Invalid(path, pointer, "must be a JSON pointer to a field, such as /spec/replicas")}
	case within(pointer, "/apiVersion", "/kind", "/status"):
		return field.ErrorList{field.Invalid(path, pointer, "an override cannot change an object's apiVersion, kind or status; leave it out")}
	case within(pointer, "/metadata") && !within(pointer, "/metadata/labels", "/metadata/annotations"):
		return field.ErrorList{field.Invalid(path, pointer, "of an object's metadata, an override can change only /metadata/labels and /metadata/annotations")}
	}
	return seen.Once(path, pointer)
}

// within reports whether a pointer leads to one of the fields, or into it.
func within(pointer string, fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(pointer+"/", field+"/") })
}

// Warnings name what a valid object says to no effect. KubeFed accepts the same, so its manifests still apply.
func (o *Object) Warnings() []string {
	var warnings []string
	if o.Kind == NamespaceKind && o.Name != o.Namespace {
		warnings = append(warnings, fmt.Sprintf("a %s has no effect unless it is named after its namespace, which is %q", NamespaceKind, o.Namespace))
	}
	head, _ := o.Spec.head()
	if name := head.Metadata.Name; name != "" && name != o.Name {
		warnings = append(warnings, "spec.template.metadata.name has no effect: the copies have the federated object's name")
	}
	if namespace := head.Metadata.Namespace; namespace != "" && namespace != o.Namespace {
		warnings = append(warnings, "spec.template.metadata.namespace has no effect: the copies are in the federated object's namespace")
	}
	if len(head.Metadata.Finalizers) > 0 {
		warnings = append(warnings, "spec.template.metadata.finalizers has no effect: finalizers are left to the members")
	}
	return warnings
}
