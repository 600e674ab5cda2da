package object

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// Maps are shared between objects, and must never be another object's.
func TestEveryObjectKeepsItsOwnLabels(t *testing.T) {
	pairs := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "<é>"}), rapid.OneOf(rapid.StringN(0, 1, -1), rapid.StringN(400, 600, -1)))
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			sent := Meta{Name: "cart", Labels: pairs.Draw(t, "labels"), Annotations: pairs.Draw(t, "annotations")}
			data, _ := json.Marshal(map[string]Meta{"metadata": sent})
			o, err := Parse(data)
			if err != nil || o.Name != sent.Name || !maps.Equal(o.Labels, sent.Labels) || !maps.Equal(o.Annotations, sent.Annotations) {
				t.Fatalf("%s gives %+v and %v", data, o, err)
			}
		}
	})
}

func TestPackingLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var dictionary Dictionary
		var sent, packed []*Object
		for _, data := range rapid.SliceOfN(rapid.SliceOfN(rapid.ByteRange('a', 'd'), 2, 300), 1, 5).Draw(t, "objects") {
			o := &Object{Meta: Meta{Name: string(data[:2])}, JSON: data}
			sent, packed = append(sent, o), append(packed, dictionary.Pack(o))
		}
		for i, want := range sent {
			if got := packed[i].Unpacked(); got.Name != want.Name || string(got.JSON) != string(want.JSON) {
				t.Fatalf("%s came back as %s", want.JSON, got.JSON)
			}
		}
	})
}
