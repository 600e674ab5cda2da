package mirror

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/object"
)

// FuzzReadPage checks that a page yields its items, whole and in order, and that one cut short is an error.
func FuzzReadPage(f *testing.F) {
	f.Add([]byte(`{"kind":"List","metadata":{"continue":"c"},"items":[{"metadata":{"name":"a"}}, {"spec":[]}]}`))
	f.Add([]byte(`{"items":[{},null]}`))
	f.Add([]byte(`{"items":[{}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got []*object.Object
		_, err := readPage(bytes.NewReader(data), func(item *object.Object) error { got = append(got, item); return nil })
		if err == nil && !json.Valid(data) {
			t.Fatal("it is not JSON, and was accepted")
		}
		var want struct {
			Items []jsontext.Value `json:"items"`
		}
		if err != nil || !jsontext.Value(data).IsValid() {
			return
		}
		if err := object.Unmarshal(data, &want); err != nil || len(got) != len(want.Items) {
			t.Fatalf("got %d items, want %d (%v)", len(got), len(want.Items), err)
		}
		for i, item := range got {
			if !bytes.Equal(item.JSON, want.Items[i]) {
				t.Fatalf("item %d is %s, want %s", i, item.JSON, want.Items[i])
			}
		}
	})
}

func TestAPageMayBeLargerThanAnyOneItem(t *testing.T) {
	item := `{"data":"` + strings.Repeat("x", 1<<20) + `"},`
	if _, err := readPage(strings.NewReader(`{"items":[`+strings.Repeat(item, 20)+`{}]}`), func(*object.Object) error { return nil }); err != nil {
		t.Error(err)
	}
}

func TestAWatchMayChangeMuchButKeepOnlySoMuch(t *testing.T) {
	m := &Mirror{Client: Client{Untrusted: true}, Changed: func(_, _ *object.Object) {}, objects: map[types.NamespacedName]*object.Object{}}
	content, version := make([]byte, 1<<20), 0
	send := func(kind watch.EventType, name int) error {
		version++
		return m.apply(kind, &object.Object{Meta: object.Meta{Name: strconv.Itoa(name), ResourceVersion: strconv.Itoa(version)}, JSON: content})
	}
	for name := range 1000 {
		if err := errors.Join(send(watch.Added, name), send(watch.Modified, name), send(watch.Deleted, name)); err != nil {
			t.Fatal(err)
		}
	}
	for name := range 512 {
		if err := send(watch.Added, name); errors.Is(err, errTooMuch) != (name == 511) {
			t.Fatalf("object %d: %v", name, err)
		}
	}
}
