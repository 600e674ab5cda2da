package relay

import (
	"context"
	"errors"
	"fmt"
	"net"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/version"
)

// Serve takes one call from the hub, and returns what ended it.
func (k *Keeper) Serve(ctx context.Context, conn net.Conn) error {
	defer conn.Close()
	ctx, cutOff := context.WithCancel(ctx)
	defer cutOff()
	sides, ctx := errgroup.WithContext(ctx)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	w := newWire(conn)
	hub, err := read[hello](w)
	if err != nil {
		return err
	}
	if !k.letIn(hub, cutOff) {
		return errors.Join(ErrSuperseded, write(w, answer{Agent: &Agent{Version: version.Get(), Refuses: true}}))
	}
	k.serving.Lock()
	defer k.serving.Unlock()

	news, commands := newBacklog(), make(chan command, ordersAtOnce)
	k.news.Store(news)
	defer k.hangUp()
	if err := k.answerHello(w, hub); err != nil {
		return err
	}
	sides.Go(func() error { return k.obeyAll(ctx, commands) })
	sides.Go(func() error {
		return news.drain(ctx, func(keys []object.Key) error { return write(w, k.reports(keys)...) })
	})
	sides.Go(func() error { return receive(ctx, w, commands) })
	return sides.Wait()
}

// letIn refuses a caller that has a successor. Otherwise it ends the call before, which a frozen leader never would.
func (k *Keeper) letIn(hub hello, cutOff context.CancelFunc) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if hub.precedes(k.service.Hub) || hub.precedes(k.caller) {
		return false
	}
	if k.cutOff != nil {
		k.cutOff()
	}
	k.caller, k.cutOff = hub, cutOff
	return true
}

func (k *Keeper) answerHello(w *wire, hub hello) error {
	lines, err := k.list(hub)
	if err != nil {
		return err
	}
	return write(w, append(lines, answer{Agent: &Agent{Version: version.Get()}})...)
}

// list numbers the orders that are held for a hub.
func (k *Keeper) list(hub hello) (lines []answer, _ error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if hub != k.caller {
		return nil, context.Canceled // Another has been let in while this one waited its turn.
	}
	if err := k.enlist(hub); err != nil {
		return nil, err
	}
	k.work()
	for key, e := range k.kept {
		k.look(key, e)
		lines = append(lines, answer{Holding: &holding{Key: sum(key), Tag: e.order.Tag, Version: e.version}})
		e.number = uint64(len(lines))
	}
	return lines, nil
}

// hangUp drops the orders that last only as long as their call, so that nothing is deleted while the hub is away.
func (k *Keeper) hangUp() {
	k.news.Store(nil)
	k.mu.Lock()
	defer k.mu.Unlock()
	for key, e := range k.kept {
		if !e.order.stands() {
			k.forget(key)
		}
	}
}

func receive(ctx context.Context, w *wire, commands chan<- command) error {
	for {
		c, err := read[command](w)
		if err != nil {
			return err
		}
		select {
		case commands <- c:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// obeyAll takes together all the commands that have come while the disk was busy with the last.
func (k *Keeper) obeyAll(ctx context.Context, commands <-chan command) error {
	book := newCookbook()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case first := <-commands:
			batch := []command{first}
			for range len(commands) {
				batch = append(batch, <-commands)
			}
			if err := k.obey(k.spellOut(batch), book); err != nil {
				return err
			}
			klog.FromContext(ctx).V(1).Info("Took orders from the hub", "count", len(batch))
		}
	}
}

// obey carries out all of a batch or none of it.
func (k *Keeper) obey(batch []command, book *cookbook) error {
	wants := make([]deliver.Want, len(batch))
	for i, c := range batch {
		if c.Recipe != nil {
			book.recipes[c.Recipe.ID] = c.Recipe.Recipe
		} else if c.Order != nil {
			rules, err := book.rules(c.Order)
			if err != nil {
				return err
			}
			wants[i] = c.Order.want(rules)
		}
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	k.keepPasts(batch)
	if err := k.record(batch); err != nil {
		return fmt.Errorf("store the hub's orders: %w", err)
	}
	for i, c := range batch {
		switch {
		case c.Order != nil:
			k.set(c.Order, wants[i], c.Number)
		case c.Forget != nil:
			k.forget(*c.Forget)
		case c.Ask != nil && k.kept[*c.Ask] != nil:
			k.kept[*c.Ask].number = c.Number
			k.announce(*c.Ask)
		}
	}
	return nil
}

func (k *Keeper) reports(keys []object.Key) (lines []answer) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, key := range keys {
		e := k.kept[key]
		if e == nil {
			continue
		}
		if k.look(key, e); e.report.Phase == deliver.Unknown {
			continue
		}
		r := &report{Number: e.number, Version: e.version, Report: e.report}
		if r.Report.Live = nil; e.report.Live != nil {
			r.Live = e.report.Live.JSON
		}
		lines = append(lines, answer{Report: r})
	}
	if k.recheck.Swap(false) {
		lines = append(lines, answer{Recheck: true})
	}
	return lines
}
