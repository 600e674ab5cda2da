package wire

import (
	"iter"
	"reflect"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/recode"
)

// mostKept is how much of a list is kept from the pass that measures it. A usual page fits.
const mostKept = 2 << 20

var firstPasses = sync.Pool{New: func() any { return new([]byte) }}

// Lists and the envelope both have two fields that matter here: one that describes, and one that carries.
const (
	headField    = 1
	contentField = 2
)

type message interface{ Marshal() ([]byte, error) }

var planner recode.Planner

// coderFor returns the way to the protobuf of a built-in kind, or of any kind's metadata.
func coderFor(kind schema.GroupVersionKind) *recode.Coder {
	if kind.Group == metav1.GroupName {
		return planner.Coder(reflect.TypeFor[metav1.PartialObjectMetadata]())
	}
	return planner.Coder(scheme.Scheme.AllKnownTypes()[kind])
}

func marshal(m message) []byte {
	data, _ := m.Marshal() // Generated code fails only on values that no JSON decodes to.
	return data
}

func appendField(out []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(out, number, protowire.BytesType), value)
}

// appendEnvelope appends all that comes before a message of a kind and size.
func appendEnvelope(out []byte, kind schema.GroupVersionKind, size int) []byte {
	out = appendField(append(out, "k8s\x00"...), headField, marshal(&runtime.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}))
	return protowire.AppendVarint(protowire.AppendTag(out, contentField, protowire.BytesType), uint64(size))
}

func wrap(out []byte, kind schema.GroupVersionKind, content []byte) []byte {
	return append(appendEnvelope(out, kind, len(content)), content...)
}

// protobufList must state the list's size first. Rather than hold a long list, it converts the rest of it twice.
func (e *Encoder) protobufList(out *listWriter, meta metav1.ListMeta, items iter.Seq[*item.Item]) {
	convert := func(i *item.Item) []byte {
		e.shown = e.appendElement(e.shown[:0], i, "")
		return e.coder.Convert(e.shown)
	}
	head := appendField(nil, headField, marshal(&meta))
	kept := firstPasses.Get().(*[]byte)
	defer firstPasses.Put(kept)
	*kept = (*kept)[:0]
	size := len(head)
	for i := range items {
		if e.r.Context().Err() != nil {
			return
		}
		converted := convert(i)
		if size < mostKept {
			*kept = protowire.AppendBytes(*kept, converted)
		}
		size += protowire.SizeTag(contentField) + protowire.SizeBytes(len(converted))
	}
	out.chunk = append(appendEnvelope(out.chunk, e.kind.GroupVersion().WithKind(e.kind.Kind+"List"), size), head...)
	rest := *kept
	for i := range items {
		converted, n := protowire.ConsumeBytes(rest)
		if n > 0 {
			rest = rest[n:]
		} else {
			converted = convert(i)
		}
		if out.chunk = appendField(out.chunk, contentField, converted); !out.spill() {
			return
		}
	}
}
