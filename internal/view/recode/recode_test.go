package recode

import (
	"bytes"
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	"k8s.io/apimachinery/pkg/api/equality"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"
)

type generated interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// The plan goes by struct tags, so this also notices a release of Kubernetes in which one is wrong.
func TestEveryBuiltinKindComesOutAsFromItsGeneratedCode(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NilChance(0.1).NumElements(1, 2).MaxDepth(20).Funcs(
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte(`{"a":1}`) },
		func(f *metav1.FieldsV1, _ randfill.Continue) { _ = f.UnmarshalJSON([]byte(`{"f:a":{}}`)) },
		func(i *intstr.IntOrString, c randfill.Continue) { *i = intstr.Parse([]string{"80", "http"}[c.Intn(2)]) },
	)
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		fresh := func() generated { return reflect.New(goType).Interface().(generated) }
		if _, ok := reflect.New(goType).Interface().(metav1.Object); !ok {
			continue
		}
		coder := new(Planner).Coder(goType)
		for range 8 {
			filled, decoded, want, got := fresh(), fresh(), fresh(), fresh()
			filler.Fill(filled)
			data, err := json.Marshal(filled)
			must(t, err)
			must(t, json.Unmarshal(data, decoded))
			encoded, err := decoded.Marshal()
			must(t, err)
			must(t, want.Unmarshal(encoded))
			// A coder that has seen an object which differs in a few places takes the rest from that.
			coder.Convert(bytes.ReplaceAll(data, []byte("true"), []byte("false")))
			if err := got.Unmarshal(coder.Convert(data)); err != nil || !equality.Semantic.DeepEqual(want, got) {
				t.Errorf("%s: %v %.1500s", kind, err, cmp.Diff(want, got))
				break
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzWhatComesOutCanBeDecoded(f *testing.F) {
	f.Add(`{"metadata":{"name":5,"labels":{"a":null,"b":[]},"creationTimestamp":"soon","generation":1.5},"status":[]}`)
	f.Add(`{"spec":{"overhead":{"cpu":"much","memory":"1e-2000000000"},"hostPID":"yes","containers":[null,7,{"livenessProbe":{"tcpSocket":{"port":{}}}}]}}`)
	f.Add(`{"spec":{"containers":[{"name":"cut`)
	f.Add(`{"x":["]\"}\\",{}], "metadata" : {"labels":{"a":"\u00e9\\"},"name":"`)
	f.Add(`{"spec":{"priority":}]}},"\`)
	var planner Planner
	f.Fuzz(func(t *testing.T, data string) {
		must(t, new(corev1.Pod).Unmarshal(planner.Coder(reflect.TypeFor[corev1.Pod]()).Convert([]byte(data))))
	})
}
