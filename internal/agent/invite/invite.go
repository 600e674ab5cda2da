// Package invite makes, reads and checks the tokens with which agents join. It does no I/O.
package invite

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"
)

const (
	prefix = "atoll1."
	// maxLength is ten times that of a usual token.
	maxLength = 4096
)

// Why a token is not honoured.
var (
	ErrWrong   = errors.New("the token is wrong, or has been used or replaced")
	ErrExpired = errors.New("the token has expired")
)

// Token lets one agent join under one name.
type Token struct {
	Hub  string `json:"hub"`
	Name string `json:"name"`
	// Pin is the Fingerprint of the hub's certificate authority.
	Pin    string `json:"pin"`
	Secret string `json:"secret,omitempty"`
}

// New returns a token for a name on the hub at an address.
func New(hub, name string, authority *x509.Certificate) Token {
	return Token{Hub: hub, Name: name, Pin: Fingerprint(authority), Secret: rand.Text()}
}

// Encode returns the token as one word.
func (t Token) Encode() string {
	data, _ := json.Marshal(t) // Strings always encode.
	return prefix + base64.RawURLEncoding.EncodeToString(data)
}

// Parse reads what Encode wrote. Its error quotes nothing.
func Parse(text string) (Token, error) {
	var t Token
	encoded, ok := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")), prefix)
	if ok && len(encoded) <= maxLength {
		data, err := base64.RawURLEncoding.DecodeString(encoded)
		if err == nil && json.Unmarshal(data, &t) == nil && CheckHub(t.Hub) == nil && t.Name != "" && t.Pin != "" && t.Secret != "" {
			return t, nil
		}
	}
	return Token{}, errors.New("that is not a join token; give the whole line that atoll token printed")
}

// CheckHub refuses an address that an agent cannot dial. Several may be given, with commas between them.
func CheckHub(addresses string) error {
	for address := range strings.SplitSeq(addresses, ",") {
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || strings.ContainsAny(address, "?#") {
			return errors.New("the hub's address must be of the form https://HOST:PORT; give that with --hub")
		}
	}
	return nil
}

// Invitation returns what the hub stores: enough to know the token by, and not to make it.
func (t Token) Invitation(expires time.Time) string {
	return Hash(t.Secret) + " " + expires.UTC().Format(time.RFC3339)
}

// Check returns nil if secret is that of the token behind an invitation, and may be used now.
func Check(invitation, secret string, now time.Time) error {
	hash, until, _ := strings.Cut(invitation, " ")
	if secret == "" || subtle.ConstantTimeCompare([]byte(hash), []byte(Hash(secret))) != 1 {
		return ErrWrong
	}
	if expires, err := time.Parse(time.RFC3339, until); err != nil || !now.Before(expires) {
		return ErrExpired
	}
	return nil
}

// Fingerprint stands for the public key of a certificate.
func Fingerprint(c *x509.Certificate) string { return Hash(string(c.RawSubjectPublicKeyInfo)) }

// Hash stands for a secret without giving it away.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
