package doctor

import (
	"context"
	"maps"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

var reviews = object.Ref{Resource: object.Resource{Group: authorizationv1.GroupName, Version: "v1", Plural: "selfsubjectaccessreviews"}}

type right = authorizationv1.ResourceAttributes

// checkRights costs one request on a member where the hub has every right.
func (c *chart) checkRights(ctx context.Context, conn *member.Conn, needs map[object.Resource]object.Ref) error {
	if all, err := allowed(ctx, conn, right{Verb: "*", Group: "*", Resource: "*"}); all || err != nil {
		return err
	}
	var lacking []string
	for _, r := range rightsFor(slices.Collect(maps.Values(needs))) {
		if has, err := allowed(ctx, conn, r); err != nil {
			return err
		} else if !has {
			lacking = append(lacking, r.Verb+" "+schema.GroupResource{Group: r.Group, Resource: r.Resource}.String())
		}
	}
	if slices.Sort(lacking); len(lacking) > 0 {
		c.note(fault, "rights", "add that to the role of the hub, or of its agent, on the member", "The hub may not %s there.", phrase.List(slices.Compact(lacking)))
	}
	return nil
}

// rightsFor returns those that it takes to count a member's capacity, and to keep some objects on it.
func rightsFor(objects []object.Ref) (rights []right) {
	for _, verb := range []string{"list", "watch"} {
		rights = append(rights, right{Verb: verb, Resource: "nodes"}, right{Verb: verb, Resource: "pods"})
	}
	for _, o := range objects {
		for _, verb := range []string{"list", "watch"} {
			rights = append(rights, right{Verb: verb, Group: o.Group, Resource: o.Plural})
		}
		for _, verb := range []string{"get", "create", "patch", "delete"} {
			// A narrow role leaves that out on purpose, and the Namespace is then released.
			if verb != "delete" || o.GroupKind() != kind.Namespace {
				rights = append(rights, right{Verb: verb, Group: o.Group, Resource: o.Plural, Namespace: o.Namespace})
			}
		}
	}
	return rights
}

func allowed(ctx context.Context, conn *member.Conn, r right) (bool, error) {
	question, err := object.Encode(object.Tree{"spec": authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &r}})
	if err != nil {
		return false, err
	}
	var answer authorizationv1.SelfSubjectAccessReview
	reply, err := conn.Client().Create(ctx, reviews, question)
	if err == nil {
		err = object.Unmarshal(reply.JSON, &answer)
	}
	return answer.Status.Allowed, err
}
