package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
)

const (
	searchTimeout = time.Minute
	// mostStrays and mostNameBytes bound what one member can make the hub remember.
	mostStrays    = 10_000
	mostNameBytes = 1024

	receipts = "appliedmanifestworks.work.open-cluster-management.io"
)

var errTooMany = fmt.Errorf("it has over %d such objects; see to those that are listed first", mostStrays)

type stray struct {
	object.Ref
	uid types.UID
}

// search returns the objects on a member that bear a mark and are not known, even if it fails part of the way.
// It goes through every kind, since the backup may know nothing of the one that matters.
func search(ctx context.Context, conn *member.Conn, mark string, known func(object.Key) bool) (strays []stray, _ error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	apis, err := discovery.NewDiscoveryClientForConfigAndClient(conn.Config, conn.HTTP)
	if err != nil {
		return nil, err
	}
	lists, failure := apis.ServerPreferredResourcesWithContext(ctx)
	for _, resource := range object.Resources(lists, "list", "patch") {
		if resource.Kind == "Event" && (resource.Group == "" || resource.Group == "events.k8s.io") {
			continue
		}
		_, err := conn.Client().List(ctx, resource, "", atoll.HubLabel+"="+mark, func(o *object.Object) error {
			ref := object.Ref{Resource: resource, Namespace: o.Namespace, Name: o.Name}
			switch {
			case !marked(o, mark) || isBookkeeping(ref) || known(ref.Key()):
			case len(strays) == mostStrays:
				return errTooMany
			case len(o.Namespace)+len(o.Name)+len(o.UID)+len(resource.Group)+len(resource.Kind) <= mostNameBytes:
				strays = append(strays, stray{ref, o.UID})
			}
			return nil
		})
		// What the hub may not list, it cannot have delivered.
		if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			if failure = cmp.Or(failure, err); errors.Is(err, errTooMany) || ctx.Err() != nil {
				break
			}
		}
	}
	return strays, failure
}

// marked needs both marks, since controllers copy labels or annotations to what they derive.
func marked(o *object.Object, mark string) bool {
	return o.Labels[atoll.HubLabel] == mark && o.Annotations[atoll.DigestAnnotation] != "" && !o.Deleting()
}

// isBookkeeping picks out the receipts of works and their definition, which own nothing and are no user's.
func isBookkeeping(ref object.Ref) bool {
	return ref.Plural+"."+ref.Group == receipts || ref.Kind == "CustomResourceDefinition" && ref.Name == receipts
}
