package agent

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"atoll.dev/atoll/internal/agent/invite"
	"atoll.dev/atoll/internal/agent/relay"
	"atoll.dev/atoll/internal/agent/state"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

const (
	enrolmentRecord = "enrolment"
	// memberPoll is how often a starting agent asks for what it lacks of its member.
	memberPoll = time.Second
)

// enrolment is whom an agent serves, and for which hub.
type enrolment struct {
	// Token lacks its secret, and Spent is the hash of that.
	Token invite.Token `json:"token"`
	Spent string       `json:"spent"`
	// Member is the id of the cluster.
	Member string `json:"member"`

	secret string
}

func (e enrolment) ticket() invite.Token {
	e.Token.Secret = e.secret
	return e.Token
}

// prepare does all that comes before the first call to the hub.
func (a *agent) prepare(ctx context.Context, options Options) error {
	config := rest.CopyConfig(options.Member)
	// Asking for compression would cost the member more than it saves on a local network.
	config.UserAgent, config.DisableCompression = "atoll", true
	member, err := mirror.NewClient(config)
	if err == nil {
		a.api, err = newForwarder(config, member)
	}
	if err != nil {
		return fmt.Errorf("cannot use the member's kubeconfig: %w", err)
	}
	if options.Secret == "" {
		err = a.useFolder()
	} else {
		err = a.useSecret(ctx, member, &options)
	}
	if err != nil {
		return err
	}
	if err := a.choose(options); err != nil {
		return err
	}
	if a.wanted.Member, err = a.identify(ctx, member); err != nil {
		return err
	}
	if a.stored.Member != "" && a.stored.Member != a.wanted.Member {
		return fmt.Errorf("data folder %s is that of an agent of another cluster; give that cluster's kubeconfig, or choose a new folder", options.DataDir)
	}
	a.keeper, err = relay.NewKeeper(member, a.store)
	return err
}

func (a *agent) useFolder() error {
	key, err := a.store.Key()
	if err != nil {
		return fmt.Errorf("keep the agent's key: %w", err)
	}
	return a.useKey(key)
}

// useKey unlocks the store, and reads the enrolment from it.
func (a *agent) useKey(encoded []byte) error {
	key, _ := keyutil.ParsePrivateKeyPEM(encoded) // Its error says no more than the one below.
	var ok bool
	if a.key, ok = key.(crypto.Signer); !ok {
		return errors.New("the agent's key is damaged; delete it, and get a new token with atoll token --replace")
	}
	if err := a.store.Unlock(encoded); err != nil {
		return fmt.Errorf("unlock the data folder: %w", err)
	}
	records, err := state.Read[enrolment](a.store, enrolmentRecord)
	a.stored = records[enrolmentRecord]
	return err
}

// choose goes by a token only the first time, so that one left in a script does not undo a move of the hub.
func (a *agent) choose(options Options) error {
	a.wanted = a.stored
	if options.Token != "" {
		token, err := invite.Parse(options.Token)
		if err != nil {
			return err
		}
		if spent := invite.Hash(token.Secret); spent != a.stored.Spent {
			a.wanted = enrolment{Token: token, Spent: spent, secret: token.Secret}
			a.wanted.Token.Secret, a.wanted.Token.Pin = "", cmp.Or(a.secret.pinSince(spent), token.Pin)
		}
	}
	if a.wanted.Spent == "" {
		return errors.New("this agent has not joined a hub yet; get a token with atoll token NAME, and give it with --token")
	}
	a.wanted.Token.Hub = cmp.Or(options.Hub, a.wanted.Token.Hub)
	return invite.CheckHub(a.wanted.Token.Hub)
}

// remember stores the enrolment that the hub has just accepted.
func (a *agent) remember() error {
	if a.wanted.secret = ""; a.wanted == a.stored {
		return nil
	}
	a.stored = a.wanted
	return a.store.Write(map[string]any{enrolmentRecord: a.stored})
}

var kubeSystem = object.Ref{Resource: object.Resource{Version: "v1", Plural: "namespaces"}, Name: metav1.NamespaceSystem}

// identify returns the member's id. Only an agent that has served before waits for a member that is down.
func (a *agent) identify(ctx context.Context, member mirror.Client) (id string, err error) {
	err = wait.PollUntilContextCancel(ctx, memberPoll, true, func(ctx context.Context) (bool, error) {
		namespace, err := member.Get(ctx, kubeSystem)
		switch {
		case err == nil:
			id = string(namespace.UID)
		case a.stored.Member == "" || apierrors.IsUnauthorized(err):
			return false, fmt.Errorf("cannot identify the cluster at %s (%w); give the agent a kubeconfig that works", member.URL.Redacted(), err)
		default:
			a.complain("Cannot reach the member, and will keep trying", err, "member", member.URL.Redacted())
		}
		return err == nil, nil
	})
	return id, err
}
