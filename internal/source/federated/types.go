package federated

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/kubefed/core"
	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
)

// typesOf returns the built-in types and the configured ones, by federated kind.
func typesOf(configured []core.FederatedTypeConfigSpec) map[string]core.FederatedTypeConfigSpec {
	types := map[string]core.FederatedTypeConfigSpec{}
	for _, spec := range slices.Concat(api.Defaults, configured) {
		types[spec.FederatedType.Kind] = spec
	}
	return types
}

func resourceOf(r core.APIResource) object.Resource {
	return object.Resource{Group: r.Group, Version: r.Version, Kind: r.Kind, Plural: r.PluralName}
}

// controlNamespace is the only one whose type configs count.
func (s *Source) controlNamespace() string {
	return cmp.Or(s.scope, core.DefaultNamespace)
}

func (s *Source) typeOf(kind string) (spec core.FederatedTypeConfigSpec, known bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	spec, known = s.types[kind]
	return spec, known
}

// loadTypes follows the type configs, and wakes the objects whose type has changed.
func (s *Source) loadTypes() {
	var configured []core.FederatedTypeConfigSpec
	s.typeConfigs.Each(func(o *object.Object) {
		var config core.FederatedTypeConfig
		if o.Namespace == s.controlNamespace() && object.Unmarshal(o.JSON, &config) == nil {
			configured = append(configured, config.Spec)
		}
	})
	types := typesOf(configured)
	s.mu.Lock()
	before := s.types
	s.types = types
	s.mu.Unlock()

	for _, spec := range types {
		s.watch(resourceOf(spec.FederatedType))
	}
	for kind, m := range s.allWatches() {
		if types[kind] != before[kind] {
			s.wakeAll(m)
		}
	}
}

// configure acts on a type config, and says so in its status.
func (s *Source) configure(ctx context.Context, key object.Key) time.Duration {
	stored, err := custody.Get(s.typeConfigs, key.Namespace, key.Name)
	if s.loadTypes(); err == nil && stored.Object != nil && s.leading.Load() {
		err = s.confirm(ctx, &stored)
	}
	if err == nil {
		return 0
	}
	if !errors.Is(err, engine.ErrNotYet) && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot write the status of a type config, and will keep trying")
	}
	return time.Second
}

func (s *Source) confirm(ctx context.Context, stored *custody.Object) error {
	var config core.FederatedTypeConfig
	if err := object.Unmarshal(stored.JSON, &config); err != nil {
		return err
	}
	status := core.FederatedTypeConfigStatus{
		ObservedGeneration: config.Generation, PropagationController: core.NotRunning, StatusController: core.NotRunning,
	}
	if config.Namespace == s.controlNamespace() && s.whyIdle(config.Spec) == "" {
		if status.PropagationController = core.Running; config.Spec.StatusCollection == core.Enabled {
			status.StatusController = core.Running
		}
	}
	if status == config.Status {
		return nil
	}
	return stored.SetStatus(ctx, status)
}

// whyIdle says why the objects of a type are left as they are, or returns "".
func (s *Source) whyIdle(spec core.FederatedTypeConfigSpec) string {
	switch {
	case spec.Propagation == "":
		return "no FederatedTypeConfig enables its kind"
	case spec.Propagation != core.Enabled:
		return "FederatedTypeConfig " + spec.Name() + " has propagation Disabled"
	case s.scope != "" && !spec.FederatedType.Namespaced():
		return "the hub is confined to namespace " + s.scope
	}
	return ""
}

// watch returns the mirror of a federated kind, and starts it if need be.
func (s *Source) watch(resource object.Resource) *mirror.Mirror {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.watches[resource.Kind]; m != nil && m.Resource == resource {
		return m
	}
	m := &mirror.Mirror{Client: s.hub, Resource: resource}
	m.Changed = func(before, after *object.Object) { s.changed(resource, before, after) }
	m.Sight = func(err error) {
		if err == nil {
			s.wakeAll(m)
		}
	}
	s.watches[resource.Kind] = m
	s.start(m.Run)
	return m
}

func (s *Source) watchOf(kind string) *mirror.Mirror {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.watches[kind]
}

func (s *Source) allWatches() map[string]*mirror.Mirror {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return maps.Clone(s.watches)
}

func (s *Source) changed(resource object.Resource, before, after *object.Object) {
	o := cmp.Or(after, before)
	key := resource.Key(o.Namespace, o.Name)
	if before == nil {
		s.households.unsettle(key)
	} else if after == nil && !s.leading.Load() {
		// No engine will come to forget it.
		s.settle(key, true)
	}
	s.options.Wake(custody.PriorityOf(before, after), key)
	if resource.Kind == api.NamespaceKind && (before == nil || after == nil || !before.SameContent(&after.Meta)) {
		s.options.Wake(queue.Backlog, s.households.of(o.Namespace)...)
	}
}

func (s *Source) wakeAll(m *mirror.Mirror) {
	m.Each(func(o *object.Object) { s.options.Wake(queue.Backlog, m.Resource.Key(o.Namespace, o.Name)) })
}
