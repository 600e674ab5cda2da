// Package item holds one member's object in the form that the fleet view caches.
//
// What selectors read is kept as text. The rest of the JSON is compressed against another object
// of its kind, and is laid out so that an answer is made by splicing bytes, with no decoding.
package item

import (
	"cmp"
	"strings"

	"atoll.dev/atoll/internal/object"
)

// Resource is a kind at one version, as members serve it.
type Resource struct {
	object.Resource
	Namespaced bool
}

// Kind is what the items of one resource share.
type Kind struct {
	Resource

	// head opens an object's JSON, up to the value of its metadata.
	head   string
	fields []field
	paths  *pathTree

	dictionary object.Dictionary
}

// NewKind returns the Kind of a resource. Its names must need no escaping in JSON.
func NewKind(resource Resource) *Kind {
	fields := selectable[resource.GroupKind()]
	return &Kind{
		Resource: resource, fields: fields, paths: newPathTree(fields),
		head: `{"kind":"` + resource.Kind + `","apiVersion":"` + resource.APIVersion() + `","metadata":`,
	}
}

// Key locates an item in the fleet.
type Key struct{ Cluster, Namespace, Name string }

// Compare orders keys as lists are ordered.
func (k *Key) Compare(other *Key) int {
	if k.Cluster != other.Cluster {
		return strings.Compare(k.Cluster, other.Cluster)
	}
	return cmp.Or(strings.Compare(k.Namespace, other.Namespace), strings.Compare(k.Name, other.Name))
}

// Item is one state of an object. Once a store has it, it is shared and never changed.
type Item struct {
	Key
	// Version is the member's resource version.
	Version string
	UID     string
	// Revision is the store's at the time that it learned of this state, or zero outside a store.
	Revision uint64
	// Registered says that a ResourceRegistry selects the object.
	Registered bool

	annotated bool
	// size is that of packed once unpacked, and metadataSize that of its part of the metadata.
	size, metadataSize int32
	kind               *Kind
	// labels is the inside of their JSON object.
	labels string
	// fields are the values of the kind's selectable fields, each followed by a zero byte.
	fields string
	// packed is the JSON from the first annotation, or else from after the labels, to the end.
	packed []byte
}

// Same reports whether two items of one object and Kind are the same state of it.
func (i *Item) Same(other *Item) bool {
	return i.Version == other.Version && i.labels == other.labels && string(i.packed) == string(other.packed)
}

// Weight is about the bytes that an item costs to hold. One that compresses
// unusually well weighs more, since it still costs its full size to serve.
func (i *Item) Weight() int {
	const overhead, perLabel = 320, 32
	held := len(i.Namespace) + len(i.Name) + len(i.UID) + len(i.labels) + len(i.fields) + max(len(i.packed), int(i.size)/8)
	return overhead + perLabel*strings.Count(i.labels, ",") + held
}

// Qualify returns the name under which /fleet shows an object.
func Qualify(name, cluster string) string { return name + "@" + cluster }

// Unqualify undoes Qualify. For any other name the cluster is empty.
func Unqualify(qualified string) (name, cluster string) {
	if at := strings.LastIndexByte(qualified, '@'); at > 0 && at < len(qualified)-1 {
		return qualified[:at], qualified[at+1:]
	}
	return qualified, ""
}
