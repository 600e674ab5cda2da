package storage

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/klog/v2"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/rollout"
)

// steering is the subresource for one verb, so that RBAC can grant each apart.
type steering struct {
	rollouts *storage
	verb     api.RolloutVerb
}

func (steering) New() runtime.Object { return &api.RolloutRequest{} }
func (steering) Destroy()            {}

func (s steering) Create(ctx context.Context, name string, sent runtime.Object, admit rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	body := sent.(*api.RolloutRequest)
	if s.verb == api.RolloutApprove && (body.Revision == "" || body.Stage == "") {
		return nil, apierrors.NewBadRequest("an approval must name the revision and the stage that it is for")
	}
	if err := admit(ctx, sent); err != nil {
		return nil, err
	}
	e, outcome, err := s.rollouts.find(ctx, name)
	if err != nil {
		return nil, err
	}
	asked, source := rollout.Request{Verb: s.verb, Revision: body.Revision, Stage: body.Stage}, outcome.Record.Source.Key()
	if len(options.DryRun) > 0 {
		if err := asked.Check(outcome.Rollout); err != nil {
			return nil, s.refuse(name, err)
		}
		return sent, nil
	}

	err = e.Steer(ctx, source, asked)
	if _, refused := errors.AsType[engine.Refusal](err); refused {
		return nil, s.refuse(name, err)
	} else if errors.Is(err, engine.ErrNoRollout) {
		return nil, apierrors.NewNotFound(s.rollouts.resource(), name)
	} else if err != nil {
		return nil, apierrors.NewServiceUnavailable("the request was not carried out (" + err.Error() + "); try again")
	}
	caller, _ := request.UserFrom(ctx)
	klog.FromContext(ctx).Info("A rollout was steered", "verb", s.verb, "source", source, "revision", outcome.Rollout.Revision, "user", caller.GetName())
	return sent, nil
}

// refuse returns a Conflict in the rollout's own words.
func (s steering) refuse(name string, why error) error {
	conflict := apierrors.NewConflict(s.rollouts.resource(), name, why)
	conflict.ErrStatus.Message = why.Error()
	return conflict
}
