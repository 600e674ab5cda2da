package federated

import (
	"encoding/json"

	"atoll.dev/atoll/internal/object"
)

// These keep any one member from making the object impossible to store.
const (
	// remoteBudget is shared by the copies' statuses.
	remoteBudget = 512 << 10
	remoteDepth  = 100
)

// storable returns a copy's status as the hub's API server will spell it, or nil if it is
// not an object that the server takes, or needs more than room bytes.
func storable(status string, room int) json.RawMessage {
	if len(status) > room || object.NestsDeeper([]byte(status), remoteDepth) {
		return nil
	}
	tree, err := object.Decode([]byte(status))
	if err != nil || tree == nil {
		return nil
	}
	spelled, err := json.Marshal(tree)
	if err != nil || len(spelled) > room {
		return nil
	}
	return spelled
}
