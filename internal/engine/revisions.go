package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
)

// Revisions keeps the contents that rollouts name. It is a binding.Revisions.
type Revisions interface {
	Get(ctx context.Context, source object.Key, id string) ([]byte, error)
	Put(ctx context.Context, source object.Key, id string, content []byte) error
	// Keep removes all of a source's but the given ones.
	Keep(ctx context.Context, source object.Key, ids []string) error
}

// content is the part of an intent that a cluster can be held at. Its JSON is part of the data folder's format.
type content struct {
	Manifests []render.Saved  `json:"manifests"`
	Overrides json.RawMessage `json:"overrides,omitzero"`
	Handling  []handled       `json:"handling,omitempty"`
	Executor  string          `json:"executor,omitzero"`
}

type handled struct {
	Key      object.Key `json:"key"`
	Handling `json:"how"`
}

// contentOf returns an intent's content, and an id for it that scaling does not change.
// A receipt only follows the other manifests, and so is no part of it.
func (e *Engine) contentOf(intent *Intent) (id string, c *content, err error) {
	c = &content{Executor: intent.Rules.Executor}
	if intent.Overrides != nil {
		if c.Overrides, err = intent.Overrides.Save(); err != nil {
			return "", nil, fmt.Errorf("save its overrides: %w", err)
		}
	}
	identity := []any{c.Executor, c.Overrides}
	for _, m := range intent.Manifests {
		if m.Rules.Receipt {
			continue
		}
		shape := m.Digest
		if intent.Strategy == nil {
			if shape, err = e.options.Renderer.Shape(m); err != nil {
				return "", nil, err
			}
		}
		c.Manifests, identity = append(c.Manifests, m.Save(c.Overrides != nil)), append(identity, shape, intent.Handling[m.Key()].manner())
	}
	for _, key := range slices.SortedFunc(maps.Keys(intent.Handling), object.Key.Compare) {
		if !kind.Of(key.GroupKind()).Receipt {
			c.Handling = append(c.Handling, handled{key, intent.Handling[key]})
		}
	}
	data, err := json.Marshal(identity)
	return e.options.Renderer.Digest(data), c, err
}

// manner is the part of a Handling that its user chose, and that makes a difference to the member.
func (h Handling) manner() Handling {
	method := ptr.Deref(h.Method, deliver.Method{})
	method.Finished = false
	return Handling{Method: &method, Adopt: h.Adopt, Watch: h.Watch}
}

// intentAt returns an intent as it would be with an earlier content. All else, the replica count too, is as it is now.
func (e *Engine) intentAt(c *content, present *Intent) (_ *Intent, err error) {
	earlier := *present
	earlier.Rules.Executor, earlier.Manifests, earlier.Handling = c.Executor, nil, map[object.Key]Handling{}
	if present.Overrides != nil {
		if earlier.Overrides, err = present.Overrides.Restore(c.Overrides); err != nil {
			return nil, fmt.Errorf("restore the overrides of a held revision: %w", err)
		}
	}
	for _, saved := range c.Manifests {
		m, err := e.restore(saved, present)
		if err != nil {
			return nil, fmt.Errorf("restore a held revision: %w", err)
		}
		earlier.Manifests = append(earlier.Manifests, m)
	}
	for _, h := range c.Handling {
		if now := present.Handling[h.Key]; now.Method != nil && now.Method.Finished {
			h.Method = now.Method
		}
		earlier.Handling[h.Key] = h.Handling
	}
	for _, m := range present.Manifests {
		if m.Rules.Receipt {
			earlier.Manifests, earlier.Handling[m.Key()] = append(earlier.Manifests, m), present.Handling[m.Key()]
		}
	}
	slices.SortFunc(earlier.Manifests, func(a, b *render.Manifest) int { return a.Key().Compare(b.Key()) })
	return &earlier, nil
}

func (e *Engine) restore(saved render.Saved, present *Intent) (*render.Manifest, error) {
	rules, now := kind.Of(saved.Ref.GroupKind()), present.manifest(saved.Ref.Key())
	if now != nil {
		rules = now.Rules
	}
	if present.Strategy != nil {
		// A source that brings its own stages wants them for its replica counts too.
		now = nil
	}
	return e.options.Renderer.Restore(saved, rules, now)
}

// loadContent returns one that the record names.
func (p *pass) loadContent(ctx context.Context, id string) (*content, error) {
	data, err := p.options.Revisions.Get(ctx, p.key, id)
	if err != nil {
		return nil, err
	}
	c := &content{}
	if err := json.Unmarshal(data, c); err != nil {
		return nil, fmt.Errorf("read a held revision: %w", err)
	}
	return c, nil
}

// storeContents stores those that a decision names for the first time. They go before the record that names them.
func (p *pass) storeContents(ctx context.Context, g *staging, ids []string) error {
	for _, id := range ids {
		if g == nil || p.stored != nil && slices.Contains(p.stored.Rollout.Contents(), id) {
			continue
		}
		data, err := object.Encode(g.contents[id])
		if err != nil {
			return err
		}
		if err := p.options.Revisions.Put(ctx, p.key, id, data); err != nil {
			return err
		}
	}
	return nil
}

// dropContents removes those that the stored record named before, and names no more.
func (p *pass) dropContents(ctx context.Context, before, after []string) error {
	if p.options.Revisions == nil || !slices.ContainsFunc(before, func(id string) bool { return !slices.Contains(after, id) }) {
		return nil
	}
	return p.options.Revisions.Keep(ctx, p.key, after)
}
