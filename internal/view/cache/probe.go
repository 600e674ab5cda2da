package cache

import (
	"context"
	"net/url"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
)

// prober brings one cluster's feeds of a kind up to the member's present version, through one connection.
// Callers share its rounds, so a member is asked one question at a time however many of them there are.
type prober struct {
	kind    *Kind
	cluster string
	conn    *member.Conn

	mu sync.Mutex
	// next is nil unless somebody wants another round.
	next    *round
	running bool
	// late holds from a caller's giving up until a round is prompt.
	late bool
}

type round struct {
	done chan struct{}
	err  error
}

// ask returns a round that has yet to begin, since one that has may be older than the caller's last write.
func (p *prober) ask() *round {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		p.next = &round{done: make(chan struct{})}
	}
	if !p.running {
		p.running = true
		go p.run()
	}
	return p.next
}

func (p *prober) run() {
	for r := p.take(); r != nil; r = p.take() {
		start := time.Now()
		r.err = p.catchUp()
		p.setLate(time.Since(start) > p.kind.cache.prompt)
		close(r.done)
	}
}

func (p *prober) take() (r *round) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r, p.next, p.running = p.next, nil, p.next != nil
	return r
}

func (p *prober) isLate() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.late
}

func (p *prober) setLate(late bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.late = late
}

func (p *prober) catchUp() error {
	feeds := p.kind.feedsOf(Part{Clusters: []string{p.cluster}})
	if len(feeds) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(p.kind.life, pageTimeout)
	defer cancel()
	present, err := p.presentVersion(ctx, feeds[0].namespace)
	told := time.Now()
	for i := 0; i < len(feeds) && err == nil; i++ {
		err = feeds[i].reach(ctx, present, told, p.kind.cache.grace)
	}
	return err
}

// presentVersion lists one name in one namespace, which an API server looks up as a single key. With
// no resourceVersion it answers once its watch cache has all that its store has, and gives the store's
// revision. With "0" it would give the watch cache's own, which can lack a write that has been answered.
func (p *prober) presentVersion(ctx context.Context, namespace string) (string, error) {
	kind := p.kind.Store.Kind
	if namespace == "" && kind.Namespaced {
		namespace = metav1.NamespaceDefault
	}
	body, err := p.conn.Client().Open(ctx, object.Ref{Resource: kind.Resource.Resource, Namespace: namespace}, url.Values{"fieldSelector": {"metadata.name=atoll-probe"}})
	if err != nil {
		return "", err
	}
	defer body.Close()
	meta, err := kind.Parser(p.cluster).ReadList(body, func(*item.Item) error { return nil })
	return meta.ResourceVersion, err
}
