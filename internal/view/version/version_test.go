package version

import (
	"encoding/base64"
	"maps"
	"testing"
)

func spelled(json string) string { return base64.RawURLEncoding.EncodeToString([]byte(json)) }

func TestSpellingIsKarmadas(t *testing.T) {
	if got, want := (Vector{"b": "7", "a": "12"}).String(), spelled(`{"a":"12","b":"7"}`); got != want {
		t.Errorf("a vector is %s, want %s", got, want)
	}
	if got, want := (Token{Version: "e30", Cluster: "a", After: "shop/web"}).String(), spelled(`{"rv":"e30","cluster":"a","continue":"shop/web"}`); got != want {
		t.Errorf("a token is %s, want %s", got, want)
	}
}

func TestASpellerFollowsAVectorThatChanges(t *testing.T) {
	var s Speller
	for _, want := range []string{`{"b":"1"}`, `{"a":"5","b":"1"}`, `{"a":"10","b":"1"}`, `{"a":"10","c":"2"}`, `{}`} {
		if v, err := ParseVector(spelled(want)); err != nil || s.Spell(v) != spelled(want) {
			t.Errorf("%s is spelled wrong (%v)", want, err)
		}
	}
}

var malformed = []string{"", "!", "e30=", spelled("null"), spelled("[]"), spelled(`{"a":1}`), spelled(`{"a":""}`), spelled(`{"a":"1"}x`)}

func TestMalformedTextIsRefused(t *testing.T) {
	for _, text := range malformed {
		if v, err := ParseVector(text); err == nil {
			t.Errorf("%q is the vector %v", text, v)
		}
		if token, err := ParseToken(text); err == nil {
			t.Errorf("%q is the token %v", text, token)
		}
	}
}

func FuzzParseVector(f *testing.F) {
	for _, text := range append(malformed, Vector{}.String(), Vector{"a": "1", "b": Local("2", 99)}.String()) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := ParseVector(text); err == nil {
			if again, err := ParseVector(v.String()); err != nil || !maps.Equal(again, v) {
				t.Fatalf("%v came back as %v, %v", v, again, err)
			}
		}
	})
}

func FuzzParseToken(f *testing.F) {
	for _, text := range append(malformed, Token{Version: "5", Cluster: "a", After: "/n1", Remaining: 3}.String()) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if token, err := ParseToken(text); err == nil {
			if again, err := ParseToken(token.String()); err != nil || again != token {
				t.Fatalf("%v came back as %v, %v", token, again, err)
			}
		}
	})
}
