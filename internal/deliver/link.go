package deliver

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// link is one unbroken connection to the member, with a watch for each resource in use.
// What was seen through one link is never trusted on the next. The Deliverer's lock guards it.
type link struct {
	client  mirror.Client
	watches map[scope]*watch
	start   func(scope) *watch
}

// scope is what one watch shows: the marked objects of a resource or, if it has a name, that object alone.
type scope object.Ref

func scopeOf(want *Want) scope {
	if want.Action == Observe {
		return scope(want.Ref)
	}
	return scope{Resource: want.Resource}
}

type watch struct {
	mirror *mirror.Mirror
	users  sets.Set[*entry]
	stop   context.CancelFunc
}

// Connect starts work through client, in place of any earlier one.
func (d *Deliverer) Connect(client mirror.Client) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.link.close()
	d.link, d.away = &link{client: client, watches: map[scope]*watch{}}, ""
	d.link.start = func(s scope) *watch { return d.watch(client, s) }
	for _, e := range d.entries {
		d.link.add(e)
	}
}

// Disconnect stops all work until the next Connect. Every want is then Stuck for the given reason.
func (d *Deliverer) Disconnect(why string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.link.close()
	d.link, d.away = nil, why
	for key, e := range d.entries {
		d.tell(key, e, Report{Phase: Stuck, Message: why})
	}
}

func (d *Deliverer) watch(client mirror.Client, s scope) *watch {
	ctx, stop := context.WithCancel(context.Background())
	w := &watch{users: sets.Set[*entry]{}, stop: stop}
	w.mirror = &mirror.Mirror{
		Client:     client,
		Resource:   s.Resource,
		Namespace:  s.Namespace,
		Name:       s.Name,
		Dictionary: dictionaryOf(s.Resource),
		Changed: func(before, after *object.Object) {
			if after == nil {
				after = before
				d.departed.Store(s.Key(before.Namespace, before.Name), before)
			}
			d.queue.Add(queue.Backlog, s.Key(after.Namespace, after.Name))
		},
		Sight: func(err error) {
			if err != nil {
				d.options.Recheck()
			}
			d.mu.Lock()
			defer d.mu.Unlock()
			for e := range w.users {
				d.queue.Add(queue.Backlog, e.want.Key())
			}
		},
	}
	switch {
	case s.Name != "":
	case s.GroupKind() == serviceImport:
		// The cluster set's import, which has another mark, stands in for a source's until it goes.
		w.mirror.Selector = atoll.HubLabel
	default:
		w.mirror.Selector = atoll.HubLabel + "=" + d.options.Mark
	}
	go w.mirror.Run(ctx)
	return w
}

// dictionaries are by resource, and shared by all members.
var dictionaries sync.Map

// dictionaryOf has none for Secrets, since a dictionary outlasts the object that it is made from.
func dictionaryOf(resource object.Resource) *object.Dictionary {
	if resource.GroupKind() == kind.Secret {
		return nil
	}
	dictionary, _ := dictionaries.LoadOrStore(resource, &object.Dictionary{})
	return dictionary.(*object.Dictionary)
}

func (l *link) add(e *entry) {
	if l == nil {
		return
	}
	s := scopeOf(&e.want)
	if l.watches[s] == nil {
		l.watches[s] = l.start(s)
	}
	l.watches[s].users.Insert(e)
}

func (l *link) drop(e *entry) {
	if l == nil {
		return
	}
	s := scopeOf(&e.want)
	if w := l.watches[s]; w.users.Delete(e).Len() == 0 {
		w.stop()
		delete(l.watches, s)
	}
}

func (l *link) close() {
	if l == nil {
		return
	}
	for _, w := range l.watches {
		w.stop()
	}
}
