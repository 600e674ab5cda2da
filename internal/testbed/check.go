package testbed

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

const (
	// patience is spent only by a test that fails, so it allows for a very busy machine.
	patience = 90 * time.Second
	// steadyFor is how long Consistently watches.
	steadyFor = 2 * time.Second
	// maxPause bounds the pause between two looks.
	maxPause = 250 * time.Millisecond
)

// A Check returns nil if what it looks for is so, and otherwise says what it found.
type Check = func() error

// Eventually waits until all the checks pass in one round, or fails the test with the last complaint.
func Eventually(t testing.TB, checks ...Check) {
	t.Helper()
	if err := poll(all(checks)); err != nil {
		t.Fatalf("after %s: %v", patience, err)
	}
}

// Consistently fails the test unless the checks pass now and keep passing for two seconds.
func Consistently(t testing.TB, checks ...Check) {
	t.Helper()
	start := time.Now()
	for range steadyFor/maxPause + 1 {
		if err := all(checks)(); err != nil {
			t.Fatalf("after holding for %s: %v", time.Since(start).Round(time.Millisecond), err)
		}
		time.Sleep(maxPause)
	}
}

// Now fails the test unless the checks pass at once.
func Now(t testing.TB, checks ...Check) {
	t.Helper()
	must(t, all(checks)())
}

func poll(check Check) error {
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, maxPause) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func all(checks []Check) Check {
	return func() error {
		for _, check := range checks {
			if err := check(); err != nil {
				return err
			}
		}
		return nil
	}
}

// Containing is a wanted value that matches any field that contains it.
type Containing string

// Has checks that an object exists and has the fields, given as pairs of a path (see [Object.Field])
// and a value. Values are compared as they print, and "" stands for a field that is absent.
func (a *API) Has(ref string, fields ...any) Check {
	return func() error {
		_, err := a.match(ref, fields)
		return err
	}
}

// Await waits until Has passes, and returns the object that passed.
func (a *API) Await(ref string, fields ...any) (o Object) {
	a.t.Helper()
	Eventually(a.t, func() (err error) {
		o, err = a.match(ref, fields)
		return err
	})
	return o
}

func (a *API) match(ref string, fields []any) (Object, error) {
	o, err := a.TryGet(ref)
	if err != nil {
		return o, fmt.Errorf("%s: %w", a.describe(ref), err)
	}
	for pair := range slices.Chunk(fields, 2) {
		path, want := pair[0].(string), fmt.Sprint(pair[1])
		got := o.Field(path)
		if _, part := pair[1].(Containing); got != want && (!part || !strings.Contains(got, want)) {
			return o, fmt.Errorf("%s has %s %q, want %q:\n%s", a.describe(ref), path, got, want, o)
		}
	}
	return o, nil
}

// Lacks checks that an object does not exist, or that its kind is not served.
func (a *API) Lacks(ref string) Check {
	return func() error {
		o, err := a.TryGet(ref)
		switch {
		case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", a.describe(ref), err)
		}
		return fmt.Errorf("%s exists:\n%s", a.describe(ref), o)
	}
}

// AwaitGone waits until Lacks passes.
func (a *API) AwaitGone(ref string) {
	a.t.Helper()
	Eventually(a.t, a.Lacks(ref))
}

func (a *API) describe(ref string) string { return ref + " on " + a.name }
