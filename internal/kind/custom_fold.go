package kind

import (
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"

	"atoll.dev/atoll/internal/object"
)

// customFold is one fold of a custom kind.
type customFold struct {
	*definition
	Fleet
	generation int64
	before     object.Tree
	// reported holds each copy's status, by cluster.
	reported map[string]object.Tree
}

func (d *definition) fold(template *object.Object, fleet Fleet) (object.Tree, error) {
	before, err := readStatus(template, &Observation{})
	if err != nil {
		return nil, err
	}
	f := customFold{d, fleet, template.Generation, before, map[string]object.Tree{}}
	for _, c := range fleet.Copies {
		if c.Seen != nil {
			f.reported[c.Cluster], _ = object.Decode([]byte(c.Seen.Status)) // An unreadable one claims nothing.
		}
	}
	if !d.reports() && !f.uses(conventional) {
		return nil, nil
	}

	status := object.Tree{}
	if f.before != nil {
		status = runtime.DeepCopyJSON(f.before)
	}
	f.count(status)
	conditions := f.conditions()
	if status["conditions"] = conditions; len(conditions) == 0 {
		delete(status, "conditions")
	}
	if f.keeps(observedGeneration) {
		// With no condition to say otherwise, an observed generation passes for ready.
		silent := len(object.At[[]any](d.store(status), "conditions")) == 0
		status[observedGeneration] = fleet.observedGeneration(f.generation, object.At[int64](f.before, observedGeneration), silent)
	}
	if !f.complete(status) {
		return nil, nil
	}
	return difference(f.before, d.store(status)), nil
}

func conventional(status object.Tree) bool {
	return status[observedGeneration] != nil || slices.ContainsFunc(append([]string{stalled, reconciling}, goodNews...), func(name string) bool {
		return conditionIn(status, name) != nil
	})
}

// uses reports whether the status of the template or of any copy passes a test.
func (f *customFold) uses(test func(status object.Tree) bool) bool {
	return test(f.before) || slices.ContainsFunc(f.Copies, func(c Copy) bool { return test(f.reported[c.Cluster]) })
}

// keeps reports whether a field of the status is a whole number, by its schema or else by use.
func (f *customFold) keeps(path ...string) bool {
	if f.declared(path...) != nil {
		return f.counts(path...)
	}
	return f.uses(func(status object.Tree) bool {
		_, ok := countAt(status, path...)
		return ok
	})
}

func (f *customFold) count(status object.Tree) {
	if f.running == nil {
		return
	}
	for _, path := range [][]string{f.running, counters[0:1], counters[1:2], counters[2:3]} {
		if !f.keeps(path...) {
			continue
		}
		var sum int32
		for _, c := range f.Copies {
			if n, _ := countAt(f.reported[c.Cluster], path...); c.fresh() || path[0] != "updatedReplicas" {
				add(&sum, n)
			}
		}
		object.Set(status, int64(sum), path...)
	}
}

// complete fills in the fields that the schema requires from the first copy that has each,
// and reports whether it could.
func (f *customFold) complete(status object.Tree) bool {
	for _, name := range required(f.status) {
		for _, c := range slices.Backward(f.Copies) {
			if value := f.reported[c.Cluster][name]; value != nil && !f.folded(name) {
				status[name] = value
			}
		}
		if status[name] == nil && name == "conditions" {
			status[name] = []any{}
		}
		if status[name] == nil {
			return false
		}
	}
	return true
}

func (f *customFold) folded(name string) bool {
	return name == "conditions" || name == observedGeneration && f.counts(name) ||
		f.running != nil && (name == f.running[0] || slices.Contains(counters, name))
}

func required(s *structural.Structural) []string {
	if s == nil || s.ValueValidation == nil {
		return nil
	}
	return s.ValueValidation.Required
}
