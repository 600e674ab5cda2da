package admit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/object"
)

// mostObjectBytes is just under etcd's 1.5 MiB, whose own refusal names no limit. The rest is for a claim.
const mostObjectBytes = 1_500_000

// boundObjects refuses an object that the store could not hold, or that no list of its kind could be read with.
type boundObjects struct{ onWrites }

func (boundObjects) Validate(_ context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	written, hasMetadata := a.GetObject().(metav1.Object)
	_, custom := a.GetObject().(*unstructured.Unstructured)
	// Only a custom kind's status, which the hub takes from members, can have any shape.
	byHub := IsHub(a.GetUserInfo())
	if !hasMetadata || byHub && !custom {
		return nil
	}
	data, size, err := measure(a.GetObject(), a, o)
	switch {
	case err != nil:
		return admission.NewForbidden(a, fmt.Errorf("it cannot be written as JSON, or nests deeper than the limit of %d levels", object.MostLevels))
	case object.NestsDeeper(data, object.MostLevels):
		return admission.NewForbidden(a, fmt.Errorf("it nests deeper than the limit of %d levels, managedFields included; flatten it", object.MostLevels))
	case byHub || size <= mostObjectBytes || a.GetResource().Group == atoll.Group && a.GetResource().Resource == "plans":
		return nil
	}
	// The API server drops managedFields from an object that does not fit with them.
	for _, entry := range written.GetManagedFields() {
		size -= entry.Size()
	}
	if size <= mostObjectBytes || !grows(len(data), a, o) {
		return nil
	}
	return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("%s %q has %d bytes, and the limit is %d; split it", a.GetKind().Kind, a.GetName(), size, mostObjectBytes))
}

// grows spares an edit to an object that its status has taken past the limit.
func grows(to int, a admission.Attributes, o admission.ObjectInterfaces) bool {
	if a.GetOldObject() == nil {
		return true
	}
	before, _, err := measure(a.GetOldObject(), a, o)
	return err != nil || to > len(before)
}

// measure returns an object as JSON, and its size in the store.
func measure(obj runtime.Object, a admission.Attributes, o admission.ObjectInterfaces) (data []byte, size int, err error) {
	var content any
	if custom, ok := obj.(*unstructured.Unstructured); ok {
		content = custom.Object
	} else if content, err = o.GetObjectConvertor().ConvertToVersion(obj, a.GetKind().GroupVersion()); err != nil {
		return nil, 0, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(content)
	// As protobuf, a ConfigMap or a Secret is much smaller.
	if proto, ok := content.(interface{ Size() int }); ok && a.GetKind().Group == "" {
		return text.Bytes(), proto.Size(), err
	}
	return text.Bytes(), text.Len(), err
}
