package object

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/rand"
)

// FuzzParse checks that the metadata is what a plain decoder finds, and that a status is no part of the content.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"kind":"Pod","metadata":{"name":"a","namespace":"b","generation":2,"labels":{"k":"v"},"annotations":null},"spec":{},"status":1}`))
	f.Add([]byte(`{"metad\u0061ta":{"n\u0061me":"a"},"data":[1e3]}`))
	f.Add([]byte(`{"metadata":{"labels":{"k":5}}} {}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		o, err := Parse(data)
		var want struct {
			Metadata Meta `json:"metadata"`
		}
		// What a repeated name means is not defined.
		if err != nil || !jsontext.Value(data).IsValid() {
			if err == nil && !json.Valid(data) {
				t.Fatal("it is not JSON, and was accepted")
			}
			return
		}
		if err := Unmarshal(data, &want); err != nil {
			t.Fatalf("it was accepted, though its metadata is malformed: %v", err)
		}
		if w := want.Metadata; o.Name != w.Name || o.Namespace != w.Namespace || o.UID != w.UID || o.Generation != w.Generation ||
			!maps.Equal(o.Labels, w.Labels) || !maps.Equal(o.Annotations, w.Annotations) {
			t.Fatalf("the metadata is %+v, want %+v", o.Meta, w)
		}
		if o.Name != "" {
			reported, err := Parse(bytes.Replace(data, []byte("{"), []byte(`{"status":{"new":true},`), 1))
			if err != nil || !o.SameContent(&reported.Meta) {
				t.Fatalf("a status has changed the content (%v)", err)
			}
		}
	})
}

func FuzzNestsDeeper(f *testing.F) {
	f.Add([]byte(`{"a":[{"b":"[[[[\"{{"}],"c":[[[]]]}`))
	f.Add([]byte(`"[["`))
	var depth func(any) int
	depth = func(value any) (levels int) {
		parts, isList := value.([]any)
		fields, isMap := value.(Tree)
		if !isList && !isMap {
			return 0
		}
		for _, field := range fields {
			parts = append(parts, field)
		}
		for _, part := range parts {
			levels = max(levels, depth(part))
		}
		return levels + 1
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var value any
		if NestsDeeper(data, 1); !jsontext.Value(data).IsValid() || json.Unmarshal(data, &value) != nil {
			return
		}
		if levels := depth(value); NestsDeeper(data, levels) || levels > 0 && !NestsDeeper(data, levels-1) {
			t.Fatalf("it has %d levels, and they are miscounted", levels)
		}
	})
}

func TestAPackedObjectWeighsWhatIsKeptOfIt(t *testing.T) {
	const size = 100 << 10
	var d Dictionary
	d.Pack(&Object{JSON: []byte("{}")})
	for _, data := range []string{`{"data":"` + rand.String(2*size) + `"}`, `{"metadata":{"annotations":{"k":"` + strings.Repeat("x", size) + `"}}}`} {
		if o, err := Parse([]byte(data)); err != nil || d.Pack(o).Weight() < size {
			t.Errorf("%.30s weighs too little (%v)", data, err)
		}
	}
}

func TestAnAllowanceIsForEachValue(t *testing.T) {
	a := &Allowance{From: strings.NewReader(strings.Repeat("x", 2*MostSentBytes+1))}
	for range 2 {
		if n, err := io.Copy(io.Discard, a); n != MostSentBytes || !errors.Is(err, ErrTooLarge) {
			t.Fatalf("read %d bytes, and then: %v", n, err)
		}
		a.Renew()
	}
}
