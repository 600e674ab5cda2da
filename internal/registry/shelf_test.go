package registry

import (
	"maps"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"pgregory.net/rapid"
)

func TestAWatchThatResumesMissesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shelf, q := NewWorkShelf(), QueryOf(t.Context(), &internalversion.ListOptions{LabelSelector: labels.Set{"shown": "yes"}.AsSelector()})
		shelf.Open()
		works, known, version := map[string]*manifestWork{}, map[string]string{}, ""
		for range 20 {
			name := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name")
			shown := rapid.SampledFrom([]string{"yes", "yes", "no", "gone"}).Draw(t, "shown")
			if works[name] = (&manifestWork{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Set{"shown": shown}}}); shown == "gone" {
				delete(works, name)
			}
			var all []*manifestWork
			want := map[string]string{}
			for _, w := range works {
				all = append(all, w)
			}
			shelf.Put(types.NamespacedName{}, all)
			seen, _ := shelf.look(q)
			for _, it := range seen.items {
				want[it.object.Name] = it.object.ResourceVersion
			}
			if rapid.Bool().Draw(t, "away") {
				continue
			}

			events, err := opening(seen, &internalversion.ListOptions{ResourceVersion: version})
			if apierrors.IsResourceExpired(err) || version == "" {
				clear(known)
				events, _ = opening(seen, &internalversion.ListOptions{})
			}
			for _, event := range events {
				w := event.Object.(*manifestWork)
				if _, had := known[w.Name]; had != (event.Type == watch.Modified) {
					t.Fatalf("%s of %s, knowing %v", event.Type, w.Name, known)
				}
				known[w.Name], version = w.ResourceVersion, w.ResourceVersion
			}
			if !maps.Equal(known, want) {
				t.Fatalf("knows %v, want %v", known, want)
			}
		}
	})
}
