package testbed

import (
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
)

// A Fleet is a hub with members joined as a, b and c. Each has the label name=a, name=b or name=c.
type Fleet struct {
	Hub     *Hub
	A, B, C *Member
	// Namespace is the test's own, and exists on the hub. Use it in the names of cluster-wide objects too.
	Namespace string
}

// Shared returns the test's view of the one fleet that tests share: a hub and three bare members.
// The test must leave the Clusters alone, and its policies must match only its own objects.
func Shared(t testing.TB) *Fleet {
	t.Helper()
	admit(t, sharedSlots)
	s, err := sharedServers[pulls(t)]()
	must(t, err)
	hub := newHub(t, s.hub)
	hub.shared = true
	var members [3]*Member
	for i, m := range s.members {
		showLog(t, "member "+memberNames[i], m.process)
		if s.agents != nil {
			showLog(t, "the agent of "+memberNames[i], s.agents[i].process)
		}
		members[i] = &Member{API: Connect(t, m.kubeconfig()), server: m, writes: &s.links[i].writes}
	}
	return newFleet(hub, members)
}

// Private returns a hub for this test alone, with 1 to 3 bare members joined. The others are nil.
func Private(t testing.TB, members int) *Fleet {
	t.Helper()
	return private(t, &barePool, members)
}

// PrivateFull is like Private, but the members run controllers, a scheduler and simulated nodes.
func PrivateFull(t testing.TB, members int) *Fleet {
	t.Helper()
	return private(t, &fullPool, members)
}

func private(t testing.TB, from *pool, n int) *Fleet {
	t.Helper()
	admit(t, privateSlots)
	s, err := startServers(from, n)
	must(t, err)
	var members [3]*Member
	for i, m := range s.members {
		members[i] = from.lend(t, m)
		s.links = append(s.links, members[i].Link)
	}
	hub := ownHub(t, s.hub)
	err = s.join(pulls(t))
	for i, agent := range s.agents {
		members[i].Agent = agent.lend(t)
	}
	must(t, err)
	return newFleet(hub, members)
}

func newFleet(hub *Hub, members [3]*Member) *Fleet {
	for i, m := range members {
		if m != nil {
			m.name = memberNames[i]
		}
	}
	return &Fleet{Hub: hub, A: members[0], B: members[1], C: members[2], Namespace: hub.Namespace}
}

var memberNames = [3]string{"a", "b", "c"}

// servers is the part of a fleet that is tied to no test.
type servers struct {
	hub     *server
	members []*server
	links   []*Link
	agents  []*Agent
}

// sharedServers are by whether their members pull.
var sharedServers = map[bool]func() (*servers, error){
	false: sync.OnceValues(func() (*servers, error) { return startShared(false) }),
	true:  sync.OnceValues(func() (*servers, error) { return startShared(true) }),
}

func startShared(pull bool) (*servers, error) {
	s, err := startServers(&barePool, len(memberNames))
	if err != nil {
		return nil, err
	}
	for _, m := range s.members {
		link, err := newLink(m)
		if err != nil {
			return nil, err
		}
		s.links = append(s.links, link)
	}
	return s, s.join(pull)
}

func startServers(from *pool, members int) (*servers, error) {
	s := &servers{members: make([]*server, members)}
	var g errgroup.Group
	g.Go(func() (err error) {
		s.hub, err = startHub(newDir("hub"))
		return err
	})
	for i := range members {
		g.Go(func() (err error) {
			s.members[i], err = from.take()
			return err
		})
	}
	return s, g.Wait()
}

func (s *servers) join(pull bool) error {
	if pull {
		s.agents = make([]*Agent, len(s.links))
	}
	var g errgroup.Group
	for i, link := range s.links {
		g.Go(func() (err error) {
			if name := memberNames[i]; pull {
				s.agents[i], err = joinByAgent(s.hub, name, link, "--label", "name="+name)
			} else {
				_, err = tryAtoll(s.hub.kubeconfig(), append(joinArgs(name, link), "--label", "name="+name)...)
			}
			return err
		})
	}
	return g.Wait()
}
