package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/search"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/version"
)

// maxBody is what an API server accepts.
const maxBody = 3 << 20

// translate returns the request for a member: its body is rid of all that the door added, and its answer is JSON.
func (c *call) translate(cluster string) (*http.Request, error) {
	out := c.r.Clone(c.ctx)
	out.Header.Set("Accept", runtime.ContentTypeJSON)
	c.dryRun = c.query.Has("dryRun")
	data, err := io.ReadAll(io.LimitReader(c.r.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, apierrors.NewBadRequest("cannot read the request: " + err.Error())
	case len(data) > maxBody:
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", maxBody))
	case len(data) == 0:
		return out, nil
	}
	mediaType, _, _ := mime.ParseMediaType(out.Header.Get("Content-Type"))
	if mediaType == runtime.ContentTypeProtobuf {
		out.Header.Set("Content-Type", runtime.ContentTypeJSON)
	}
	body, err := decodeBody(data, mediaType)
	if err != nil {
		return nil, apierrors.NewBadRequest("the body must be JSON, YAML or the protobuf of a built-in kind: " + err.Error())
	}
	switch typed := body.(type) {
	case object.Tree:
		c.dryRun = c.dryRun || c.info.Verb == "delete" && typed["dryRun"] != nil
		err = c.restore(typed, cluster)
	case []any:
		body, err = c.restoreOperations(typed, cluster)
	}
	if err == nil {
		data, err = object.Encode(body)
	}
	out.Body, out.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	return out, err
}

func decodeBody(data []byte, mediaType string) (body any, err error) {
	switch mediaType {
	case runtime.ContentTypeYAML, string(types.ApplyYAMLPatchType):
		data, err = yaml.ToJSON(data)
	case runtime.ContentTypeProtobuf:
		data, err = protobufToJSON(data)
	}
	if err == nil {
		err = utiljson.Unmarshal(data, &body)
	}
	return body, err
}

func protobufToJSON(data []byte) ([]byte, error) {
	typed, kind, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
	if err != nil {
		return nil, err
	}
	typed.GetObjectKind().SetGroupVersionKind(*kind)
	return json.Marshal(typed)
}

// restore undoes the door's marks in an object, a merge patch or the options of a delete or an eviction.
func (c *call) restore(tree object.Tree, cluster string) error {
	if c.qualified() && object.At[string](tree, "metadata", "name") == item.Qualify(c.info.Name, cluster) {
		object.Set(tree, c.info.Name, "metadata", "name")
	}
	if label := object.At[string](tree, "metadata", "labels", atoll.ClusterLabel); label != "" && label != cluster {
		return apierrors.NewBadRequest(fmt.Sprintf("the label %s only shows that the object is in %s, and cannot move it; leave the label as it is", atoll.ClusterLabel, cluster))
	}
	object.Remove(tree, []string{"metadata", "labels"}, atoll.ClusterLabel)
	object.Remove(tree, []string{"metadata", "annotations"}, search.CachedFromAnnotation)
	for _, path := range [][]string{{"metadata"}, {"preconditions"}, {"deleteOptions", "preconditions"}} {
		holder := object.At[object.Tree](tree, path...)
		if given, _ := holder["resourceVersion"].(string); given != "" {
			translated, err := c.memberVersion(given, cluster)
			if err != nil {
				return err
			}
			holder["resourceVersion"] = translated
		}
	}
	return nil
}

// restoreOperations treats each operation of a JSON patch as the merge patch that sets its value, and drops one that is left empty.
func (c *call) restoreOperations(operations []any, cluster string) ([]any, error) {
	var failed error
	operations = slices.DeleteFunc(operations, func(element any) bool {
		operation, _ := element.(object.Tree)
		tokens, err := object.ParsePointer(object.At[string](operation, "path"))
		if operation == nil || err != nil || len(tokens) > 3 {
			return false
		}
		// The patch is held under the empty name, so that the root can be set too.
		holder, path := object.Tree{}, append([]string{""}, tokens...)
		object.Set(holder, operation["value"], path...)
		if err := c.restore(object.At[object.Tree](holder, ""), cluster); err != nil {
			failed = err
		}
		value, kept := object.At[object.Tree](holder, path[:len(path)-1]...)[path[len(path)-1]]
		if value != nil {
			operation["value"] = value
		}
		return !kept
	})
	return operations, failed
}

// memberVersion returns the member's resource version for one that the door issued. A number that
// is not the cached object's goes on as it is, so the member finds the conflict.
func (c *call) memberVersion(given, cluster string) (string, error) {
	if c.qualified() {
		if c.kind != nil {
			if i := c.kind.Store.Get(c.key(cluster)); i != nil && c.versionOf(i) == given {
				return i.Version, nil
			}
		}
		_, err := c.parsePoint(given)
		return given, err
	}
	if isNumber(given) {
		return given, nil
	}
	p, err := c.parsePoint(given)
	memberVersion := version.Member(p.vector[cluster])
	if err == nil && memberVersion == "" {
		err = proxy.Failure(http.StatusConflict, metav1.StatusReasonConflict,
			"%s %q is now in cluster %s, which its resourceVersion is not from; read it again", c.groupResource(), c.info.Name, cluster)
	}
	return memberVersion, err
}
