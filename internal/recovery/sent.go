package recovery

import (
	"context"
	"path"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

// sentPart works out the manifest that a copy came from, by the fields that Atoll owns in it.
// What the member allocated, and what its controllers have taken over, is left out.
func sentPart(ctx context.Context, client mirror.Client, ref object.Ref, live *object.Object) (object.Tree, error) {
	tree, err := object.Decode(live.JSON)
	if err != nil {
		return nil, err
	}
	ours, apiVersion := ourFields(tree)
	if ours == nil {
		return nil, errNotSent
	}
	// Fields are named as in the version that they were written in.
	if apiVersion != ref.APIVersion() {
		ref.Version = path.Base(apiVersion)
		if live, err = client.Get(ctx, ref); err == nil {
			tree, err = object.Decode(live.JSON)
		}
		if err != nil {
			return nil, err
		}
	}

	manifest, _ := owned(tree, ours).(object.Tree)
	delete(manifest, "status")
	object.Remove(manifest, []string{"metadata", "labels"}, atoll.HubLabel)
	object.Remove(manifest, []string{"metadata", "annotations"}, atoll.DigestAnnotation, atoll.PullSecretsAnnotation)
	manifest["apiVersion"], manifest["kind"] = ref.APIVersion(), ref.Kind
	object.Set(manifest, ref.Name, "metadata", "name")
	if ref.Namespace != "" {
		object.Set(manifest, ref.Namespace, "metadata", "namespace")
	}
	return manifest, nil
}

func ourFields(live object.Tree) (ours object.Fields, apiVersion string) {
	for _, owner := range object.Owners(live) {
		if merge.Ours(owner) && owner.Subresource == "" {
			ours, apiVersion = ours.Union(owner.Fields), owner.APIVersion
		}
	}
	return ours, apiVersion
}

// owned returns the parts of a value that fields name.
func owned(value any, fields object.Fields) any {
	if fields.Whole() {
		return value
	}
	switch value := value.(type) {
	case object.Tree:
		part := object.Tree{}
		for name, field := range value {
			if child := fields.Field(name); child != nil {
				part[name] = owned(field, child)
			}
		}
		return part
	case []any:
		part := []any{}
		for i, child := range fields.Elements(value) {
			if child != nil {
				part = append(part, owned(value[i], child))
			}
		}
		return part
	}
	return value
}
