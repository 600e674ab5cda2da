// Package wire writes the fleet view's answers in the forms that clients of Kubernetes ask for:
// whole objects or their metadata, as JSON or protobuf, and tables. Every form is streamed.
package wire

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/client-go/kubernetes/scheme"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/recode"
)

const (
	tableKind    = "Table"
	metadataKind = "PartialObjectMetadata"
)

// Options describe what is to be written.
type Options struct {
	Resource item.Resource
	// Qualified is as in item.Look. It also adds the column CLUSTER to tables.
	Qualified bool
	// Table is called if the client asks for one.
	Table func() Table
}

// Encoder answers one request.
type Encoder struct {
	w         http.ResponseWriter
	r         *http.Request
	qualified bool
	// kind is that of each object that is written.
	kind schema.GroupVersionKind
	// partial leaves out all but metadata.
	partial bool
	// table is nil unless one is written.
	table *tabulator
	// coder is nil unless protobuf is written.
	coder *recode.Coder

	// These are room for one object as it is cached, and as it is shown.
	whole, shown []byte
}

var mediaTypes = []runtime.SerializerInfo{
	{MediaType: runtime.ContentTypeJSON, MediaTypeType: "application", MediaTypeSubType: "json", StreamSerializer: &runtime.StreamSerializerInfo{}},
	{MediaType: runtime.ContentTypeProtobuf, MediaTypeType: "application", MediaTypeSubType: "vnd.kubernetes.protobuf", StreamSerializer: &runtime.StreamSerializerInfo{}},
}

// Negotiate returns an encoder of the first form that the request accepts and its kind has.
func Negotiate(w http.ResponseWriter, r *http.Request, options Options) (*Encoder, error) {
	e := &Encoder{w: w, r: r, qualified: options.Qualified, kind: options.Resource.GroupVersionKind()}
	chosen, ok := negotiation.NegotiateMediaTypeOptions(r.Header.Get("Accept"), mediaTypes, forms{builtin: scheme.Scheme.Recognizes(e.kind)})
	if !ok {
		return nil, negotiation.NewNotAcceptableError([]string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf + " (for built-in kinds)"})
	}
	switch as := chosen.Convert; {
	case as == nil:
	case as.Kind != tableKind:
		e.kind, e.partial = as.GroupVersion().WithKind(metadataKind), true
	default:
		include := metav1.IncludeObjectPolicy(r.URL.Query().Get("includeObject"))
		if include != "" && include != metav1.IncludeNone && include != metav1.IncludeMetadata && include != metav1.IncludeObject {
			return nil, apierrors.NewBadRequest("includeObject must be None, Metadata or Object")
		}
		e.kind, e.table = *as, &tabulator{Table: options.Table(), include: include}
	}
	if chosen.Accepted.MediaType == runtime.ContentTypeProtobuf {
		e.coder = coderFor(e.kind)
	}
	return e, nil
}

// forms tells negotiation what can be written.
type forms struct{ builtin bool }

func (f forms) AllowsMediaTypeTransform(_, subtype string, as *schema.GroupVersionKind) bool {
	switch {
	case as == nil:
		return subtype == "json" || f.builtin
	case as.Group != metav1.GroupName || as.Version != "v1" && as.Version != "v1beta1":
		return false
	}
	return as.Kind == metadataKind || as.Kind == metadataKind+"List" || as.Kind == tableKind && subtype == "json"
}

func (forms) AllowsServerVersion(string) bool     { return false }
func (forms) AllowsStreamSchema(name string) bool { return name == "watch" }

func (e *Encoder) protobuf() bool { return e.coder != nil }

func (e *Encoder) contentType() string {
	if e.protobuf() {
		return runtime.ContentTypeProtobuf
	}
	return runtime.ContentTypeJSON
}

// Object writes one item. A version, if given, takes the place of its own.
func (e *Encoder) Object(i *item.Item, version string) {
	out := e.appendSingle(nil, i, version)
	if e.protobuf() {
		out = wrap(nil, e.kind, e.coder.Convert(out))
	}
	e.w.Header().Set("Content-Type", e.contentType())
	_, _ = e.w.Write(out) // A caller that has gone cannot be told.
}

// appendSingle appends the JSON of an item that stands alone, and so is a whole table if it is a row.
func (e *Encoder) appendSingle(out []byte, i *item.Item, version string) []byte {
	if e.table == nil {
		return e.appendElement(out, i, version)
	}
	out = e.appendListStart(out, metav1.ListMeta{ResourceVersion: version})
	return append(e.appendElement(out, i, version), "]}"...)
}

// appendElement appends the JSON of an item in a list.
func (e *Encoder) appendElement(out []byte, i *item.Item, version string) []byte {
	look := item.Look{Qualified: e.qualified, Version: version}
	if e.table == nil && !e.partial {
		return i.AppendJSON(out, look)
	}
	if e.whole = i.AppendJSON(e.whole[:0], look); e.partial {
		return e.appendPartial(out, i.MetadataIn(e.whole))
	}
	return e.appendRow(out, i, e.whole)
}

func (e *Encoder) appendPartial(out, metadata []byte) []byte {
	out = append(out, `{"kind":"`+metadataKind+`","apiVersion":"`+metav1.GroupName+`/`...)
	out = append(append(out, e.kind.Version...), `","metadata":`...)
	return append(append(out, metadata...), '}')
}

// appendOpen appends an object of a kind as far as the end of its metadata.
func appendOpen(out []byte, kind schema.GroupVersionKind, metadata any) []byte {
	out = append(out, `{"kind":"`+kind.Kind+`","apiVersion":"`+kind.GroupVersion().String()+`","metadata":`...)
	return appendJSON(out, metadata)
}

// appendJSON appends null in place of what JSON cannot hold, which only a table's cell can be.
func appendJSON(out []byte, value any) []byte {
	data, err := object.Encode(value)
	if err != nil {
		return append(out, "null"...)
	}
	return append(out, data...)
}
