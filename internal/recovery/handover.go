package recovery

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

var (
	errNoStray = errors.New("it has changed since it was listed; run the command again")
	errNotSent = errors.New("it bears the hub's mark, but Atoll wrote none of its fields; release it instead")
	errPaused  = errors.New("the hub is paused, and writes to no member; run atoll resume first, which leaves this object alone")
)

// handOver adopts or releases a stray, and names the ManifestWork of one that is adopted.
func (d *Desk) handOver(ctx context.Context, h *v1alpha1.Handover, caller user.Info, dryRun []string) error {
	ref, conn := d.searches.locate(ctx, h.Stray)
	if conn == nil {
		return conflict(errNoStray)
	}
	client := conn.Client()
	live, err := client.Get(ctx, ref)
	switch {
	case apierrors.IsNotFound(err), err == nil && (live.UID != h.Stray.UID || !marked(live, d.Mark)):
		return conflict(errNoStray)
	case err != nil:
		return fromMember(err)
	case h.Adopt:
		manifest, err := sentPart(ctx, client, ref, live)
		if errors.Is(err, errNotSent) {
			return conflict(err)
		} else if err != nil {
			return fromMember(err)
		}
		h.Work = workName(ref, live.UID)
		return d.createWork(ctx, h, manifest, caller, dryRun)
	case len(dryRun) > 0:
		return nil
	case d.Pause.On():
		return conflict(errPaused)
	}
	return fromMember(release(ctx, client, ref, live.UID))
}

func release(ctx context.Context, client mirror.Client, ref object.Ref, uid types.UID) error {
	_, err := client.Patch(ctx, ref, "", types.MergePatchType, object.Tree{"metadata": object.Tree{
		"uid":         uid,
		"labels":      object.Tree{atoll.HubLabel: nil},
		"annotations": object.Tree{atoll.DigestAnnotation: nil, atoll.PullSecretsAnnotation: nil},
	}})
	return err
}

// createWork gives a stray the one kind of source that names a single cluster, and so can spread it nowhere.
// It acts as the caller, whose rights bound what is read and placed.
func (d *Desk) createWork(ctx context.Context, h *v1alpha1.Handover, manifest object.Tree, caller user.Info, dryRun []string) error {
	config := rest.CopyConfig(d.Hub)
	config.Impersonate = rest.ImpersonationConfig{UserName: caller.GetName(), UID: caller.GetUID(), Groups: caller.GetGroups(), Extra: caller.GetExtra()}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	work := &unstructured.Unstructured{Object: object.Tree{
		"apiVersion": workv1.GroupVersion.String(), "kind": "ManifestWork", "metadata": object.Tree{"name": h.Work},
		"spec": object.Tree{"workload": object.Tree{"manifests": []any{manifest}}},
	}}
	works := client.Resource(schema.GroupVersion(workv1.GroupVersion).WithResource("manifestworks")).Namespace(h.Stray.Cluster)
	if _, err := works.Create(ctx, work, metav1.CreateOptions{DryRun: dryRun}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// workName is the same each time for one object, so that adopting it twice makes one work.
func workName(ref object.Ref, uid types.UID) string {
	sum := sha256.Sum256([]byte(uid))
	name := strings.ToLower(fmt.Sprintf("adopted-%.16s-%.28s-%x", ref.Kind, ref.Name, sum[:4]))
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Sprintf("adopted-%x", sum[:4])
	}
	return name
}

func conflict(why error) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusConflict, Reason: metav1.StatusReasonConflict, Message: why.Error()}}
}

// fromMember keeps a member's answer from passing for the hub's own.
func fromMember(err error) error {
	if err == nil {
		return nil
	}
	return apierrors.NewServiceUnavailable("the member failed: " + phrase.Quote(err.Error()))
}
