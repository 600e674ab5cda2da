package member

import (
	"encoding/base64"
	"strings"
	"testing"
)

// FuzzParseToken checks that only a ServiceAccount's token has claims, and that they come from its middle part alone.
func FuzzParseToken(f *testing.F) {
	f.Add("head", `{"sub":"system:serviceaccount:shop:robot","iat":1,"exp":9223372036854775807}`)
	f.Add("a.b", `{"sub":"ann","exp":-1}`)
	f.Fuzz(func(t *testing.T, head, payload string) {
		middle := "." + base64.RawURLEncoding.EncodeToString([]byte(payload)) + "."
		got, want := ParseToken(head+middle+"signature"), ParseToken(middle)
		if strings.Contains(head, ".") {
			want = Claims{}
		}
		if got != want || strings.Contains(got.Namespace, ":") || got != (Claims{}) && !strings.Contains(payload, "system:serviceaccount:") && !strings.Contains(payload, `\u`) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
