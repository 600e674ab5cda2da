package merge

import (
	"bytes"
	"testing"

	"atoll.dev/atoll/internal/object"
)

// FuzzFieldSets checks that whatever managedFields a member shows, a merge changes neither input, and its patch leads to its result.
func FuzzFieldSets(f *testing.F) {
	f.Add(`{"f:spec":{"f:ports":{"k:{\"port\":80}":{".":{},"f:name":{}}},"f:tags":{"v:\"a\"":{}},"f:a/b":{}}}`,
		`{"f:spec":{"f:ports":{"k:{\"port\":81,\"protocol\":\"TCP\"}":{}},"f:map":{}}}`, `{"ports":[{"port":82},{"port":80}],"tags":["b"],"map":{"x":1}}`)
	f.Add(`{"f:spec":{"f:ports":{"k:null":1,"k:[":{},"k":{}},"f:tags":7}}`, `null`, `{"ports":[1,[]],"tags":{},"a/b":null}`)
	f.Fuzz(func(t *testing.T, mine, theirs, spec string) {
		live, liveErr := object.Decode([]byte(`{"metadata":{"uid":"u","managedFields":[{"manager":"atoll","fieldsV1":` + mine + `},{"manager":"other","fieldsV1":` + theirs +
			`}]},"spec":{"ports":[{"port":80,"name":"web"},{"port":81,"protocol":"TCP"}],"tags":["a"],"a/b":"~","map":{"y":2}}}`))
		want, wantErr := object.Decode([]byte(`{"spec":` + spec + `}`))
		if liveErr != nil || wantErr != nil {
			return
		}
		spell := func(values ...any) []byte { data, _ := object.Encode(values); return data }
		before := spell(live, want)
		handed, _ := Handover(live, "work-agent")
		for _, base := range []object.Tree{live, Inherit(live, want), handed} {
			for _, mode := range []Mode{Update, Repair} {
				target := Merge(base, want, mode).Tree
				if patched, err := apply(live, Patch(live, target)); err != nil || !bytes.Equal(spell(patched), spell(target)) {
					t.Fatalf("the patch gives %s, want %s: %v", spell(patched), spell(target), err)
				}
			}
		}
		if !bytes.Equal(spell(live, want), before) {
			t.Fatalf("the inputs became %s", spell(live, want))
		}
	})
}
