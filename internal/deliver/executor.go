package deliver

import (
	"context"
	"fmt"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// clearanceLife is how long a member's consent is trusted, so that a busy object costs few reviews.
const clearanceLife = 10 * time.Second

var accessReviews = object.Ref{Resource: object.Resource{
	Group: authorizationv1.GroupName, Version: "v1", Kind: "SubjectAccessReview", Plural: "subjectaccessreviews",
}}

// clearance is the member's last consent to a want.
type clearance struct {
	want  Want
	until time.Time
}

// authorize asks the member whether the executor could carry out the want itself.
// A release needs no consent, since it only takes the hub's own marks off.
func (a *attempt) authorize(ctx context.Context) error {
	if a.Executor == "" || a.clearance != nil && a.clearance.want == a.Want && a.now.Before(a.clearance.until) {
		return nil
	}
	for _, verb := range a.verbs() {
		if err := a.review(ctx, verb); err != nil {
			return err
		}
	}
	if a.Action == Apply && a.Manifest != nil {
		if err := a.forbidEscalation(ctx, a.Manifest.JSON); err != nil {
			return err
		}
	}
	a.clearance = &clearance{a.Want, a.now.Add(clearanceLife)}
	return nil
}

func (a *attempt) verbs() []string {
	switch {
	case a.Action == Delete:
		return []string{"delete"}
	case a.Action == Observe || a.Manifest == nil:
		return []string{"get"}
	case a.how.Stays:
		return []string{"create", "update", "patch", "get"}
	}
	return []string{"create", "update", "patch", "get", "delete"}
}

func (a *attempt) review(ctx context.Context, verb string) error {
	question, err := object.Encode(object.Tree{"spec": authorizationv1.SubjectAccessReviewSpec{
		User: a.Executor, Groups: groupsOf(a.Executor),
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: a.Group, Version: a.Version, Resource: a.Plural, Namespace: a.Namespace, Name: a.Name,
		},
	}})
	if err != nil {
		return err
	}
	var answer authorizationv1.SubjectAccessReview
	reply, err := a.client.Create(ctx, accessReviews, question)
	if err == nil {
		err = object.Unmarshal(reply.JSON, &answer)
	}
	if err != nil {
		return fmt.Errorf("cannot check the executor's rights: %w", err)
	}
	if !answer.Status.Allowed {
		return refused{ExecutorRefused, fmt.Sprintf("%s%s may not %s it; grant that on the member", atoll.ExecutorRefused, a.Executor, verb)}
	}
	return nil
}

// groupsOf returns the groups that a member puts a user in by its name alone.
func groupsOf(user string) []string {
	groups := []string{"system:authenticated"}
	if account, ok := strings.CutPrefix(user, "system:serviceaccount:"); ok {
		namespace, _, _ := strings.Cut(account, ":")
		groups = append(groups, "system:serviceaccounts", "system:serviceaccounts:"+namespace)
	}
	return groups
}

// forbidEscalation has the member judge an RBAC object as if the executor wrote it, since no review tells
// whether it grants more than the executor has. That check comes before the one for a taken name.
func (a *attempt) forbidEscalation(ctx context.Context, manifest []byte) error {
	if a.Group != rbacv1.GroupName {
		return nil
	}
	switch err := a.client.Rehearse(ctx, a.Executor, a.Ref, manifest); {
	case err == nil, apierrors.IsAlreadyExists(err):
		return nil
	case apierrors.IsForbidden(err):
		return refused{ExecutorRefused, atoll.ExecutorRefused + phrase.Quote("could not write it: "+err.Error())}
	default:
		return fmt.Errorf("cannot check it for escalation: %w", err)
	}
}
