package wire

import (
	"encoding/binary"
	"net/http"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	"atoll.dev/atoll/internal/view/item"
)

const (
	// writeTimeout cuts off a watcher that has stopped reading.
	writeTimeout = 30 * time.Second
	// mostPending is small, since each open watch keeps a buffer of that size.
	mostPending = 32 << 10
)

// Stream writes the events of a watch. Its first failure sticks, and later writes are dropped.
type Stream struct {
	encoder                *Encoder
	timeout                time.Duration
	pending, json, wrapped []byte
	err                    error
}

// Stream starts the answer to a watch.
func (e *Encoder) Stream() *Stream {
	contentType := e.contentType()
	if e.protobuf() {
		contentType += ";stream=watch"
	}
	e.w.Header().Set("Content-Type", contentType)
	e.w.WriteHeader(http.StatusOK)
	return &Stream{encoder: e, timeout: writeTimeout, err: http.NewResponseController(e.w).Flush()}
}

// Err returns the failure that has ended the stream, if any.
func (s *Stream) Err() error { return s.err }

// Event adds an item's event. A version, if given, takes the place of its own.
func (s *Stream) Event(kind watch.EventType, i *item.Item, version string) {
	s.json = s.encoder.appendSingle(s.json[:0], i, version)
	s.add(kind, s.json)
}

// Bookmark adds a bookmark, which may be the one that ends the initial events.
func (s *Stream) Bookmark(version string, initialEventsEnd bool) {
	metadata := map[string]any{"resourceVersion": version}
	if initialEventsEnd {
		metadata["annotations"] = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
	}
	s.add(watch.Bookmark, append(appendOpen(nil, s.encoder.kind, metadata), '}'))
}

// Fail sends the error that ends a watch.
func (s *Stream) Fail(err error) {
	if status := responsewriters.ErrorToAPIStatus(err); s.encoder.protobuf() {
		s.addFrame(watch.Error, schema.GroupVersionKind{Version: "v1", Kind: "Status"}, marshal(status))
	} else {
		s.add(watch.Error, appendJSON(nil, status))
	}
	s.Flush()
}

func (s *Stream) add(kind watch.EventType, json []byte) {
	if e := s.encoder; e.protobuf() {
		s.addFrame(kind, e.kind, e.coder.Convert(json))
	} else {
		s.pending = append(append(append(s.pending, `{"type":"`...), kind...), `","object":`...)
		s.pending = append(append(s.pending, json...), "}\n"...)
	}
	if len(s.pending) >= mostPending {
		s.Flush()
	}
}

// addFrame adds the length of a WatchEvent, and then its type and its object, which is a message around the bytes.
func (s *Stream) addFrame(kind watch.EventType, of schema.GroupVersionKind, content []byte) {
	s.wrapped = wrap(s.wrapped[:0], of, content)
	start := len(s.pending)
	out := appendField(append(s.pending, 0, 0, 0, 0), headField, []byte(kind))
	out = protowire.AppendTag(out, contentField, protowire.BytesType)
	out = protowire.AppendVarint(out, uint64(protowire.SizeTag(headField)+protowire.SizeBytes(len(s.wrapped))))
	s.pending = appendField(out, headField, s.wrapped)
	binary.BigEndian.PutUint32(s.pending[start:], uint32(len(s.pending)-start-4))
}

// Flush sends what has been added.
func (s *Stream) Flush() {
	if len(s.pending) > 0 && s.err == nil {
		control := http.NewResponseController(s.encoder.w)
		_ = control.SetWriteDeadline(time.Now().Add(s.timeout)) // Without it, the watch's own timeout is left.
		if _, s.err = s.encoder.w.Write(s.pending); s.err == nil {
			s.err = control.Flush()
		}
		_ = control.SetWriteDeadline(time.Time{})
	}
	s.pending = s.pending[:0]
}
