package policy

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/klog/v2"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

const (
	// Discovery lists a new kind a moment after its definition changes, so it is asked
	// at once and then at doubling intervals.
	firstDiscovery = 25 * time.Millisecond
	lastDiscovery  = time.Minute
)

var apiService = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

// served is a kind on the hub. Whatever versions it has, it is watched at one.
// It is never changed.
type served struct {
	mirror   *mirror.Mirror
	versions []string // the preferred one first
	stop     context.CancelFunc
}

// kindOf returns nil for an object whose kind is not watched.
func (s *Source) kindOf(key object.Key) *served {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.kinds[key.GroupKind()]
}

func (s *Source) servedKinds() []*served {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.kinds))
}

func (s *Source) followKinds(ctx context.Context) {
	for delay := firstDiscovery; ; delay = min(2*delay, lastDiscovery) {
		select {
		case <-ctx.Done():
			return
		case <-s.rediscover:
			delay = firstDiscovery
			time.Sleep(delay) // A bundle of definitions shares a few rounds.
		case <-time.After(delay):
		}
		if err := s.discover(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot discover the hub's kinds")
		}
	}
}

// discover watches each kind that policies can match. A group that fails to answer is left as it was.
func (s *Source) discover(ctx context.Context) error {
	groups, lists, err := s.discovery.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return err
	}
	found := matchableKinds(groups, lists)

	s.mu.Lock()
	defer s.mu.Unlock()
	for gk, k := range s.kinds {
		resources := found[gk]
		if _, unsure := failed[k.mirror.Resource.GroupVersionKind().GroupVersion()]; unsure {
			delete(found, gk)
		} else if len(resources) == 0 || resources[0] != k.mirror.Resource {
			k.stop()
			delete(s.kinds, gk)
		}
	}
	for gk, resources := range found {
		var next served
		for _, resource := range resources {
			next.versions = append(next.versions, resource.Version)
		}
		switch k := s.kinds[gk]; {
		case k == nil:
			next.mirror, next.stop = s.watchKind(ctx, resources[0])
		case !slices.Equal(k.versions, next.versions):
			next.mirror, next.stop = k.mirror, k.stop
			s.wakeUnder(kindTerm(gk))
		default:
			continue
		}
		s.kinds[gk] = &next
	}
	return nil
}

// matchableKinds returns each kind's resources, with the group's preferred version first.
func matchableKinds(groups []*metav1.APIGroup, lists []*metav1.APIResourceList) map[schema.GroupKind][]object.Resource {
	preferred := map[string]string{}
	for _, group := range groups {
		preferred[group.Name] = group.PreferredVersion.Version
	}
	found := map[schema.GroupKind][]object.Resource{}
	for _, resource := range object.Resources(lists, "list", "watch", "patch") {
		gk := resource.GroupKind()
		switch {
		case !api.Matchable(gk):
		case resource.Version == preferred[gk.Group]:
			found[gk] = slices.Insert(found[gk], 0, resource)
		default:
			found[gk] = append(found[gk], resource)
		}
	}
	return found
}

func (s *Source) watchKind(ctx context.Context, resource object.Resource) (*mirror.Mirror, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	gk := resource.GroupKind()
	inSight := false // guarded by s.mu
	m := &mirror.Mirror{Client: s.hub, Resource: resource}
	m.Changed = func(before, after *object.Object) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.templateChanged(resource, before, after, inSight)
		if gk == kind.CRD || gk == apiService {
			select {
			case s.rediscover <- struct{}{}:
			default:
			}
		}
	}
	m.Sight = func(err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err != nil {
			return
		}
		if s.wakeDependents(sightTerm(gk)); !inSight {
			inSight = true
			s.wakeUnder(kindTerm(gk))
		}
	}
	if s.watchLocks[gk] == nil {
		s.watchLocks[gk] = &sync.Mutex{}
	}
	lock := s.watchLocks[gk]
	s.running.Go(func() {
		lock.Lock()
		defer lock.Unlock()
		m.Run(ctx)
		m.Each(func(o *object.Object) { m.Changed(o, nil) })
	})
	return m, stop
}
