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
	// marked has the marks of each record that has any.
	marked map[object.Key]sets.Set[binding.Deselection]
	// stirred is when the last unjudged mark was made, and stir signals one.
	stirred time.Time
	stir    chan struct{}
	// allowed are the removals that went ahead unasked, within the window.
	allowed []removals
}

func newGuard() guard {
	return guard{marked: map[object.Key]sets.Set[binding.Deselection]{}, stir: make(chan struct{}, 1)}
}

// whyGuarded and holdGuarded say why the guard keeps a copy, the second also how to let it go.
func whyGuarded(mark *binding.Deselection) string {
	return "the removal is held, because " + mark.Cause
}

func holdGuarded(mark *binding.Deselection) string {
	return whyGuarded(mark) + "; atoll approve " + mark.Hold + " lets it go"
}

func marksOf(record *binding.Record) (marks sets.Set[binding.Deselection]) {
	for _, c := range record.Copies() {
		if c.Deselected == nil {
			continue
		}
		if marks == nil {
			marks = sets.Set[binding.Deselection]{}
		}
		marks.Insert(*c.Deselected)
	}
	return marks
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
		if mark.Hold == "" && !before.Has(mark) {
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
			e.judge(time.Time{}, time.Now())
		}
	}
}

// awaitLull returns once no mark has been made for a while, and every source that was woken by then has been decided.
func (e *Engine) awaitLull(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, guardPoll, false, func(ctx context.Context) (bool, error) {
		last := e.lastMark()
		return time.Since(last) >= guardGather && e.CatchUp(ctx) == nil && e.lastMark().Equal(last), nil
	})
}

func (e *Engine) lastMark() time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.guard.stirred
}

// judge rules on the marks that await it and were made from some time on. A fork leaves the earlier ones to the live engine.
func (e *Engine) judge(from, now time.Time) {
	from = from.Truncate(time.Millisecond)
	awaits := func(mark binding.Deselection) bool { return mark.Hold == "" && !mark.Since.Before(from) }
	e.mu.Lock()
	defer e.mu.Unlock()
	var pending, earlier []removals
	e.eachRemoval(func(_ object.Key, _ string, r removals) {
		if awaits(r.Deselection) {
			pending = append(pending, r)
		} else {
			earlier = append(earlier, r)
		}
	})
	e.guard.allowed = slices.DeleteFunc(e.guard.allowed, func(r removals) bool { return now.Sub(r.Since) > 2*guardWindow })
	batches := excess(e.options.RemovalThreshold, pending, slices.Concat(earlier, e.guard.allowed))

	names := map[string]string{}
	for _, batch := range batches {
		names[batch] = "hold-" + utilrand.String(5)
	}
	e.rule(awaits, func(mark binding.Deselection) *binding.Deselection {
		batch, over := batches[mark.Tenant]
		if !over {
			return nil
		}
		mark.Hold = names[batch]
		return &mark
	})
	for _, r := range pending {
		if _, over := batches[r.Tenant]; !over {
			e.guard.allowed = append(e.guard.allowed, r)
		}
	}
}

// rule passes the marks that it concerns, as they were last ruled on, through change. It wakes and
// returns their sources, and needs the engine's lock.
func (e *Engine) rule(concerns func(binding.Deselection) bool, change func(binding.Deselection) *binding.Deselection) (sources []object.Key) {
	for key, marks := range e.guard.marked {
		it, next := e.items[key], rulings{}
		for mark := range marks {
			if now := it.rulings.apply(&mark); now != nil && concerns(*now) {
				// A pass that is under way may yet store the mark as it was last ruled on.
				ruled := change(*now)
				next[mark], next[*now] = ruled, ruled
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
