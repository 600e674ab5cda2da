package dashboard

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"sync/atomic"
)

// contentPolicy lets the page run its own files and nothing else, and makes any attempt to set text as markup throw.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// door trades the one-time token for a key, and then asks for that key.
//
// The key is no cookie, since a browser sends those to every port of a host. The page keeps it in
// local storage, which belongs to one port and is shared by reloads and tabs.
type door struct {
	token, key string
	spent      atomic.Bool
}

func newDoor() *door {
	return &door{token: rand.Text(), key: rand.Text()}
}

func (d *door) redeem(w http.ResponseWriter, r *http.Request) {
	if !bears(r, d.token) || d.spent.Swap(true) {
		refuse(w, http.StatusUnauthorized, "this link is wrong or has been used; run atoll dashboard again for a new one")
		return
	}
	reply(w, http.StatusOK, map[string]string{"key": d.key})
}

func (d *door) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !bears(r, d.key) {
			refuse(w, http.StatusUnauthorized, "this browser has not been let in; open the link that atoll dashboard printed")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func bears(r *http.Request, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+secret)) == 1
}

// sameOrigin turns away other sites: by Host those whose name has come to mean loopback, and by Origin the rest.
func sameOrigin(port int, next http.Handler) http.Handler {
	byAddress, byName := fmt.Sprint("127.0.0.1:", port), fmt.Sprint("localhost:", port)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		switch origin := r.Header.Get("Origin"); {
		case r.Host != byAddress && r.Host != byName:
			refuse(w, http.StatusForbidden, "the dashboard answers only as "+byAddress+" or "+byName)
		case origin != "" && origin != "http://"+r.Host:
			refuse(w, http.StatusForbidden, "the dashboard answers only its own page")
		default:
			next.ServeHTTP(w, r)
		}
	})
}
