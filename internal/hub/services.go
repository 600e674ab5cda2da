package hub

import (
	"context"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/services"
)

// clusterSet joins services across the members. Each term has a Set of its own.
type clusterSet struct {
	api     *services.API
	current leaderOnly[services.Set]
}

func newServices() feature {
	c := &clusterSet{}
	return feature{
		leaders: asksForService,
		filter:  c.filter,
		start:   c.start,
		lead:    c.lead,
		holds: func(name string) bool {
			set, err := c.current.get()
			return err != nil || set.Holds(name)
		},
	}
}

func (c *clusterSet) start(ctx context.Context, hub *runningHub) error {
	client, err := mirror.NewClient(hub.config)
	if err == nil {
		err = controlplane.Persist(ctx, func() (err error) {
			c.api, err = services.Serve(ctx, services.Options{Hub: client, Renderer: hub.renderer, Recheck: hub.fleet.Recheck, Pause: hub.pause})
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("start the cluster set: %w", err)
	}
	return nil
}

func (c *clusterSet) lead(ctx context.Context, term *term) error {
	set := services.New(c.api)
	term.follow(ctx, set.SetMember)
	set.Start(ctx)
	term.tasks.Go(set.Wait)
	c.current.set(ctx, set)
	return nil
}

// asksForService picks out the subresource that tells of a service across the members.
func asksForService(r *http.Request) bool {
	info, ok := request.RequestInfoFrom(r.Context())
	return ok && info.Subresource == services.Subresource && info.APIGroup == mcs.GroupName && info.Resource == mcs.ServiceExportPluralName && info.Verb == "get"
}

func (c *clusterSet) filter(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !asksForService(r) {
			next.ServeHTTP(w, r)
		} else if set, err := c.current.get(); err != nil {
			proxy.Fail(w, err)
		} else {
			info, _ := request.RequestInfoFrom(r.Context())
			responsewriters.WriteRawJSON(http.StatusOK, set.Report(types.NamespacedName{Namespace: info.Namespace, Name: info.Name}), w)
		}
	})
}
