package invite

import (
	"strings"
	"testing"
	"time"
)

// FuzzParse checks that a token is whole and can be passed on, and that no error gives any of it away.
func FuzzParse(f *testing.F) {
	f.Add(Token{Hub: "https://hub:7443,https://[::1]:1", Name: "a", Pin: "p", Secret: "s"}.Encode())
	f.Add("\uFEFF" + Token{Hub: "http://user@hub/x", Name: "a"}.Encode() + "\r\n")
	_, refusal := Parse("")
	f.Fuzz(func(t *testing.T, text string) {
		token, err := Parse(text)
		if err != nil {
			if token != (Token{}) || err.Error() != refusal.Error() {
				t.Fatalf("the refusal shows %v: %v", token, err)
			}
			return
		}
		if token.Secret == "" || token.Pin == "" || !strings.HasPrefix(strings.ToLower(token.Hub), "https://") {
			t.Fatalf("%+v was accepted", token)
		}
		if again, err := Parse(token.Encode()); len(token.Encode()) <= maxLength && (err != nil || again != token) {
			t.Fatalf("%+v came back as %+v, %v", token, again, err)
		}
	})
}

// FuzzCheck checks that no invitation, however damaged, admits a secret but its own.
func FuzzCheck(f *testing.F) {
	now := time.Unix(1e9, 0)
	f.Add(Token{Secret: "s"}.Invitation(now.Add(time.Hour)), "s")
	f.Add(Token{}.Invitation(now.Add(time.Hour)), "")
	f.Add(Hash("s"), "s")
	f.Fuzz(func(t *testing.T, invitation, secret string) {
		if Check(invitation, secret, now) == nil && (secret == "" || !strings.HasPrefix(invitation, Hash(secret)+" ") ||
			Check(invitation, secret+"x", now) == nil || Check(invitation, secret, now.AddDate(9000, 0, 0)) == nil) {
			t.Fatal("it was honoured for another secret, or for ever")
		}
	})
}
