package ocm

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/internal/check"
	"atoll.dev/atoll/api/karmada/policy"
)

const (
	// MaxManifestBytes bounds the JSON of a work's manifests together.
	MaxManifestBytes = 500 * 1024
	// MaxNameLength leaves room in an AppliedManifestWork's name for the hub's hash, in hex, and a dash.
	MaxNameLength = check.MaxNameBytes - 2*sha256.Size - 1

	// maxManifests leaves room in the store for the status, which has an entry for each.
	maxManifests = 1000
)

// Validate checks the name and the spec of a defaulted work. Its errors quote nothing of a manifest but its identity.
func Validate(work *workv1.ManifestWork) field.ErrorList {
	metadata := field.NewPath("metadata")
	_, ofSet := work.Labels[SetLabel]
	errs := slices.Concat(
		validateResolution(metadata, work.Annotations),
		validateSpec(field.NewPath("spec"), &work.Spec),
		refuse(ofSet, metadata.Child("labels").Key(SetLabel), "the hub shows a set's works without storing them; apply the set, or remove the label"),
		refuse(strings.HasSuffix(work.Name, SetWorkSuffix), metadata.Child("name"), "a name that ends in "+SetWorkSuffix+" is that of a set's work; choose another"),
	)
	if len(work.Name) > MaxNameLength {
		errs = append(errs, field.Invalid(metadata.Child("name"), work.Name,
			fmt.Sprintf("must have at most %d characters, to fit in the name of the member's AppliedManifestWork", MaxNameLength)))
	}
	return errs
}

func validateSpec(path *field.Path, spec *workv1.ManifestWorkSpec) field.ErrorList {
	return slices.Concat(
		validateManifests(path.Child("workload", "manifests"), spec.Workload.Manifests),
		check.Each(path.Child("manifestConfigs"), spec.ManifestConfigs, maxManifests, validateConfig),
		validateDeleteOption(path.Child("deleteOption"), spec.DeleteOption),
		validateExecutor(path.Child("executor", "subject"), spec.Executor),
	)
}

func validateManifests(path *field.Path, manifests []workv1.Manifest) field.ErrorList {
	size := 0
	for _, manifest := range manifests {
		size += len(manifest.Raw)
	}
	switch {
	case len(manifests) == 0:
		return field.ErrorList{field.Required(path, "a work needs at least one manifest; to remove the last, delete the work")}
	case size > MaxManifestBytes:
		return field.ErrorList{field.Forbidden(path,
			fmt.Sprintf("the manifests have %d bytes, and the limit is %d bytes; split them among several works", size, MaxManifestBytes))}
	}
	listed := map[identity]*field.Path{}
	return check.Each(path, manifests, maxManifests, func(path *field.Path, manifest workv1.Manifest) field.ErrorList {
		id, errs := identify(path, manifest.Raw)
		if len(errs) > 0 {
			return errs
		}
		if first := listed[id]; first != nil {
			return field.ErrorList{field.Forbidden(path, fmt.Sprintf("duplicate of %s, which is also %s %q; list each object once, at one version", first, id.kind.Kind, id.name))}
		}
		listed[id] = path
		return nil
	})
}

// identity leaves out the version, since all versions of a kind show the same objects.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identify(path *field.Path, manifest []byte) (identity, field.ErrorList) {
	var head metav1.PartialObjectMetadata
	if err := json.Unmarshal(manifest, &head); err != nil {
		return identity{}, field.ErrorList{field.Invalid(path, field.OmitValueType{}, malformed(err))}
	}
	metadata := path.Child("metadata")
	errs := slices.Concat(
		check.Kind(path, head.APIVersion, head.Kind),
		check.Name(path.Child("kind"), head.Kind),
		check.Required(metadata.Child("name"), head.Name != ""),
		check.Name(metadata.Child("name"), head.Name),
		check.Syntax(metadata.Child("name"), head.Name, content.IsPathSegmentName),
		validateResolution(metadata, head.Annotations),
	)
	if head.Namespace != "" {
		errs = append(errs, check.Syntax(metadata.Child("namespace"), head.Namespace, content.IsDNS1123Label)...)
	}
	if head.GenerateName != "" {
		errs = append(errs, field.Forbidden(metadata.Child("generateName"), "a work finds its objects again by name; set only metadata.name"))
	}
	return identity{head.GroupVersionKind().GroupKind(), head.Namespace, head.Name}, errs
}

func validateResolution(metadata *field.Path, annotations map[string]string) field.ErrorList {
	const key = policy.ConflictResolutionAnnotation
	return check.OneOf(metadata.Child("annotations").Key(key), annotations[key], "overwrite", "abort")
}

// malformed says where a manifest is wrong. The decoder's own message might quote it.
func malformed(err error) string {
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok && mismatch.JSONPointer != "" {
		return fmt.Sprintf("the value at %.200q has the wrong type or format", mismatch.JSONPointer)
	}
	return "must be a Kubernetes object that gives no field twice"
}

func validateDeleteOption(path *field.Path, option *workv1.DeleteOption) field.ErrorList {
	if option == nil {
		return nil
	}
	errs := check.OneOf(path.Child("propagationPolicy"), option.PropagationPolicy,
		workv1.DeletePropagationPolicyTypeForeground, workv1.DeletePropagationPolicyTypeOrphan, workv1.DeletePropagationPolicyTypeSelectivelyOrphan)
	if ttl := option.TTLSecondsAfterFinished; ttl != nil {
		errs = append(errs, check.AtLeast(path.Child("ttlSecondsAfterFinished"), *ttl, 0)...)
	}
	if option.SelectivelyOrphan == nil {
		return errs
	}
	return append(errs, check.Each(path.Child("selectivelyOrphans", "orphaningRules"), option.SelectivelyOrphan.OrphaningRules, maxManifests,
		func(path *field.Path, rule workv1.OrphaningRule) field.ErrorList {
			return validateIdentifier(path, workv1.ResourceIdentifier(rule))
		})...)
}

func validateExecutor(path *field.Path, executor *workv1.ManifestWorkExecutor) field.ErrorList {
	if executor == nil {
		return nil
	}
	errs := check.RequiredOneOf(path.Child("type"), executor.Subject.Type, workv1.ExecutorSubjectTypeServiceAccount)
	account, path := executor.Subject.ServiceAccount, path.Child("serviceAccount")
	if account == nil {
		return append(errs, field.Required(path, "name the ServiceAccount on the member"))
	}
	return slices.Concat(errs,
		check.Syntax(path.Child("namespace"), account.Namespace, content.IsDNS1123Subdomain),
		check.Syntax(path.Child("name"), account.Name, content.IsDNS1123Subdomain),
	)
}
