// Package shift makes an etcd cluster seem to be at a higher revision than it is.
//
// A restored store must go on from above every revision that clients have seen, or their watches would miss
// changes and their stale writes succeed. etcd has no call to raise its revision, and the API server no hook
// for its etcd clients. So they call a relay in the same process, which adds a stored offset to all that they read.
package shift

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Offset is added to each revision that comes from etcd, and taken from each that goes there.
type Offset int64

func (o Offset) up(revision int64) int64 { return revision + int64(o) }

// down turns a revision from before the restore into the first, which is compacted and which no key has.
func (o Offset) down(revision int64) int64 { return max(revision-int64(o), 1) }

// rewrite changes every revision in a message. Zero means none, or the latest, and stays.
func rewrite(message protoreflect.Message, change func(int64) int64) {
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Kind() == protoreflect.MessageKind && field.IsList():
			for i := range value.List().Len() {
				rewrite(value.List().Get(i).Message(), change)
			}
		case field.Kind() == protoreflect.MessageKind:
			rewrite(value.Message(), change)
		case field.Kind() == protoreflect.Int64Kind && strings.HasSuffix(string(field.Name()), "revision") && value.Int() > 0:
			message.Set(field, protoreflect.ValueOfInt64(change(value.Int())))
		}
		return true
	})
}
