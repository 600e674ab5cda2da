package testbed

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/rand"
)

// How many tests run at once on the shared fleet, and how many with servers of their own.
var (
	sharedSlots  = make(chan struct{}, 6)
	privateSlots = make(chan struct{}, 3)
)

// admitted maps the name of each running test to its namespace.
var admitted sync.Map

// admit waits until t may run, and returns its namespace. A test
// takes one slot however often it asks, and its subtests share it.
func admit(t testing.TB, slots chan struct{}) string {
	if namespace, ok := admitted.Load(t.Name()); ok {
		return namespace.(string)
	}
	if !hasTestOrParent(&admitted, t) {
		slots <- struct{}{}
		t.Cleanup(func() { <-slots })
	}
	namespace := namespaceFor(t.Name())
	admitted.Store(t.Name(), namespace)
	t.Cleanup(func() { admitted.Delete(t.Name()) })
	return namespace
}

// hasTestOrParent reports whether a map has the name of a test, or of one that it is a subtest of.
func hasTestOrParent(names *sync.Map, t testing.TB) bool {
	for name := t.Name(); name != "."; name = path.Dir(name) {
		if _, ok := names.Load(name); ok {
			return true
		}
	}
	return false
}

var notInName = regexp.MustCompile(`[^a-z0-9]`)

// namespaceFor returns a unique name that is short enough for tests to add to.
func namespaceFor(test string) string {
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(test, "Test")), "")
	return fmt.Sprintf("t%s-%.24s", rand.String(5), name)
}
