package testbed

import (
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// pulling has the names of the running tests that have called Pull.
var pulling sync.Map

// Pull gives a test and its subtests members that pull, each through an agent. Call it before asking for a fleet.
func Pull(t testing.TB) {
	pulling.Store(t.Name(), true)
	t.Cleanup(func() { pulling.Delete(t.Name()) })
}

func pulls(t testing.TB) bool { return hasTestOrParent(&pulling, t) }

// ThroughAgents runs other tests once more, unchanged, as subtests whose members pull.
func ThroughAgents(t *testing.T, tests ...func(*testing.T)) {
	t.Helper()
	Pull(t)
	for _, test := range tests {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), ".Test")
		t.Run(name, test)
	}
}
