package override

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
)

var errIdentity = errors.New("no override may change an object's apiVersion, kind, namespace or name")

// tailor is one run of Apply, on a draft of the object.
type tailor struct {
	document
	identity identity
	cluster  *schedule.Cluster
	applied  []Applied
}

type identity struct{ apiVersion, kind, namespace, name string }

func identityOf(tree object.Tree) identity {
	metadata := object.At[object.Tree](tree, "metadata")
	return identity{
		object.At[string](tree, "apiVersion"), object.At[string](tree, "kind"),
		object.At[string](metadata, "namespace"), object.At[string](metadata, "name"),
	}
}

func (id identity) groupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(id.apiVersion, id.kind).GroupKind()
}

func newTailor(tree object.Tree, c *schedule.Cluster, defaults func() object.Tree) *tailor {
	t := &tailor{document: document{root: clone(tree), budget: &budget{}}, identity: identityOf(tree), cluster: c}
	if defaults != nil {
		t.defaults = sync.OnceValue(defaults)
	}
	return t
}

func (t *tailor) tree() object.Tree {
	tree, _ := t.root.(object.Tree)
	return tree
}

func (t *tailor) apply(matches []Match) error {
	for _, m := range matches {
		for _, r := range m.Policy.rules {
			if !r.target.Matches(t.cluster) {
				continue
			}
			if err := t.run(r.steps); err != nil {
				return fmt.Errorf("%s %w", m.Policy, err)
			}
			t.applied = append(t.applied, Applied{Namespace: m.Policy.namespace, Policy: m.Policy.name, Overriders: *r.overriders})
		}
	}
	return nil
}

func (t *tailor) run(steps []step) error {
	for _, s := range steps {
		err := t.budget.edit()
		if err == nil {
			err = s.do(t)
		}
		if err == nil {
			err = t.check()
		}
		if err != nil {
			return fmt.Errorf("cannot %s: %w", s.what, err)
		}
	}
	return nil
}

// check runs after each step, so that the error names the one at fault.
func (t *tailor) check() error {
	if identityOf(t.tree()) != t.identity {
		return errIdentity
	}
	return cmp.Or(t.budget.spend(itemWork*len(object.At[object.Tree](t.tree(), "stringData"))), t.checkStringData())
}
