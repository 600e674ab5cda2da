package federated

import (
	"time"

	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
)

// subject is one federated object for the length of one call from the engine.
type subject struct {
	inCustody
	*notes
	source *Source
	// config is zero if no type config enables the kind any more.
	config core.FederatedTypeConfigSpec
}

type inCustody = custody.Object

// notes are what is remembered of an object between calls. The engine never overlaps those.
type notes struct {
	custody.Notes
	content *content
	// read is the state that the last intent was made from, and verdict what it came to.
	read    *object.Meta
	verdict verdict
	outcome *engine.Outcome

	// divided is when a preference was last weighed, or zero if there is none.
	divided time.Time
	// unheardSince is since when a division has waited for members to report, or zero.
	unheardSince time.Time
	// ruling is what the preference's status is to say once the decision is stored, or nil.
	ruling *ruling
}

// subject returns the object of a key. Its Object is nil if the watch shows none. served is false
// if nothing says that the hub serves the kind.
func (s *Source) subject(key object.Key, last *binding.Record) (t *subject, served bool, err error) {
	s.mu.RLock()
	config, configured := s.types[key.Kind]
	m := s.watches[key.Kind]
	s.mu.RUnlock()
	t = &subject{notes: s.notes.Open(key), source: s, config: config}

	switch {
	case m != nil:
	case last != nil:
		// Its type config went before the hub started, and it must still be able to end.
		m = s.watch(last.Source.Resource)
	default:
		return t, false, nil
	}
	t.inCustody, err = custody.Get(m, key.Namespace, key.Name)
	return t, configured || err == nil, err
}

func (s *Source) forget(key object.Key) {
	s.settle(key, true)
	s.notes.Forget(key)
}
