package object

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"
)

// Object is an object as a server sent it, with the metadata that every reader needs.
// It is shared between goroutines and never changed.
type Object struct {
	Meta
	// JSON is the whole object. An item of a list may lack apiVersion and kind.
	JSON []byte

	// packed takes the place of JSON if there is a dictionary.
	packed     []byte
	dictionary *Dictionary
}

// Meta is the part of an object's metadata that is kept decoded.
type Meta struct {
	Namespace         string            `json:"namespace"`
	Name              string            `json:"name"`
	UID               types.UID         `json:"uid"`
	ResourceVersion   string            `json:"resourceVersion"`
	Generation        int64             `json:"generation"`
	DeletionTimestamp string            `json:"deletionTimestamp"`
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
	Finalizers        []string          `json:"finalizers"`

	content uint64
}

// Trusting skips the search for repeated names, which API servers never write and which is slow.
var Trusting = jsontext.AllowDuplicateNames(true)

var seed = maphash.MakeSeed()

// Parse reads the metadata of data, and keeps data.
func Parse(data []byte) (*Object, error) {
	o := &Object{JSON: data}
	if err := json.Unmarshal(data, (*scanner)(o), Trusting); err != nil {
		return nil, fmt.Errorf("decode an object: %w", err)
	}
	return o, nil
}

// scanner decodes an object's metadata and hashes its content, in one pass.
type scanner Object

func (s *scanner) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return cmp.Or(err, errors.New("not a JSON object"))
	}
	var content maphash.Hash
	content.SetSeed(seed)
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if bytes.IndexByte(name, '\\') >= 0 {
			name = name.Clone()
			_ = name.Canonicalize() // It has just been read.
		}
		switch string(name) {
		case `"metadata"`:
			err = s.readMeta(decoder)
		case `"apiVersion"`, `"kind"`, `"status"`:
			err = decoder.SkipValue()
		default:
			var value jsontext.Value
			_, _ = content.Write(name)
			value, err = decoder.ReadValue()
			_, _ = content.Write(value)
		}
		if err != nil {
			return err
		}
	}
	s.content = content.Sum64()
	_, err := decoder.ReadToken()
	return err
}

func (s *scanner) readMeta(decoder *jsontext.Decoder) error {
	meta := struct {
		*Meta       `json:",inline"`
		Labels      sharedPairs `json:"labels"`
		Annotations sharedPairs `json:"annotations"`
	}{Meta: &s.Meta}
	err := json.UnmarshalDecode(decoder, &meta)
	s.Labels, s.Annotations = meta.Labels, meta.Annotations
	return err
}

// Unmarshal decodes JSON that an API server wrote.
func Unmarshal(data []byte, into any) error {
	if err := json.Unmarshal(data, into, Trusting); err != nil {
		return fmt.Errorf("decode an object: %w", err)
	}
	return nil
}

// Deleting reports whether the object has a deletion timestamp.
func (m *Meta) Deleting() bool {
	return m.DeletionTimestamp != ""
}

// SameContent reports whether two parsed states of an object differ at most in status and bookkeeping.
// A generation would not tell: some kinds keep none, and some never raise theirs.
func (m *Meta) SameContent(other *Meta) bool {
	return m.UID == other.UID && m.content == other.content && m.DeletionTimestamp == other.DeletionTimestamp &&
		maps.Equal(m.Labels, other.Labels) && maps.Equal(m.Annotations, other.Annotations)
}
