package model

import (
	"fmt"
	"slices"
)

func (w *World) edit(a *app) []Request {
	a.content = w.revision()
	return []Request{a.sourceRequest()}
}

func (w *World) scale(a *app) []Request {
	count := w.count()
	if !a.runs() || count == a.replicas {
		return nil
	}
	a.replicas = count
	return []Request{a.sourceRequest()}
}

func (w *World) move(a *app) []Request {
	if a.dialect == work {
		return nil
	}
	w.place(a)
	return a.placementRequests()
}

// place chooses by name for a divided app, since labels alone do not move one. Only KubeFed's list may be empty.
func (w *World) place(a *app) {
	if !a.divided && w.flip() {
		a.tier, a.named = pick(w, []string{gold, silver}), nil
		return
	}
	members := slices.Clone(w.members)
	w.rand.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	a.tier, a.named, a.lead = "", members[:min(len(members), pick(w, []int{1, 1, 2, 2, 3, 4}))], 1+w.rand.Int32N(3)
	if a.dialect == federated && w.rand.IntN(8) == 0 {
		a.named = nil
	}
}

func (w *World) override(a *app) []Request {
	if a.dialect == work {
		return nil
	}
	member := pick(w, w.members)
	if member == a.tinted {
		member = ""
	}
	if a.tinted = member; a.dialect == policy {
		return []Request{a.overrideRequest()}
	}
	return []Request{a.sourceRequest()}
}

func (w *World) repoint(a *app) []Request {
	if a.needs == "" {
		return nil
	}
	a.needs = a.choices[1-slices.Index(a.choices, a.needs)]
	return []Request{a.sourceRequest()}
}

func (w *World) editDependency(a *app) []Request {
	if a.needs == "" {
		return nil
	}
	return []Request{w.writeConfig(a.needs)}
}

func (w *World) writeConfig(name string) Request {
	w.configs[name] = w.revision()
	return configRequest(name, w.configs[name])
}

func (w *World) toggleExtra(a *app) []Request {
	if a.dialect != work {
		return nil
	}
	a.extra = !a.extra
	return []Request{a.sourceRequest()}
}

// unclaim has the next policy take another name, since the deleted one may linger.
func (w *World) unclaim(a *app) []Request {
	if a.dialect != policy {
		return nil
	}
	request := a.policyRequest().deletion()
	w.serial++
	a.unclaimed, a.claim = true, w.serial
	return []Request{request}
}

func (w *World) misplace(a *app) []Request {
	if a.dialect == work {
		return nil
	}
	a.unfit = true
	return a.placementRequests()
}

func (w *World) revision() string {
	w.serial++
	return fmt.Sprintf("r%d", w.serial)
}

func (w *World) count() int32 { return unit * (1 + w.rand.Int32N(3)) }

func (w *World) flip() bool { return w.rand.IntN(2) == 0 }

func pick[T any](w *World, from []T) T { return from[w.rand.IntN(len(from))] }

func (a *app) String() string {
	text := fmt.Sprintf("%s/%s %s", a.resource, a.name, a.content)
	add := func(when bool, format string, args ...any) {
		if when {
			text += fmt.Sprintf(format, args...)
		}
	}
	add(a.runs(), " x%d", a.replicas)
	add(a.tier == "", " on %v", a.named)
	add(a.tier != "", " on tier %s", a.tier)
	add(a.divided, ", divided with the first weighing %d", a.lead)
	add(a.tolerant, ", ready or not")
	add(a.tinted != "", ", overridden on %s", a.tinted)
	add(a.needs != "", ", needs %s", a.needs)
	add(a.extra, ", with a ConfigMap")
	add(a.housed, ", with its Namespace")
	add(a.serverSide, ", server-side")
	return text
}
