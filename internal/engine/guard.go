package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

const (
	// guardWindow is the span in which removals count together.
	guardWindow = time.Minute
	// guardGather is the lull after which a change counts as whole. One command may edit many objects in turn.
	guardGather = time.Second
	guardPoll   = 20 * time.Millisecond
)

// guard stops a change of labels or of a selector from emptying members. A decision only marks
// the copies that it drops. Once every source has had its turn, the marks are counted, and they
// are either all cleared or all held. The engine's lock covers it.
type guard struct {
	// marked counts the objects behind each mark of each record.
	marked map[object.Key]map[binding.Deselection]int
	// stirred is when the last unjudged mark was made, and stir signals one.
	stirred time.Time
	stir    chan struct{}
	// allowed are the removals that went ahead unasked, within the window.
	allowed []removals
}

// removals are so many objects that leave for one mark.
type removals struct {
	binding.Deselection
	objects int
}

// marksOf counts the objects that would leave with a record's deselected copies.
func marksOf(record *binding.Record) (counts map[binding.Deselection]int) {
	for _, c := range record.Copies() {
		if c.Deselected.Since.IsZero() {
			continue
		}
		if counts == nil {
			counts = map[binding.Deselection]int{}
		}
		if counts[c.Deselected]++; record.Rules.PropagateDeps {
			counts[c.Deselected] += len(c.Needs)
		}
	}
	return counts
}

// indexMarks needs the engine's lock.
func (e *Engine) indexMarks(key object.Key, it *item, next *binding.Record) {
	before, after := e.guard.marked[key], marksOf(next)
	if after == nil {
		delete(e.guard.marked, key)
		it.rulings = nil
		return
	}
	e.guard.marked[key] = after
	for mark := range after {
		if mark.Hold == "" && before[mark] == 0 {
			e.guard.stirred = time.Now()
			select {
			case e.guard.stir <- struct{}{}:
			default:
			}
		}
	}
}

// watchRemovals judges each change once it is whole, until ctx ends.
func (e *Engine) watchRemovals(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.guard.stir:
		}
		// Marks that never stop coming are judged a window's worth at a time.
		whole, stop := context.WithTimeout(ctx, guardWindow)
		e.awaitLull(whole)
		stop()
		if ctx.Err() == nil {
			e.judge(time.Now())
		}
	}
}

// awaitLull returns once no mark has been made for a while, and every source that was woken by then has been decided.
func (e *Engine) awaitLull(ctx context.Context) {
	var owed map[*item]int
	_ = wait.PollUntilContextCancel(ctx, guardPoll, false, func(context.Context) (bool, error) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if time.Since(e.guard.stirred) < guardGather {
			owed = nil
			return false, nil
		}
		if owed == nil {
			owed = e.owedRethinks()
		}
		maps.DeleteFunc(owed, func(it *item, rethinks int) bool { return it.rethinks >= rethinks })
		return len(owed) == 0, nil
	})
}

// owedRethinks returns the count of rethinks at which each source will have heard all that it has been told.
func (e *Engine) owedRethinks() map[*item]int {
	owed := map[*item]int{}
	for _, it := range e.items {
		rethinks := it.rethinks
		for _, owes := range []bool{it.busy, it.stale} {
			if owes {
				rethinks++
			}
		}
		if rethinks > it.rethinks && (it.failures == 0 || it.yielded) {
			owed[it] = rethinks
		}
	}
	return owed
}

// judge rules on every mark that awaits it.
func (e *Engine) judge(now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var pending, held []removals
	for key, marks := range e.guard.marked {
		for mark, objects := range marks {
			switch mark = e.items[key].rulings.apply(mark); {
			case mark.Hold != "":
				held = append(held, removals{mark, objects})
			case !mark.Since.IsZero():
				pending = append(pending, removals{mark, objects})
			}
		}
	}
	e.guard.allowed = slices.DeleteFunc(e.guard.allowed, func(r removals) bool { return now.Sub(r.Since) > 2*guardWindow })
	batches := excess(e.options.RemovalThreshold, pending, slices.Concat(held, e.guard.allowed))

	names := map[string]string{}
	for _, batch := range batches {
		names[batch] = "hold-" + utilrand.String(5)
	}
	e.rule(func(mark binding.Deselection) binding.Deselection {
		if batch, over := batches[mark.Tenant]; mark.Hold == "" && over {
			mark.Hold = names[batch]
		}
		if mark.Hold == "" {
			return binding.Deselection{}
		}
		return mark
	})
	for _, r := range pending {
		if _, over := batches[r.Tenant]; !over {
			e.guard.allowed = append(e.guard.allowed, r)
		}
	}
}

// excess returns the tenants whose pending removals are to be held, each with the batch that it is
// held in. A tenant that reaches the threshold alone is a batch of its own, and counts against nobody else.
func excess(threshold int, pending, earlier []removals) map[string]string {
	if len(pending) == 0 {
		return nil
	}
	first := slices.MinFunc(pending, func(a, b removals) int { return a.Since.Compare(b.Since) }).Since
	totals := map[string]int{}
	for _, r := range slices.Concat(pending, earlier) {
		if first.Sub(r.Since) <= guardWindow {
			totals[r.Tenant] += r.objects
		}
	}
	alone, rest := sets.Set[string]{}, 0
	for tenant, objects := range totals {
		if tenant != "" && objects >= threshold {
			alone.Insert(tenant)
		} else {
			rest += objects
		}
	}
	batches := map[string]string{}
	for _, r := range pending {
		if alone.Has(r.Tenant) {
			batches[r.Tenant] = r.Tenant
		} else if rest >= threshold {
			batches[r.Tenant] = ""
		}
	}
	return batches
}

// rule passes every mark, as last ruled on, through change. It wakes and returns the sources
// for which that makes a difference, and needs the engine's lock.
func (e *Engine) rule(change func(binding.Deselection) binding.Deselection) (sources []object.Key) {
	for key, marks := range e.guard.marked {
		it, next := e.items[key], rulings{}
		for mark := range marks {
			if now := it.rulings.apply(mark); !now.Since.IsZero() && change(now) != now {
				// A pass that is under way may yet store the mark as it was last ruled on.
				next[mark], next[now] = change(now), change(now)
			}
		}
		if len(next) > 0 {
			merged := rulings{}
			maps.Copy(merged, it.rulings)
			maps.Copy(merged, next)
			it.rulings, sources = merged, append(sources, key)
		}
	}
	e.wake(queue.Routine, sources...)
	return sources
}
