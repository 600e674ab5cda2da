package kind

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"atoll.dev/atoll/internal/object"
)

// The conventions by which controllers of custom kinds report.
const (
	observedGeneration = "observedGeneration"
	stalled            = "Stalled"
)

var (
	// goodNews are the conditions that are true when all is well.
	goodNews = []string{"Ready", "Available"}
	// counters are the usual counts of a scalable kind's Pods.
	counters = []string{"readyReplicas", "availableReplicas", "updatedReplicas"}
)

// conditionIn returns a condition of a status whose shape is not known, or nil.
func conditionIn(status object.Tree, name string) object.Tree {
	for _, c := range object.Items(status, "conditions") {
		if c["type"] == name {
			return c
		}
	}
	return nil
}

func holds(status object.Tree, name string) bool {
	return conditionIn(status, name)["status"] == string(corev1.ConditionTrue)
}

func (d *definition) observe(live *object.Object, o *Observation) error {
	status, err := readStatus(live, o)
	if err != nil {
		return err
	}
	o.Stale = d.subresource && (d.reports() && len(status) == 0 || behind(status, live.Generation))
	o.Healthy = !o.Stale && !holds(status, stalled) && !holds(status, reconciling)
	for _, name := range goodNews {
		o.Healthy = o.Healthy && (conditionIn(status, name) == nil || holds(status, name))
	}
	if d.count != nil {
		o.Replicas = countIn(live.JSON, d.count)
		running, _ := countAt(status, d.running...)
		o.Serving, o.Healthy = running > 0, o.Healthy && running >= o.Replicas
		for _, name := range counters[:2] {
			// Controllers leave out a counter that is 0, so only the schema tells that there is one.
			if n, ok := countAt(status, name); (ok || d.counts(name)) && n < o.Replicas {
				o.Healthy = false
			}
		}
	}
	return nil
}

// readStatus decodes an object's status alone, which is often a small part of it. One that is no map counts as none.
func readStatus(live *object.Object, o *Observation) (object.Tree, error) {
	err := observeOrdinary(live, o)
	status, _ := object.Decode([]byte(o.Status))
	return status, err
}

// countIn is like countAt, and decodes nothing that is off the path.
func countIn(data jsontext.Value, path []string) int32 {
	for _, name := range path {
		var fields map[string]jsontext.Value
		if object.Unmarshal(data, &fields) != nil {
			return 0
		}
		data = fields[name]
	}
	var n int64
	_ = object.Unmarshal(data, &n) // Anything but a whole number counts as none.
	return asCount(n)
}

// behind reports whether a status says that it is about an earlier generation.
func behind(status object.Tree, generation int64) bool {
	if observed, ok := status[observedGeneration].(int64); ok {
		return observed < generation
	}
	return slices.ContainsFunc(goodNews, func(name string) bool {
		observed, ok := conditionIn(status, name)[observedGeneration].(int64)
		return ok && observed < generation
	})
}
