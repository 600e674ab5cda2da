package kind

type scaledSpec struct {
	Replicas int32 `json:"replicas"`
}

// pods counts a workload's Pods.
type pods struct{ all, ready, available, updated int32 }

// countPods makes a member's figures consistent, so that one liar cannot spoil a sum.
func countPods(all, ready, available, updated int32) pods {
	within := func(n, most int32) int32 { return max(min(n, most), 0) }
	return pods{max(all, 0), within(ready, all), within(available, min(ready, all)), within(updated, all)}
}

// tally sums up the Pods of a workload's copies.
type tally struct {
	pods
	// old are the Pods that wanted copies have yet to replace.
	old int32
}

func (t *tally) add(c Copy, p pods) {
	if !c.fresh() {
		p.updated = 0
	}
	add(&t.all, p.all)
	add(&t.ready, p.ready)
	add(&t.available, p.available)
	add(&t.updated, p.updated)
	if !c.Leaving {
		add(&t.old, p.all-p.updated)
	}
}

// replicas returns the hub's status.replicas. kstatus takes any replica beyond spec.replicas
// for one that has yet to terminate, so only those count that really are surplus.
func (t *tally) replicas(spec, surplus int32) int32 {
	add(&spec, surplus)
	return min(t.all, spec)
}

// observedGeneration returns the hub's, given its last one. One cluster's Pods can fill the
// counters while another has none. kubectl reads nothing else, so when they look done too
// early, only an older generation keeps it waiting.
func (f Fleet) observedGeneration(generation, last int64, looksDone bool) int64 {
	switch {
	case looksDone && !f.all(Copy.healthy):
		return max(min(last, generation-1), 0)
	case f.all(Copy.fresh):
		return generation
	}
	return last
}
