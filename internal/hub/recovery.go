package hub

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/backup"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/recovery"
)

var backups = schema.GroupResource{Group: v1alpha1.GroupVersion.Group, Resource: "backups"}

// newRecovery serves backups, and keeps a restored hub paused until it is resumed.
func newRecovery() feature {
	var (
		running atomic.Pointer[runningHub]
		desk    leaderOnly[recovery.Desk]
	)
	return feature{
		computed: recovery.Resources(desk.get),
		filter: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != v1alpha1.BackupPath {
					next.ServeHTTP(w, r)
				} else if err := serveBackup(running.Load(), w, r); err != nil {
					proxy.Fail(w, err)
				}
			})
		},
		holds: func(string) bool { return running.Load().pause.On() },
		start: func(_ context.Context, hub *runningHub) error {
			running.Store(hub)
			return nil
		},
		lead: func(ctx context.Context, term *term) error {
			hub := term.hub
			desk.set(ctx, recovery.NewDesk(ctx, recovery.Options{
				Pause: hub.pause, Store: term.kv, Engine: term.engine, Members: hub.members, Hub: hub.config, Mark: hub.renderer.Mark(),
			}))
			if hub.pause.On() {
				klog.FromContext(ctx).Info("The hub was restored from a backup, and writes to no member until atoll resume")
				term.engine.SetPaused(true)
				term.tasks.Go(func() {
					if hub.pause.Wait(ctx) == nil {
						term.engine.SetPaused(false)
					}
				})
			}
			return nil
		},
	}
}

// serveBackup returns an error only if it has sent nothing.
func serveBackup(hub *runningHub, w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodGet {
		return apierrors.NewMethodNotSupported(backups, r.Method)
	}
	if hub == nil {
		return apierrors.NewServiceUnavailable("the hub is starting; try again in a moment")
	}
	// The right to a path is not enough: roles for monitoring often have that for all paths.
	ctx := r.Context()
	caller, _ := request.UserFrom(ctx)
	everything := authorizer.AttributesRecord{User: caller, ResourceRequest: true, Verb: "*", APIGroup: "*", Resource: "*"}
	if decision, _, _ := hub.authorizer.Authorize(ctx, everything); decision != authorizer.DecisionAllow {
		return apierrors.NewForbidden(backups, "", errors.New("a backup holds the hub's keys, so only a user with every right may take one"))
	}
	rootKey, err := hub.plane.Keys().RootKey()
	if err != nil {
		return apierrors.NewInternalError(err)
	}

	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Cache-Control", "no-store")
	log := klog.FromContext(ctx).WithValues("user", caller.GetName())
	if err := backup.Write(ctx, w, hub.plane.Store(), rootKey); err != nil {
		// The answer ends without its checksum, which is how the caller knows.
		log.Error(err, "A backup broke off")
	} else {
		log.Info("A backup was taken")
	}
	return nil
}
