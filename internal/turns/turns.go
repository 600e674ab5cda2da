// Package turns counts the requests that each caller has open, for those that the
// API server's own fairness passes over: watches, and whatever goes through a proxy.
package turns

import (
	"sync"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
)

// Counter is ready for use at its zero value.
type Counter struct {
	mu   sync.Mutex
	open map[string]int
	all  int
}

// Take asks admit, with how many turns the caller has and how many all have. Unless that
// refuses, it returns a function that gives the new turn back.
func (c *Counter) Take(who user.Info, admit func(own, all int) error) (release func(), err error) {
	caller := callerOf(who)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := admit(c.open[caller], c.all); err != nil {
		return nil, err
	}
	if c.open == nil {
		c.open = map[string]int{}
	}
	c.open[caller]++
	c.all++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.all--
		if c.open[caller]--; c.open[caller] == 0 {
			delete(c.open, caller)
		}
	}, nil
}

// callerOf takes a namespace's ServiceAccounts for one caller, since its tenant can make any number.
func callerOf(who user.Info) string {
	if namespace, _, err := serviceaccount.SplitUsername(who.GetName()); err == nil {
		return serviceaccount.MakeUsername(namespace, "")
	}
	return who.GetName()
}
