package insight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	kubectl "k8s.io/kubectl/pkg/util"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/mirror"
)

// rehearsers is how many dry runs of one plan are under way at once.
const rehearsers = 8

// rehearsal sends the hub what kubectl would, as the caller and as dry runs.
type rehearsal struct {
	*caller
	spec *v1alpha1.PlanSpec
}

// run settles each write. Namespaces and definitions go first, since the others may count on them.
func (r rehearsal) run(ctx context.Context, writes []*write) error {
	containers := slices.DeleteFunc(slices.Clone(writes), func(w *write) bool { return !kind.IsContainer(w.ref.GroupKind()) })
	if err := r.each(ctx, containers, r.Client.As(r.impersonation())); err != nil {
		return err
	}
	as := r.impersonation()
	as.Extra = maps.Collect(maps.All(as.Extra))
	for _, w := range containers {
		if w.ref.GroupKind() == kind.Namespace && w.stored == nil && w.result != nil {
			as.Extra[plannedNamespaces] = append(as.Extra[plannedNamespaces], w.ref.Name)
		}
	}
	return r.each(ctx, slices.DeleteFunc(slices.Clone(writes), func(w *write) bool { return kind.IsContainer(w.ref.GroupKind()) }), r.Client.As(as))
}

func (r rehearsal) each(ctx context.Context, writes []*write, hub mirror.Client) error {
	workqueue.ParallelizeUntil(ctx, rehearsers, len(writes), func(i int) { writes[i].err = r.rehearse(ctx, hub, writes[i]) })
	if err := ctx.Err(); err != nil {
		return err
	}
	return refusal(writes)
}

func (r rehearsal) rehearse(ctx context.Context, hub mirror.Client, w *write) (err error) {
	if w.stored, err = hub.Get(ctx, w.ref); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if needed := w.needs(); !r.spec.Delete && !r.authorized(ctx, needed) {
		return apierrors.NewForbidden(needed.resource, w.ref.Name, fmt.Errorf("you may not %s it", needed.verb))
	}
	var reply mirror.Reply
	switch {
	case r.spec.Delete && w.stored == nil:
		reply.Warnings = []string{"the hub does not have it"}
	case r.spec.Delete:
		reply, err = hub.DryRun(ctx, http.MethodDelete, w.ref, nil, "", nil)
		reply.Object = w.stored
	case w.definition != nil && w.definition.changes():
		reply.Object, err = w.applyUnserved()
	case r.spec.ServerSide:
		reply, err = r.applyServerSide(ctx, hub, w)
	default:
		reply, err = r.apply(ctx, hub, w)
	}
	w.result, w.warnings = reply.Object, reply.Warnings
	return err
}

// needs returns the right that applying the object takes. It is checked before any work is done for the caller.
func (w *write) needs() right {
	needed := right{"patch", schema.GroupResource{Group: w.ref.Group, Resource: w.ref.Plural}, w.ref.Namespace, w.ref.Name}
	if w.stored == nil {
		needed.verb, needed.name = "create", ""
	}
	return needed
}

func (r rehearsal) query(manager string) url.Values {
	return url.Values{"fieldManager": {cmp.Or(r.spec.FieldManager, manager)}, "fieldValidation": {metav1.FieldValidationStrict}}
}

func (r rehearsal) applyServerSide(ctx context.Context, hub mirror.Client, w *write) (mirror.Reply, error) {
	body, err := w.manifest.MarshalJSON()
	if err != nil {
		return mirror.Reply{}, err
	}
	query := r.query("kubectl")
	query.Set("force", strconv.FormatBool(r.spec.ForceConflicts))
	return hub.DryRun(ctx, http.MethodPatch, w.ref, query, string(types.ApplyYAMLPatchType), body)
}

// apply is client-side, as is kubectl's by default. The reply is empty if there is nothing to send.
func (r rehearsal) apply(ctx context.Context, hub mirror.Client, w *write) (mirror.Reply, error) {
	query := r.query("kubectl-client-side-apply")
	modified, err := w.annotated()
	if err != nil {
		return mirror.Reply{}, err
	}
	if w.stored == nil {
		return hub.DryRun(ctx, http.MethodPost, w.ref, query, "application/json", modified)
	}
	patchType, patch, err := w.patch(modified)
	if err != nil || string(patch) == "{}" {
		return mirror.Reply{}, err
	}
	return hub.DryRun(ctx, http.MethodPatch, w.ref, query, string(patchType), patch)
}

// annotated returns the manifest with its record of itself.
func (w *write) annotated() ([]byte, error) {
	return kubectl.GetModifiedConfiguration(w.manifest, true, unstructured.UnstructuredJSONScheme)
}

// patch returns the three-way patch from the stored object to a manifest.
func (w *write) patch(modified []byte) (patchType types.PatchType, patch []byte, err error) {
	defer func() {
		// The library panics on a list whose keys cannot be compared.
		if recover() != nil {
			err = apierrors.NewBadRequest("it cannot be merged with the hub's; check the keys of its lists")
		}
	}()
	original := []byte(w.stored.Annotations[corev1.LastAppliedConfigAnnotation])
	if typed, unknown := scheme.Scheme.New(w.ref.GroupVersionKind()); unknown != nil {
		patchType = types.MergePatchType
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, w.stored.JSON)
	} else if fields, failed := strategicpatch.NewPatchMetaFromStruct(typed); failed != nil {
		err = failed
	} else {
		patchType = types.StrategicMergePatchType
		patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, w.stored.JSON, fields, true)
	}
	if err != nil {
		return "", nil, apierrors.NewBadRequest(fmt.Sprintf("it cannot be merged with the hub's: %v", err))
	}
	return patchType, patch, nil
}
