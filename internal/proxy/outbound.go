package proxy

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/request"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/phrase"
)

const subprotocolHeader = "Sec-Websocket-Protocol"

var (
	// methods leave out TRACE, whose answer would show the hub's token, and CONNECT.
	methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions}

	requestHeaders = []string{
		"Accept", "Accept-Encoding", "Content-Type", "Content-Encoding", "User-Agent",
		"If-None-Match", "If-Modified-Since", "Range", "Kubectl-Command", "Kubectl-Session",
		"Sec-Websocket-Key", "Sec-Websocket-Version", "Sec-Websocket-Extensions", "X-Stream-Protocol-Version",
	}
)

// outbound builds the request that a member gets in place of r.
func outbound(r *http.Request, to *member.State, path string) (*http.Request, error) {
	if !slices.Contains(methods, r.Method) {
		return nil, Failure(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "the method %s is not passed on to members", r.Method)
	}
	header := pick(r.Header, requestHeaders)
	caller, _ := request.UserFrom(r.Context())
	if err := cmp.Or(checkPath(path), impersonate(header, caller), passUpgrade(header, r.Header), authenticate(header, to)); err != nil {
		return nil, err
	}
	target := *to.Conn.URL
	// The query is spelled afresh, so that the member reads in it what the hub did.
	target.Path, target.RawPath, target.RawQuery = target.Path+path, "", r.URL.Query().Encode()
	out := &http.Request{Method: r.Method, URL: &target, Header: header, Body: r.Body, ContentLength: r.ContentLength}
	return out.WithContext(r.Context()), nil
}

func pick(from http.Header, names []string) http.Header {
	picked := http.Header{}
	for _, name := range names {
		if values := from[name]; values != nil {
			picked[name] = slices.Clone(values)
		}
	}
	return picked
}

// checkPath refuses a path that a server could tidy into another than the one that was authorized.
func checkPath(path string) error {
	if closed := path + "/"; !strings.HasPrefix(path, "/") ||
		strings.Contains(path, "//") || strings.Contains(closed, "/./") || strings.Contains(closed, "/../") {
		return apierrors.NewBadRequest(fmt.Sprintf(`the path %q has an empty, "." or ".." segment; write it without`, phrase.Quote(path)))
	}
	return nil
}

// passUpgrade lets through the two protocols of Kubernetes' streams. Another, such as h2c,
// could carry requests that the hub never sees.
func passUpgrade(to, from http.Header) error {
	protocol := from.Get("Upgrade")
	if protocol == "" {
		return nil
	}
	if !strings.EqualFold(protocol, "websocket") && !strings.EqualFold(protocol, "SPDY/3.1") {
		return apierrors.NewBadRequest(fmt.Sprintf("cannot upgrade to %q; use websocket or SPDY/3.1", phrase.Quote(protocol)))
	}
	to.Set("Connection", "Upgrade")
	to.Set("Upgrade", protocol)
	var kept []string
	for offer := range strings.SplitSeq(strings.Join(from[subprotocolHeader], ","), ",") {
		// Browsers put their token here. The hub removes it only if it had no other credential to go by.
		if offer = strings.TrimSpace(offer); offer != "" && !strings.Contains(strings.ToLower(offer), "bearer.authorization") {
			kept = append(kept, offer)
		}
	}
	if kept != nil {
		to.Set(subprotocolHeader, strings.Join(kept, ", "))
	}
	return nil
}

// authenticate sets the token that a Cluster has for callers. If it names none, its Conn adds the hub's.
func authenticate(header http.Header, to *member.State) error {
	name, ref := to.Cluster.Name, to.Cluster.Spec.ImpersonatorSecretRef
	switch {
	case to.Conn == nil:
		return apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s is not Ready: %s", name, cmp.Or(to.Why, "it has not answered the hub yet")))
	case ref == nil:
	case to.ImpersonatorToken == "":
		return apierrors.NewServiceUnavailable(fmt.Sprintf(
			"cluster %s has no token in the Secret %s/%s; put one under the key token, or remove spec.impersonatorSecretRef", name, ref.Namespace, ref.Name))
	default:
		header.Set("Authorization", "Bearer "+to.ImpersonatorToken)
	}
	return nil
}
