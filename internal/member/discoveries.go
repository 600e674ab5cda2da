package member

import (
	"crypto/sha256"
	"encoding/json"
	"maps"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/lru"
)

// sharedDiscoveries is how many different answers are remembered. Forgetting one costs only the sharing.
const sharedDiscoveries = 16

// discoveries lets members that list the same APIs share one reading of them. It goes
// by the bytes of the documents and not by their ETags, which a member could copy from another.
type discoveries struct{ complete *lru.Cache }

func newDiscoveries() discoveries { return discoveries{lru.New(sharedDiscoveries)} }

// update is like APIs.update, for a member's aggregated documents. Beside an error it returns before.
func (d discoveries) update(before *APIs, core, groups []byte) (next *APIs, failed []string, err error) {
	key := [...][sha256.Size]byte{sha256.Sum256(core), sha256.Sum256(groups)}
	if known, ok := d.complete.Get(key); ok {
		if known.(*APIs).equal(before) {
			return before, nil, nil
		}
		// The pointer stands for one member's APIs, so only what is behind it is shared.
		return new(*known.(*APIs)), nil, nil
	}
	found := discovered{}
	for _, document := range [][]byte{core, groups} {
		var list apidiscoveryv2.APIGroupDiscoveryList
		if err := json.Unmarshal(document, &list); err != nil {
			return before, nil, err
		}
		_, listed, stale := discovery.SplitGroupsAndResources(list)
		maps.Copy(found, listed)
		for gv := range stale {
			found[gv] = nil
		}
	}
	// Where a group has failed, the result depends on what this member listed before.
	if next, failed = before.update(found); len(failed) == 0 {
		d.complete.Add(key, next)
	}
	return next, failed, nil
}
