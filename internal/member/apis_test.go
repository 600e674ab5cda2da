package member

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
)

func listOf(kinds ...string) *metav1.APIResourceList {
	list := &metav1.APIResourceList{}
	for _, kind := range kinds {
		plural := strings.ToLower(kind) + "s"
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: plural, Kind: kind, Namespaced: kind == "Kite"}, metav1.APIResource{Name: plural + "/status", Kind: kind})
	}
	return list
}

func TestAKindGoesOnlyWhenTheMemberSaysSo(t *testing.T) {
	groups := []schema.GroupVersion{{Version: "v1"}, {Group: "a.example", Version: "v1"}, {Group: "a.example", Version: "v2"}}
	kinds := []string{"Kite", "Reel", "Tail"}
	rapid.Check(t, func(t *rapid.T) {
		apis, want := newAPIs(nil), map[schema.GroupVersion][]string{}
		for range 5 {
			found, changed := discovered{}, false
			for _, gv := range groups {
				var served []string
				switch rapid.SampledFrom([]string{"listed", "failed", "absent"}).Draw(t, gv.String()) {
				case "listed":
					served = rapid.SliceOfDistinct(rapid.SampledFrom(kinds), rapid.ID).Draw(t, "kinds")
					found[gv] = listOf(served...)
				case "failed":
					served, found[gv] = want[gv], nil
				}
				served = slices.Sorted(slices.Values(served))
				changed, want[gv] = changed || !slices.Equal(served, want[gv]), served
			}
			next, _ := apis.update(found)
			if (next != apis) != changed {
				t.Fatalf("the APIs changed: %t, but their pointer: %t", changed, next != apis)
			}
			apis = next
			for _, gv := range groups {
				for _, kind := range kinds {
					plural, ok := apis.Resource(gv.WithKind(kind))
					if ok != slices.Contains(want[gv], kind) || (ok && plural != strings.ToLower(kind)+"s") {
						t.Fatalf("%s %s is served as %q, want the kinds %v", gv, kind, plural, want[gv])
					}
					if _, namespaced, known := apis.Lookup(gv.WithKind(kind)); known != ok || namespaced != (ok && kind == "Kite") {
						t.Fatalf("%s %s is looked up as known %t, namespaced %t", gv, kind, known, namespaced)
					}
				}
			}
		}
	})
}

func TestAMemberCannotListTooMuchOrNonsense(t *testing.T) {
	core := schema.GroupVersion{Version: "v1"}
	found := discovered{core: listOf("Pod", "../Secret"), {Group: "../x", Version: "v1"}: listOf("Kite")}
	for i := range 5000 {
		found[schema.GroupVersion{Group: fmt.Sprintf("g%d.example", i), Version: "v1"}] = listOf(strings.Repeat("K", 200))
	}
	apis, failed := newAPIs(nil).update(found)
	stored, err := json.Marshal(apis.list)
	if err != nil {
		t.Fatal(err)
	}
	if len(stored) > maxListed || len(apis.list)+len(failed) != 5001 || strings.Contains(string(stored), "..") {
		t.Errorf("%d groups are kept in %d bytes, and %d reported as failed", len(apis.list), len(stored), len(failed))
	}
	if _, ok := apis.Resource(core.WithKind("Pod")); !ok {
		t.Error("the core group made way for the others")
	}
}

func TestMembersShareOnlyWhatTheyListAlike(t *testing.T) {
	document := func(kind, freshness string) []byte {
		return fmt.Appendf(nil, `{"items":[{"metadata":{"name":"a.example"},"versions":[{"version":"v1","freshness":%q,
			"resources":[{"resource":"things","responseKind":{"kind":%q}}]}]}]}`, freshness, kind)
	}
	shared := newDiscoveries()
	discover := func(before *APIs, groups []byte, want string) *APIs {
		t.Helper()
		next, _, err := shared.update(before, []byte("{}"), groups)
		if err != nil || next.list[0].Resources[0].Kind != want {
			t.Fatalf("got %v and %v, want the kind %s", next.list, err, want)
		}
		return next
	}
	a := discover(newAPIs(nil), document("Kite", "Current"), "Kite")
	b := discover(newAPIs(nil), document("Kite", "Current"), "Kite")
	if a == b || &a.list[0] != &b.list[0] || discover(b, document("Kite", "Current"), "Kite") != b {
		t.Error("equal members must share their lists, and each keep a pointer of its own")
	}
	c := discover(newAPIs(nil), document("Reel", "Current"), "Reel")
	discover(a, document("Tail", "Stale"), "Kite")
	discover(c, document("Tail", "Stale"), "Reel")
}
