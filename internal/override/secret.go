package override

import (
	"errors"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// checkStringData refuses what could not be folded into a Secret's data.
func (t *tailor) checkStringData() error {
	written := t.tree()["stringData"]
	if written == nil || t.identity.groupKind() != kind.Secret {
		return nil
	}
	values, ok := written.(object.Tree)
	for _, value := range values {
		_, isText := value.(string)
		ok = ok && isText
	}
	if !ok {
		return errors.New("a Secret's stringData must be a map of strings")
	}
	return nil
}
