package cli

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/object"
)

// splitSubject reads KIND/NAME, or KIND and NAME.
func splitSubject(args ...string) (kind, name string, _ error) {
	kind, name, _ = strings.Cut(strings.Join(args, "/"), "/")
	if kind == "" || name == "" || strings.Contains(name, "/") {
		return "", "", fmt.Errorf("%q does not name one object; write KIND/NAME, such as deploy/cart", strings.Join(args, " "))
	}
	return kind, name, nil
}

// mapping finds a kind by any name that kubectl takes for it.
func (f *hubFlags) mapping(kind string) (*meta.RESTMapping, error) {
	mapper, err := f.ToRESTMapper()
	if err != nil {
		return nil, err
	}
	versioned, unversioned := schema.ParseResourceArg(strings.ToLower(kind))
	gvk, err := mapper.KindFor(unversioned.WithVersion(""))
	if err != nil && versioned != nil {
		gvk, err = mapper.KindFor(*versioned)
	}
	if err != nil {
		return nil, err
	}
	return mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
}

// locate returns where the hub would have an object, given -n.
func (f *hubFlags) locate(kind, name string) (key object.Key, resource schema.GroupVersionResource, err error) {
	mapping, err := f.mapping(kind)
	if meta.IsNoMatchError(err) {
		return key, resource, notOnHub{fmt.Errorf("the hub has no kind %q; kubectl api-resources lists those that it has", kind)}
	} else if err != nil {
		return key, resource, fmt.Errorf("cannot look up the kind %q: %w", kind, err)
	}
	key = object.Key{Group: mapping.Resource.Group, Kind: mapping.GroupVersionKind.Kind, Name: name}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		key.Namespace, _, err = f.ToRawKubeConfigLoader().Namespace()
	}
	return key, mapping.Resource, err
}

func errNoSuch(key object.Key) error {
	return notOnHub{fmt.Errorf("the hub has no %s; check the name, and the namespace given by -n", key)}
}
