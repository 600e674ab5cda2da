package proxy

import (
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
)

// hubPrefix marks a name that would mean someone else on a member.
const hubPrefix = "atoll:"

// impersonate names the caller to a member. It never succeeds without doing so,
// since the request would then have the rights of the hub's token.
func impersonate(header http.Header, caller user.Info) error {
	if caller == nil {
		return Failure(http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "a request without a caller is not passed on to members")
	}
	for _, name := range append([]string{caller.GetName()}, caller.GetGroups()...) {
		// HTTP drops the space around a value, which would turn " system:admin" into a member's own.
		if name == "" || name != strings.TrimSpace(name) || !httpguts.ValidHeaderFieldValue(name) {
			return Failure(http.StatusForbidden, metav1.StatusReasonForbidden,
				"the name %q cannot be passed on to a member; use one that is not empty and has no control characters or outer spaces", name)
		}
	}
	header.Set(authenticationv1.ImpersonateUserHeader, onMember(caller.GetName()))
	for _, group := range caller.GetGroups() {
		switch group {
		case user.AllAuthenticated, user.AllUnauthenticated: // The member adds its own.
		case user.SystemPrivilegedGroup:
			header.Add(authenticationv1.ImpersonateGroupHeader, group)
		default:
			header.Add(authenticationv1.ImpersonateGroupHeader, onMember(group))
		}
	}
	return nil
}

// onMember prefixes a name that has the prefix already too, so that no two names become one.
func onMember(name string) string {
	if strings.HasPrefix(name, "system:") || strings.HasPrefix(name, hubPrefix) {
		return hubPrefix + name
	}
	return name
}
