package recovery

import (
	"context"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/registry"
)

var hubMeta = metav1.ObjectMeta{Name: v1alpha1.HubName}

// Resources returns the storage of the Recovery. desk returns the leader's, or an API error while there is none.
func Resources(desk func() (*Desk, error)) registry.Resources {
	at := lookup(desk)
	return registry.Resources{v1alpha1.GroupVersion: {
		"recoveries": recoveries{at, registry.Table[*v1alpha1.Recovery]{
			{Name: "Paused", Value: func(r *v1alpha1.Recovery) string { return strconv.FormatBool(r.Paused) }},
		}},
		"recoveries/resumption": resumption{at},
		"recoveries/strays":     strays{at},
		"recoveries/handover":   handover{at},
	}}
}

// lookup is what the storages share.
type lookup func() (*Desk, error)

func (lookup) Destroy() {}

func (l lookup) desk(name string) (*Desk, error) {
	if name != v1alpha1.HubName {
		return nil, apierrors.NewNotFound(v1alpha1.GroupVersion.WithResource("recoveries").GroupResource(), name)
	}
	return l()
}

type recoveries struct {
	lookup
	registry.Table[*v1alpha1.Recovery]
}

func (recoveries) New() runtime.Object     { return &v1alpha1.Recovery{} }
func (recoveries) NamespaceScoped() bool   { return false }
func (recoveries) GetSingularName() string { return "recovery" }

func (s recoveries) Get(_ context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	d, err := s.desk(name)
	if err != nil {
		return nil, err
	}
	restore := d.Pause.Restore()
	r := &v1alpha1.Recovery{ObjectMeta: hubMeta, Paused: restore.Paused}
	if restore.Epoch != 0 {
		r.BackedUp, r.Restored = &metav1.Time{Time: restore.BackedUp}, &metav1.Time{Time: restore.Restored}
	}
	return r, nil
}

type resumption struct{ lookup }

func (resumption) New() runtime.Object { return &v1alpha1.Resumption{} }

func (s resumption) Get(_ context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	d, err := s.desk(name)
	if err != nil {
		return nil, err
	}
	r := d.resumption()
	r.ObjectMeta = hubMeta
	return r, nil
}

func (s resumption) Create(ctx context.Context, name string, sent runtime.Object, admit rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	d, err := s.desk(name)
	if err == nil {
		err = admit(ctx, sent)
	}
	if err != nil || len(options.DryRun) > 0 || !d.Pause.On() {
		return sent, err
	}
	if err := d.Pause.Resume(ctx, d.Store); err != nil {
		return nil, apierrors.NewServiceUnavailable(err.Error())
	}
	caller, _ := request.UserFrom(ctx)
	klog.FromContext(ctx).Info("The hub was resumed", "user", caller.GetName())
	return sent, nil
}

type strays struct{ lookup }

func (strays) New() runtime.Object { return &v1alpha1.StraySearch{} }

func (s strays) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	d, err := s.desk(name)
	if err != nil {
		return nil, err
	}
	found := d.searches.ask(ctx, d.Members.All())
	found.ObjectMeta = hubMeta
	return found, nil
}

type handover struct{ lookup }

func (handover) New() runtime.Object { return &v1alpha1.Handover{} }

func (s handover) Create(ctx context.Context, name string, sent runtime.Object, admit rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	d, err := s.desk(name)
	if err == nil {
		err = admit(ctx, sent)
	}
	if err != nil {
		return nil, err
	}
	caller, _ := request.UserFrom(ctx)
	return sent, d.handOver(ctx, sent.(*v1alpha1.Handover), caller, options.DryRun)
}
