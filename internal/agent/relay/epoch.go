package relay

import (
	"cmp"
	"errors"
)

// ErrSuperseded ends the call of a hub that the agent has seen a successor of.
var ErrSuperseded = errors.New("this is a hub, or a leader, that another has since replaced; stop it, or give the agent the new address with --hub")

// Epoch orders those who have commanded an agent in one hub's name. The agent obeys none before the latest.
type Epoch struct {
	// Restore rises each time that the hub is restored from a backup.
	Restore int64 `json:"restore"`
	// Term rises each time that a replica takes the lead.
	Term int64 `json:"term"`
}

func (e Epoch) before(other Epoch) bool {
	return cmp.Or(cmp.Compare(e.Restore, other.Restore), cmp.Compare(e.Term, other.Term)) < 0
}

// precedes reports whether other is a successor of the same hub.
func (h hello) precedes(other hello) bool {
	return h.Mark == other.Mark && h.Epoch.before(other.Epoch)
}

// continues reports whether the orders given under last still hold. They do not outlast a restore,
// since the restored hub may know nothing of them, and is to write nothing until it is resumed.
func (h hello) continues(last hello) bool {
	return h.Mark == last.Mark && h.Cluster == last.Cluster && h.Epoch.Restore == last.Epoch.Restore
}

// Follows reports whether the agent has served a later restore of its hub than the given one.
func (k *Keeper) Follows(restore int64) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.service.Hub.Epoch.Restore > restore
}
