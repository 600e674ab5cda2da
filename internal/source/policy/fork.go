package policy

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// fork is a Source that works on a draft of the hub.
type fork struct {
	*Source
	draft *mirror.Draft
}

// Fork implements engine.Plannable.
func (s *Source) Fork(draft *mirror.Draft, wake func(queue.Priority, ...object.Key)) engine.Source {
	f := fork{&Source{options: s.options, hub: draft.Client(), kinds: map[schema.GroupKind]*served{}}, draft}
	f.options.Wake = wake

	s.mu.RLock()
	kinds := maps.Clone(s.kinds)
	f.matcher = &matcher{byID: maps.Clone(s.matcher.byID), selectors: s.matcher.selectors.clone(), awaiting: s.matcher.awaiting.clone()}
	f.templates, f.dependents = s.templates.fork(s.mu.RLocker()), s.dependents.fork(s.mu.RLocker())
	f.overrides = &overrideIndex{source: f.Source, overrideMatcher: s.overrides.clone()}
	f.interpreters = s.interpreters.clone(f.Source)
	s.mu.RUnlock()

	for _, k := range kinds {
		f.serve(k.mirror, k.versions)
	}
	for resource, changed := range f.listeners() {
		draft.Fork(s.policies[resource.Plural], changed)
	}
	return f
}

func (f fork) serve(live *mirror.Mirror, versions []string) {
	f.kinds[live.Resource.GroupKind()] = &served{versions: versions, mirror: f.draft.Fork(live, func(before, after *object.Object) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.templateChanged(live.Resource, before, after, true)
	})}
}

// Readmit implements engine.Admitter. A kind that the plan itself defines is served from its first object on.
func (f fork) Readmit(resource object.Resource, written, stored metav1.Object) {
	if !api.Matchable(resource.GroupKind()) {
		return
	}
	if f.kinds[resource.GroupKind()] == nil {
		f.serve(&mirror.Mirror{Resource: resource}, f.interpreters.servedVersions(resource))
	}
	f.Admit(resource.GroupVersionKind(), written, stored)
}

// Report has nothing to do, as no intent follows from a template's status.
func (fork) Report(context.Context, *engine.Outcome) (time.Duration, error) { return 0, nil }

func (m *overrideMatcher) clone() *overrideMatcher {
	return &overrideMatcher{byName: maps.Clone(m.byName), selectAll: m.selectAll.clone(), selectors: m.selectors.clone(), editors: m.editors.clone()}
}

func (in *interpreters) clone(s *Source) *interpreters {
	in.mu.RLock()
	defer in.mu.RUnlock()
	return &interpreters{source: s, definitions: maps.Clone(in.definitions), customizations: maps.Clone(in.customizations), rules: maps.Clone(in.rules)}
}

// servedVersions returns a resource's own version, and then the others that its definition serves.
func (in *interpreters) servedVersions(resource object.Resource) []string {
	versions := []string{resource.Version}
	if definition := in.definitions[resource.GroupKind()]; definition != nil {
		// The draft has parsed it.
		tree, _ := object.Decode(definition.JSON)
		for _, version := range object.Items(tree, "spec", "versions") {
			if name := object.At[string](version, "name"); object.At[bool](version, "served") && !slices.Contains(versions, name) {
				versions = append(versions, name)
			}
		}
	}
	return versions
}
