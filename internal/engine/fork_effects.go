package engine

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine/claims"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/render"
)

// Effect is what a change does to one object of one source.
type Effect struct {
	Source object.Ref
	Object object.Key
	// Sharers are the other sources that give a member its orders for the object, before or after.
	Sharers []object.Ref
	// Overrides are the policies that shape any copy, before or after.
	Overrides []object.Ref
	// Before and After are the object as it is before tailoring. Either may be nil.
	Before, After *render.Manifest
	// Edited says that what the copies are made from has changed, whether or not they do.
	Edited bool
	// Problem is a new one, with the source as a whole.
	Problem string
	// Copies are in order of cluster.
	Copies []CopyEffect
}

// CopyEffect is what a change does on one cluster.
type CopyEffect struct {
	Cluster string
	Action  v1alpha1.Action
	// Before is nil if there was no copy, or if what it holds is not known. After is nil unless one is sent.
	Before, After *render.Manifest
	Replicas      v1alpha1.ReplicaChange
	// Waiting says why it does not happen at once, and Guarded that the removal guard is why.
	Waiting string
	Guarded bool
}

// Effects returns those of a fork that has settled, in order of source and object.
func (f *Fork) Effects() []*Effect {
	effects := map[[2]object.Key]*Effect{}
	of := func(source, key object.Key) *Effect {
		e := effects[[2]object.Key{source, key}]
		if e == nil {
			e = f.newEffect(source, key)
			effects[[2]object.Key{source, key}] = e
		}
		return e
	}
	for _, name := range slices.Sorted(maps.Keys(f.members)) {
		for key, o := range f.members[name].orders {
			if o.action != "" && !o.want.Rules.Receipt {
				e := of(o.source, key)
				e.Copies = append(e.Copies, f.copyEffect(name, o))
			}
		}
	}
	for source, v := range f.visits {
		for _, key := range v.objects() {
			e := of(source, key)
			e.Copies = slices.DeleteFunc(e.Copies, func(c CopyEffect) bool { return v.leavesAnyway(e, &c) })
			f.complete(e, v)
			f.stage(e, v)
		}
	}
	all := slices.DeleteFunc(slices.Collect(maps.Values(effects)), func(e *Effect) bool { return len(e.Copies) == 0 && e.Problem == "" && !e.Edited })
	slices.SortFunc(all, func(a, b *Effect) int {
		return cmp.Or(a.Source.Key().Compare(b.Source.Key()), a.Object.Compare(b.Object))
	})
	return all
}

// leavesAnyway reports whether a removal is one that the live engine has decided on, and will make without the change.
func (v *visit) leavesAnyway(e *Effect, c *CopyEffect) bool {
	if c.Action != v1alpha1.ActionRemove && c.Action != v1alpha1.ActionRelease {
		return false
	}
	before := v.before.find(e.Object, c.Cluster)
	if before == nil {
		return false
	}
	was := &before.Want
	moves := was.Hold == holdMoving && !e.Edited && v.after != nil && slices.Equal(v.before.Record.Targets, v.after.Record.Targets)
	return was.Action.Removes() && (was.Action == deliver.Release) == (c.Action == v1alpha1.ActionRelease) && (was.Hold == "" || moves)
}

// Overtaken reports whether the live engine has had news of an effect's source, which the fork may have read too.
func (f *Fork) Overtaken(effects []*Effect) bool {
	f.live.mu.Lock()
	defer f.live.mu.Unlock()
	return slices.ContainsFunc(effects, func(e *Effect) bool {
		it, before := f.live.items[e.Source.Key()], f.visits[e.Source.Key()].before
		if it == nil || it.outcome == nil || before == nil {
			return false
		}
		return it.outcome.Intent != before.Intent || (it.stale || it.busy) && it.failures == 0
	})
}

// Unsettled counts the sources that could not be decided, and those that would be decided again as time passes.
func (f *Fork) Unsettled() (failed, timed int) {
	for key := range f.visits {
		if it := f.engine.items[key]; it != nil && !it.due.IsZero() {
			timed++
		}
	}
	return len(f.failed), timed
}

func (f *Fork) newEffect(source, key object.Key) *Effect {
	v := f.visits[source]
	e := &Effect{Source: f.refOf(source), Object: key}
	var before, after override.Overrides
	if v.before != nil {
		e.Before, before = v.before.Intent.manifest(key), v.before.Intent.Overrides
	}
	if v.after != nil {
		e.After, after = v.after.Intent.manifest(key), v.after.Intent.Overrides
	}
	// Overrides that are part of a source are not compared, since whoever edits those may read it.
	_, apart := after.(override.Set)
	e.Edited = digestOf(e.Before) != digestOf(e.After) || apart && !reflect.DeepEqual(before, after)
	return e
}

