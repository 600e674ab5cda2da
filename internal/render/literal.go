package render

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// contested are the kinds whose pruned fields belong to a member's controllers, whoever spells them out.
var contested = []schema.GroupKind{
	kind.Namespace, {Kind: "ServiceAccount"}, {Group: "apps", Kind: "Deployment"}, {Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"},
}

// Literal returns the manifest of an object that a source spells out, so that the hub has
// neither validated it nor filled anything in. It takes tree over.
//
// Values are put as a member will store them. One that never shows there would look like drift.
func (r Renderer) Literal(ref object.Ref, rules *kind.Rules, tree object.Tree) (*Manifest, error) {
	metadata, err := literalMetadata(ref, tree)
	if err != nil {
		return nil, err
	}
	status, finalizers := tree["status"], object.At[[]any](tree, "metadata", "finalizers")
	tree["apiVersion"], tree["kind"], tree["metadata"] = ref.APIVersion(), ref.Kind, metadata
	stripMarks(tree)
	if len(finalizers) > 0 {
		metadata["finalizers"] = finalizers
	}
	if rules.Receipt {
		tree["status"] = status
	}
	switch ref.GroupKind() {
	case kind.Secret:
		err = cmp.Or(kind.FoldStringData(tree), readBytes(tree, "data"))
	case schema.GroupKind{Kind: "ConfigMap"}:
		err = readBytes(tree, "binaryData")
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(contested, ref.GroupKind()) {
		rules.Prune(tree, &object.Meta{})
	}
	if stored := r.completed(tree); stored != nil {
		respell(tree, stored)
	} else if ref.GroupKind() == kind.CRD || ref.Group == "apiregistration.k8s.io" {
		// Built in, but not among the kinds that the hub can complete.
		maps.DeleteFunc(object.At[object.Tree](tree, "spec"), func(_ string, value any) bool { return value == nil || value == false })
	}

	manifest := &Manifest{Ref: ref, Rules: rules}
	manifest.Needs, manifest.NeedsErr = rules.Dependencies(tree)
	err = r.seal(manifest, tree)
	manifest.stored = manifest.JSON
	return manifest, err
}

func literalMetadata(ref object.Ref, tree object.Tree) (object.Tree, error) {
	metadata := object.Tree{"name": ref.Name}
	if ref.Namespace != "" {
		metadata["namespace"] = ref.Namespace
	}
	for _, group := range []string{"labels", "annotations"} {
		switch pairs := object.At[any](tree, "metadata", group).(type) {
		case nil:
		case object.Tree:
			metadata[group] = blankNulls(pairs)
		default:
			return nil, fmt.Errorf("metadata.%s must be a map", group)
		}
	}
	return metadata, nil
}

// blankNulls reads a map of texts or of bytes as a server does, for which a null is a key with an empty value.
func blankNulls(pairs object.Tree) object.Tree {
	for key, value := range pairs {
		if value == nil {
			pairs[key] = ""
		}
	}
	return pairs
}

// readBytes checks a map of bytes here, since a member's complaint about a Secret cannot be shown.
func readBytes(tree object.Tree, field string) error {
	pairs := blankNulls(object.At[object.Tree](tree, field))
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		text, ok := pairs[key].(string)
		if _, err := base64.StdEncoding.DecodeString(text); !ok || err != nil {
			return fmt.Errorf("%s.%s must be in base64", field, key)
		}
	}
	return nil
}

// respell edits a built-in object to say what it does in the words of stored, which is the same object
// decoded and completed: without nulls and zero values that mean nothing, and with canonical quantities.
// It adds no default, and keeps the fields that only a newer member knows.
func respell(written, stored any) any {
	switch written := written.(type) {
	case object.Tree:
		storedFields, _ := stored.(object.Tree)
		for name, value := range written {
			if meansNothing(value, storedFields[name]) {
				delete(written, name)
			} else {
				written[name] = respell(value, storedFields[name])
			}
		}
	case []any:
		if storedItems, _ := stored.([]any); len(storedItems) == len(written) {
			for i := range written {
				written[i] = respell(written[i], storedItems[i])
			}
		}
	default:
		if text, ok := stored.(string); ok && (written != nil || text == "") {
			return text
		}
	}
	return written
}

func meansNothing(value, stored any) bool {
	switch value := value.(type) {
	case nil:
		return stored != ""
	case []any:
		return len(value) == 0
	case object.Tree:
		return len(value) == 0 && stored == nil
	case int64:
		// A quantity of zero is stored as text.
		return value == 0 && stored != any(value) && stored != "0"
	}
	return (value == false || value == "") && stored != value
}
