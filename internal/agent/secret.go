package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/keyutil"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

const (
	// secretKey is where an installed agent's Secret holds its private key.
	secretKey = "key"
	// secretPin holds the hash of a spent token, a space, and the pin that the hub has had since.
	secretPin  = "pin"
	pinTimeout = 3 * time.Second
)

// secret is the part of a Secret that the agent reads and patches.
type secret struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion,omitempty"`
	} `json:"metadata"`
	Data map[string][]byte `json:"data"`
}

// keptSecret is an installed agent's. Without the pin in it, each new Pod would go back
// to trusting the token's authority, which may have been retired for a reason.
type keptSecret struct {
	member mirror.Client
	ref    object.Ref
	pin    string
}

// pinSince returns the latest pin of the hub that took a token, if it is known.
func (s *keptSecret) pinSince(spent string) string {
	if s == nil {
		return ""
	}
	if token, pin, _ := strings.Cut(s.pin, " "); token == spent {
		return pin
	}
	return ""
}

func (s *keptSecret) keepPin(ctx context.Context, e enrolment) error {
	pin := e.Spent + " " + e.Token.Pin
	if s == nil || s.pin == pin {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pinTimeout)
	defer cancel()
	if _, err := s.member.Patch(ctx, s.ref, "", types.MergePatchType, secret{Data: map[string][]byte{secretPin: []byte(pin)}}); err != nil {
		return err
	}
	s.pin = pin
	return nil
}

// useSecret takes the token from a Secret in the member, and keeps the key there, where it outlasts a Pod.
func (a *agent) useSecret(ctx context.Context, member mirror.Client, options *Options) error {
	ref := object.Ref{Resource: object.Resource{Version: "v1", Plural: "secrets"}, Namespace: atoll.MemberNamespace, Name: options.Secret}
	held, err := a.awaitSecret(ctx, member, ref)
	if err != nil {
		return err
	}
	a.secret = &keptSecret{member, ref, string(held.Data[secretPin])}
	options.Token = cmp.Or(options.Token, string(held.Data[atoll.AgentTokenKey]))
	if key := held.Data[secretKey]; len(key) > 0 {
		return a.useKey(key)
	}

	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	// The patch names the version that was read, so that it replaces no other agent's key.
	held.Data = map[string][]byte{secretKey: key}
	if _, err := member.Patch(ctx, ref, "", types.MergePatchType, held); err != nil {
		return fmt.Errorf("store the agent's key in Secret %s/%s: %w", ref.Namespace, ref.Name, err)
	}
	return a.useKey(key)
}

// awaitSecret outwaits a Secret that is yet to be made and a member that is down, where a Pod that failed would be restarted ever later.
func (a *agent) awaitSecret(ctx context.Context, member mirror.Client, ref object.Ref) (held secret, err error) {
	err = wait.PollUntilContextCancel(ctx, memberPoll, true, func(ctx context.Context) (bool, error) {
		found, err := member.Get(ctx, ref)
		switch {
		case err == nil:
			return true, object.Unmarshal(found.JSON, &held)
		case apierrors.IsUnauthorized(err):
			return false, fmt.Errorf("cannot read Secret %s/%s (%w); give the agent a credential that works", ref.Namespace, ref.Name, err)
		case ctx.Err() == nil:
			a.complain("Waiting for a Secret with what atoll token prints", err, "secret", ref.Namespace+"/"+ref.Name, "key", atoll.AgentTokenKey)
		}
		return false, nil
	})
	return held, err
}