// refOf locates a source that has a record, or had one.
func (f *Fork) refOf(source object.Key) object.Ref {
	if v := f.visits[source]; v != nil && cmp.Or(v.after, v.before) != nil {
		return cmp.Or(v.after, v.before).Record.Source.Ref
	}
	return f.live.refOf(source)
}

func (f *Fork) copyEffect(cluster string, o *plannedOrder) CopyEffect {
	c := CopyEffect{Cluster: cluster, Action: o.action, Before: o.before, After: o.want.Manifest}
	c.Replicas = v1alpha1.ReplicaChange{From: f.ideal(c.Before).Replicas, To: f.ideal(c.After).Replicas}
	if o.report.Phase != deliver.Stuck {
		return c
	}
	c.Waiting = o.report.Message
	if held := f.visits[o.source].after.find(o.want.Key(), cluster); held != nil && held.Entry.Guarded() && c.Waiting == holdGuarded(held.Entry.Deselected) {
		// The hold would get another name.
		c.Guarded, c.Waiting = true, whyGuarded(held.Entry.Deselected)
	}
	return c
}

// objects returns those that a source lists or has copies of, before or after.
func (v *visit) objects() (keys []object.Key) {
	for _, outcome := range []*Outcome{v.before, v.after} {
		if outcome == nil {
			continue
		}
		for _, manifest := range outcome.Intent.Manifests {
			if !manifest.Rules.Receipt {
				keys = append(keys, manifest.Key())
			}
		}
		for c := range outcome.Asked() {
			if len(keys) == 0 || keys[len(keys)-1] != c.Want.Key() {
				keys = append(keys, c.Want.Key())
			}
		}
		for key, handling := range outcome.Intent.Handling {
			if handling.Hold != "" {
				keys = append(keys, key)
			}
		}
	}
	return union(nil, keys)
}

// complete adds what only outcomes tell: new problems, and who else has a say in the object.
func (f *Fork) complete(e *Effect, v *visit) {
	if problem := problemOf(v.after, e.Object); problem != problemOf(v.before, e.Object) {
		e.Problem = problem
	}
	troubles, before, after := map[string]string{}, v.before.copiesOf(e.Object), v.after.copiesOf(e.Object)
	for i := range before {
		c := &before[i]
		if trouble := c.trouble(); trouble != "" {
			troubles[c.Cluster] = trouble
		}
		f.noteOthers(e, c)
	}
	for i := range after {
		c := &after[i]
		f.noteOthers(e, c)
		if trouble := c.trouble(); trouble != "" && trouble != troubles[c.Cluster] {
			i, found := slices.BinarySearchFunc(e.Copies, c.Cluster, func(c CopyEffect, name string) int { return strings.Compare(c.Cluster, name) })
			if !found {
				e.Copies = slices.Insert(e.Copies, i, CopyEffect{Cluster: c.Cluster, Action: v1alpha1.ActionStuck})
			}
			e.Copies[i].Waiting = cmp.Or(e.Copies[i].Waiting, trouble)
		}
	}
}

// problemOf says what keeps an object from being placed as its source asks, its copies aside.
func problemOf(o *Outcome, key object.Key) string {
	if o == nil {
		return ""
	}
	if hold := o.Intent.Handling[key].Hold; hold != "" {
		return hold
	}
	return cmp.Or((&Outcome{Fit: o.Fit}).Problem(), o.Message)
}

// trouble says why a copy is stuck, or what there is to remark on it.
func (c *Copy) trouble() string {
	if c.Phase == deliver.Stuck || c.Behind {
		return cmp.Or(c.Message, c.Remark.Text)
	}
	return c.Remark.Text
}

func (f *Fork) noteOthers(e *Effect, c *Copy) {
	for _, policy := range overridesOf(c.Want.Manifest) {
		if !slices.Contains(e.Overrides, policy) {
			e.Overrides = append(e.Overrides, policy)
		}
	}
	for _, index := range []*claims.Index{f.live.claims, f.engine.claims} {
		line := index.Line(e.Object, c.Cluster)
		if len(line) == 0 {
			continue
		}
		leader := line.First().Source
		if leader != e.Source.Key() && !slices.ContainsFunc(e.Sharers, func(ref object.Ref) bool { return ref.Key() == leader }) {
			e.Sharers = append(e.Sharers, f.refOf(leader))
		}
	}
}
