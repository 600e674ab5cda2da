package model

import (
	"maps"
	"slices"

	"atoll.dev/atoll/campaign/internal/history"
)

// Wishes returns what should become of every place that users have had a say in.
func (w *World) Wishes() map[history.Place]history.Wish {
	wishes := maps.Clone(w.ended)
	for _, member := range w.members {
		for _, name := range namespaces {
			wishes[history.Place{Member: member, Key: history.Key{Resource: history.Namespace, Name: name}}] = history.Wish{Fate: history.Wanted}
		}
		for _, name := range sharedConfigs {
			wishes[history.Place{Member: member, Key: history.Key{Resource: history.ConfigMap, Namespace: namespaces[policy], Name: name}}] = history.Wish{Fate: history.Moved}
		}
	}
	for i := range w.apps {
		for at, wish := range w.wishesOf(&w.apps[i]) {
			if wishes[at].Fate != history.Wanted {
				wishes[at] = wish
			}
		}
	}
	return wishes
}

// Changed returns the wishes that differ after a change. One that has gone becomes the zero Wish.
func Changed(before, after map[history.Place]history.Wish) map[history.Place]history.Wish {
	changed := map[history.Place]history.Wish{}
	for _, wishes := range []map[history.Place]history.Wish{before, after} {
		for at := range wishes {
			if before[at] != after[at] {
				changed[at] = after[at]
			}
		}
	}
	return changed
}

func (w *World) wishesOf(a *app) map[history.Place]history.Wish {
	if a.dialect == work {
		return wishesOfWork(a)
	}
	wishes, targets := map[history.Place]history.Wish{}, w.targets(a)
	for _, member := range w.members {
		wish := history.Wish{Fate: history.Moved, Total: a.replicas, Floor: a.floor(len(targets))}
		for _, name := range a.choices {
			wishes[history.Place{Member: member, Key: a.key(history.ConfigMap, name)}] = history.Wish{Fate: history.Moved}
		}
		if slices.Contains(targets, member) {
			wish.Fate, wish.Content, wish.Needs, wish.Replicas = history.Wanted, a.content, a.needs, a.share(member)
			if member == a.tinted {
				wish.Content = tint
			}
			if a.needs != "" {
				wishes[history.Place{Member: member, Key: a.key(history.ConfigMap, a.needs)}] = history.Wish{Fate: history.Wanted, Content: w.configs[a.needs]}
			}
		}
		wishes[history.Place{Member: member, Key: a.key(a.resource, a.name)}] = wish
	}
	return wishes
}

func wishesOfWork(a *app) map[history.Place]history.Wish {
	at := func(key history.Key) history.Place { return history.Place{Member: a.named[0], Key: key} }
	wishes := map[history.Place]history.Wish{
		at(a.key(a.resource, a.name)):                            {Fate: history.Wanted, Content: a.content, Replicas: a.replicas, Total: a.replicas, Floor: a.replicas},
		at(a.key(history.ConfigMap, a.extraName())):              {Fate: history.Deleted},
		at(history.Key{Resource: history.Receipt, Name: a.name}): {Fate: history.Wanted},
	}
	if a.extra {
		wishes[at(a.key(history.ConfigMap, a.extraName()))] = history.Wish{Fate: history.Wanted, Content: a.content}
	}
	if a.housed {
		wishes[at(history.Key{Resource: history.Namespace, Name: a.name})] = history.Wish{Fate: history.Wanted}
	}
	return wishes
}

func (w *World) targets(a *app) []string {
	if a.tier == "" {
		return a.named
	}
	return w.inTier(a.tier)
}

func (w *World) inTier(tier string) []string {
	return slices.DeleteFunc(slices.Clone(w.members), func(member string) bool { return w.tiers[member] != tier })
}

func (a *app) share(member string) int32 {
	if !a.divided {
		return a.replicas
	}
	return a.replicas * a.weight(member) / (a.lead + int32(len(a.named)) - 1)
}

// floor allows for a policy's selector passing over members that are not ready.
func (a *app) floor(targets int) int32 {
	if a.divided || a.dialect == policy && a.tier != "" && !a.tolerant {
		return a.replicas
	}
	return a.replicas * int32(targets)
}

// end turns an app's wishes into those of a deleted one.
func (w *World) end(a *app, orphan bool) {
	for at, wish := range w.wishesOf(a) {
		switch {
		case slices.Contains(sharedConfigs, at.Name):
			continue
		case at.Resource == history.Receipt:
			wish = history.Wish{Fate: history.Deleted}
		case orphan && wish.Fate == history.Wanted:
			wish = history.Wish{Release: true}
		case orphan:
			wish.Release = true
		case slices.Contains(a.choices, at.Name):
			wish = history.Wish{Fate: history.Moved}
		default:
			// A namespace that holds a stranger is released.
			wish = history.Wish{Fate: history.Deleted, Release: at.Resource == history.Namespace}
		}
		w.ended[at] = wish
	}
}
