package kind

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"atoll.dev/atoll/internal/object"
)

// FoldStringData moves a Secret's stringData into its data, as a member would. Since that field
// can only be written, a copy that was sent it could neither be compared nor lose those keys again.
func FoldStringData(secret object.Tree) error {
	values, ok := secret["stringData"].(object.Tree)
	if !ok && secret["stringData"] != nil {
		return errors.New("stringData must be a map")
	}
	// In order, so that the same manifest always has the same fault.
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text, ok := values[key].(string)
		if !ok && values[key] != nil {
			return fmt.Errorf("stringData.%s must be a string; put it in quotes", key)
		}
		object.Set(secret, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
	}
	delete(secret, "stringData")
	return nil
}
