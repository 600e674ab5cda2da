package recovery

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

const (
	searchesAtOnce = 16
	// answerWithin is how long a caller waits for members. Their searches go on, for the next caller.
	answerWithin = 10 * time.Second
	// resultLife is how long a member with no strays is spared another search, which lists every kind.
	resultLife = 10 * time.Minute
)

// searches has the latest of each member.
type searches struct {
	// start begins a search in the background.
	start func(name string, conn *member.Conn) *result
	known func(cluster string, key object.Key) bool

	mu      sync.Mutex
	results map[string]*result
}

// result is one search of one member. strays, err and ended are set before done is closed.
type result struct {
	conn   *member.Conn
	done   chan struct{}
	strays []stray
	err    error
	ended  time.Time
	// told says that it has been part of a whole answer.
	told bool
}

func newSearches(ctx context.Context, mark string, known func(string, object.Key) bool) *searches {
	turns := make(chan struct{}, searchesAtOnce)
	return &searches{known: known, start: func(name string, conn *member.Conn) *result {
		r := &result{conn: conn, done: make(chan struct{})}
		go func() {
			defer close(r.done)
			turns <- struct{}{}
			defer func() { <-turns }()
			r.strays, r.err = search(ctx, conn, mark, func(key object.Key) bool { return known(name, key) })
			r.ended = time.Now()
		}()
		return r
	}}
}

func (r *result) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// serves reports whether a result will do for one more answer.
func (r *result) serves(conn *member.Conn) bool {
	if r == nil || r.conn != conn {
		return false
	}
	return !r.finished() || time.Since(r.ended) < resultLife && (!r.told || r.err == nil && len(r.strays) == 0)
}

// ask has the members searched, and returns what is known in time.
func (s *searches) ask(ctx context.Context, members []*member.State) *v1alpha1.StraySearch {
	results := s.renew(members)
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	for _, r := range results {
		select {
		case <-r.done:
		case <-ctx.Done():
		}
	}

	answer := &v1alpha1.StraySearch{Unsearched: map[string]string{}}
	for _, state := range members {
		s.tell(answer, state, results[state.Cluster.Name])
	}
	slices.SortFunc(answer.Strays, func(a, b v1alpha1.Stray) int {
		return cmp.Or(compareRefs(a.Object, b.Object), cmp.Compare(a.Cluster, b.Cluster))
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range results {
		r.told = r.told || !answer.Searching
	}
	return answer
}

// renew returns a search for each member that can be reached. The map is never changed.
func (s *searches) renew(members []*member.State) map[string]*result {
	s.mu.Lock()
	defer s.mu.Unlock()
	results := map[string]*result{}
	for _, state := range members {
		if name := state.Cluster.Name; s.results[name].serves(state.Conn) {
			results[name] = s.results[name]
		} else if state.Conn != nil {
			results[name] = s.start(name, state.Conn)
		}
	}
	s.results = results
	return results
}

func (s *searches) tell(answer *v1alpha1.StraySearch, state *member.State, r *result) {
	name := state.Cluster.Name
	switch {
	case r == nil && state.Probed:
		answer.Unsearched[name] = "it is not ready"
		return
	case r == nil || !r.finished():
		answer.Unsearched[name], answer.Searching = "it has yet to answer", true
		return
	case r.err != nil:
		answer.Unsearched[name] = phrase.Quote(r.err.Error())
	}
	for _, found := range r.strays {
		if !s.known(name, found.Key()) {
			answer.Strays = append(answer.Strays, v1alpha1.Stray{Cluster: name, Object: v1alpha1.ObjectRef(found.Key()), UID: found.uid})
		}
	}
}

// locate returns where a stray that was listed is, and the way there.
func (s *searches) locate(ctx context.Context, listed v1alpha1.Stray) (object.Ref, *member.Conn) {
	s.mu.Lock()
	r := s.results[listed.Cluster]
	s.mu.Unlock()
	if r == nil {
		return object.Ref{}, nil
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		return object.Ref{}, nil
	}
	for _, found := range r.strays {
		if found.uid == listed.UID && v1alpha1.ObjectRef(found.Key()) == listed.Object && !s.known(listed.Cluster, found.Key()) {
			return found.Ref, r.conn
		}
	}
	return object.Ref{}, nil
}
