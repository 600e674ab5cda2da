package hub

import (
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/server/filters"

	"atoll.dev/atoll/internal/hub/admit"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/turns"
)

const (
	// DefaultWatches is room for a few watches on each of a thousand clusters.
	DefaultWatches = 5000
	// Once as many watches are open as busyCallers may have, each caller gets a smallShare of the usual.
	// So a few callers can neither use up the hub's memory nor lock out the rest.
	busyCallers = 4
	smallShare  = 50

	// mostSelectorTerms bounds a request's selectors, of which each key and value may be tried on every object of a fleet.
	mostSelectorTerms = 2000
)

// staysOpen picks out watches, and the streams that are passed on to members.
var staysOpen = filters.BasicLongRunningRequestCheck(sets.NewString("watch"), sets.NewString("attach", "exec", "log", "portforward", "proxy"))

// boundRequests refuses what would cost the hub too much, whichever part of it is to answer.
func boundRequests(next http.Handler, mostWatches int) http.Handler {
	var watches turns.Counter
	allow := func(own, all int) error { return admitWatch(own, all, mostWatches) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := checkSelectors(r); err != nil {
			proxy.Fail(w, err)
			return
		}
		info, _ := request.RequestInfoFrom(r.Context())
		if caller, known := request.UserFrom(r.Context()); known && !admit.IsHub(caller) && staysOpen(r, info) {
			release, err := watches.Take(caller, allow)
			if err != nil {
				proxy.Fail(w, err)
				return
			}
			defer release()
		}
		next.ServeHTTP(w, r)
	})
}

// admitWatch names no time to try again, for which a client would wait before it showed the error.
func admitWatch(own, all, most int) error {
	switch share := max(most/smallShare, 1); {
	case own >= most:
		return apierrors.NewTooManyRequests(fmt.Sprintf(
			"you have reached the limit of %d open watches and streams; close some, or raise the hub's --watches-per-caller", most), 0)
	case own >= share && all/busyCallers >= most:
		return apierrors.NewTooManyRequests(fmt.Sprintf(
			"the hub has %d watches and streams open, and so the limit for each caller is %d; try again later", all, share), 0)
	}
	return nil
}

func checkSelectors(r *http.Request) error {
	if len(r.URL.RawQuery) < mostSelectorTerms {
		return nil
	}
	query := r.URL.Query()
	if strings.Count(query.Get("labelSelector")+query.Get("fieldSelector"), ",") >= mostSelectorTerms {
		return apierrors.NewBadRequest(fmt.Sprintf("the selectors are over the limit of %d terms and values; select by a label that the objects share", mostSelectorTerms))
	}
	return nil
}
