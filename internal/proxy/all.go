package proxy

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/warning"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/phrase"
)

// maxLists is how many lists of all clusters one caller may have open, since each is held in memory.
const maxLists = 8

func admitList(open, _ int) error {
	if open < maxLists {
		return nil
	}
	return apierrors.NewTooManyRequests(fmt.Sprintf("you have %d lists of all clusters open; try again when one has ended", maxLists), 1)
}

// serveAll answers a request to the name All. It returns an error only if it has written nothing.
func (d *Door) serveAll(w http.ResponseWriter, r *http.Request, asked *request.RequestInfo, members []*member.State) error {
	switch {
	case asked.Verb == "list":
		caller, _ := request.UserFrom(r.Context())
		release, err := d.lists.Take(caller, admitList)
		if err != nil {
			return err
		}
		defer release()
		return listAll(w, r, members)
	case asked.Name == "":
		return Failure(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed,
			"cannot %s %s in all clusters at once; name a cluster in place of %s, or use /fleet to watch", asked.Verb, asked.Resource, All)
	}
	owner, err := findOwner(r, asked, members)
	if err == nil {
		Forward(w, r, owner, r.URL.Path, nil)
	}
	return err
}

// findOwner returns the one member that shows the caller the named object.
func findOwner(r *http.Request, asked *request.RequestInfo, members []*member.State) (*member.State, error) {
	const metadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	var owner *member.State
	var owners []string
	var failed []reply
	for _, reply := range askAll(r.Context(), members, &url.URL{Path: objectPath(asked)}, metadataOnly) {
		if reply.err == nil {
			owner, owners = reply.from, append(owners, reply.from.Cluster.Name)
		} else if !apierrors.IsNotFound(reply.err) {
			failed = append(failed, reply)
		}
	}
	warnOf(r.Context(), failed)
	resource := schema.GroupResource{Group: asked.APIGroup, Resource: asked.Resource}
	switch {
	case len(owners) == 1:
		return owner, nil
	case len(owners) > 1:
		return nil, Failure(http.StatusConflict, metav1.StatusReasonConflict,
			"%s %q is in the clusters %s; name one of them in place of %s", resource, asked.Name, phrase.List(owners), All)
	case len(failed) > 0 && len(failed) == len(members):
		return nil, failed[0].err
	}
	return nil, apierrors.NewNotFound(resource, asked.Name)
}

func objectPath(asked *request.RequestInfo) string {
	scope := ""
	if asked.Namespace != "" && (asked.APIGroup != "" || asked.Resource != "namespaces") {
		scope = "namespaces/" + asked.Namespace
	}
	return path.Join("/", asked.APIPrefix, asked.APIGroup, asked.APIVersion, scope, asked.Resource, asked.Name)
}

func warnOf(ctx context.Context, failed []reply) {
	for _, reply := range failed {
		warning.AddWarning(ctx, "", fmt.Sprintf("cluster %s is left out: %s", reply.from.Cluster.Name, phrase.Quote(reply.err.Error())))
	}
}
