package table

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	"sigs.k8s.io/randfill"

	"atoll.dev/atoll/internal/view/recode"
)

func TestWhatIsLeftOutIsInNoColumn(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), legacyscheme.Codecs).NilChance(0).NumElements(1, 1).Funcs(
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte(`{}`) },
		func(*metav1.FieldsV1, randfill.Continue) {},
		func(*intstr.IntOrString, randfill.Continue) {},
	)
	printed := map[reflect.Type]bool{}
	for kind, goType := range legacyscheme.Scheme.AllKnownTypes() {
		whole, ok := builtin(kind, &recode.Planner{})
		if !ok || kind.Version != "v1" {
			continue
		}
		random := func() []byte {
			filled := reflect.New(goType).Interface()
			filler.Fill(filled)
			data, err := json.Marshal(filled)
			if err != nil {
				t.Fatal(err)
			}
			return data
		}
		data, used := random(), For(kind, nil)
		want := whole.Row(data).Cells
		used.Row(random()) // Nothing of one row may show in the next.
		if diff := cmp.Diff(want, used.Row(data).Cells); diff != "" {
			t.Errorf("%s: %s", kind, diff)
		}
		printed[goType] = len(want) > 0
	}
	if !printed[reflect.TypeFor[corev1.Pod]()] || !printed[reflect.TypeFor[corev1.Node]()] {
		t.Fatalf("printed only %v", printed)
	}
}
