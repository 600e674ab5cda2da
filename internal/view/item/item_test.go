package item

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/search"
	"atoll.dev/atoll/internal/object"
)

func coreKind(kind string) *Kind {
	return NewKind(Resource{Resource: object.Resource{Version: "v1", Kind: kind}, Namespaced: true})
}

func TestAnObjectComesBackWithOnlyTheDoorsMarks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parser := coreKind("Pod").Parser("a")
		for range 3 {
			name := rapid.StringN(1, 9, -1).Draw(t, "name")
			metadata := object.Tree{"name": name, "namespace": "shop", "resourceVersion": "7", "finalizers": []any{"x"}}
			for _, field := range []string{"labels", "annotations"} {
				for key, value := range rapid.MapOf(rapid.String(), rapid.String()).Draw(t, field) {
					object.Set(metadata, value, field, key)
				}
			}
			spec := object.Tree{"nodeName": rapid.String().Draw(t, "node"), "long": strings.Repeat(name, rapid.IntRange(0, 30000).Draw(t, "size"))}
			want := object.Tree{"kind": "Pod", "apiVersion": "v1", "metadata": metadata, "spec": spec}
			data, _ := json.MarshalIndent(want, "", " ")
			i, err := parser.Parse(data)
			if err != nil {
				t.Fatal(err)
			}
			i.Revision = 99
			look := Look{Qualified: rapid.Bool().Draw(t, "qualified")}
			if look.Qualified {
				metadata["name"], metadata["resourceVersion"] = name+"@a", "99"
				object.Set(metadata, "a", "labels", atoll.ClusterLabel)
			} else {
				object.Set(metadata, "a", "annotations", search.CachedFromAnnotation)
			}
			got, _ := object.Decode(i.AppendJSON(nil, look))
			gotMetadata, _ := object.Decode(i.MetadataIn(i.AppendJSON(nil, look)))
			if diff := cmp.Diff(want, got) + cmp.Diff(metadata, gotMetadata); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

// FuzzParse checks that whatever a member sends is shown as well-formed JSON, and as that member's.
func FuzzParse(f *testing.F) {
	f.Add(`{"metadata":{"name":"x","labels":{"atoll.dev\/cluster":"b"}},"\u006detadata":{"n\u0061me":"y@b","namespace":"shop"},"kind":"Secret"}`)
	f.Add(`{"metadata":{"labels":null,"annotations":{"k":5},"labels":{"k":{"a":[]}}},"spec":null,"status":{"phase":["\u0000"]}}`)
	kind := coreKind("Pod")
	f.Fuzz(func(t *testing.T, data string) {
		i, err := kind.Parser("a").Parse([]byte(data))
		if err != nil {
			return
		}
		shown := i.AppendJSON(nil, Look{Qualified: true})
		var got struct {
			Kind     string `json:"kind"`
			Metadata struct {
				Name      string            `json:"name"`
				Namespace string            `json:"namespace"`
				Labels    map[string]string `json:"labels"`
			} `json:"metadata"`
		}
		m := &got.Metadata
		if !jsontext.Value(shown).IsValid(object.Trusting) || object.Unmarshal(shown, &got) != nil ||
			got.Kind != "Pod" || m.Name != i.Name+"@a" || m.Namespace != i.Namespace || m.Labels[atoll.ClusterLabel] != "a" {
			t.Fatalf("it is shown as %s", shown)
		}
	})
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return copy(p, strings.Repeat("x", len(p))), nil
}

func TestAnEndlessObjectIsRefused(t *testing.T) {
	body := &endless{}
	_, err := coreKind("Pod").Parser("a").ReadList(io.MultiReader(strings.NewReader(`{"items":[{"spec":"`), body), nil)
	if err == nil || body.read > 2*object.MostSentBytes {
		t.Fatalf("got %v after %d bytes", err, body.read)
	}
}

func TestSelectors(t *testing.T) {
	const pod = `{"metadata":{"name":"web@corp","labels":{"app":"cart","ap":"","x/app":"no"}},"spec":{"nodeName":"n1"},"status":{"phase":"Running"}}`
	for _, c := range []struct {
		kind, object, labels, fields string
		want                         bool
	}{
		{"Pod", pod, "app=cart,ap,!pp,atoll.dev/cluster in (a,b)", "", true},
		{"Pod", pod, "app=no", "", false},
		{"Pod", pod, "atoll.dev/cluster!=a", "", false},
		{"Pod", pod, "", "metadata.name=web@corp@a,spec.nodeName=n1,spec.hostNetwork=false,status.podIP=", true},
		{"Pod", pod, "", "spec.nodeName=n1@b", false},
		{"Pod", pod, "", "spec.nodeName!=n1@b", true},
		{"Pod", pod, "", "status.phase!=Running", false},
		{"Event", `{"source":{},"reportingComponent":"kubelet","involvedObject":{"name":"web"}}`, "", "source=kubelet,involvedObject.name=web@a", true},
	} {
		kind := coreKind(c.kind)
		i, _ := kind.Parser("a").Parse([]byte(c.object))
		byLabels, _ := labels.Parse(c.labels)
		s, err := kind.Select(Selection{Labels: byLabels, Fields: fields.ParseSelectorOrDie(c.fields), Qualified: true})
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Admits("a") && s.Matches(i); got != c.want {
			t.Errorf("%q %q matches: %t", c.labels, c.fields, got)
		}
	}
}
