package join

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/member"
)

// bridgeSuffix ends the names of the account and the Secret that the hub uses during a rotation. No member's name has a dot.
const bridgeSuffix = ".bridge"

// forBridge returns the account that stands in for this one during a rotation.
func (a *account) forBridge() *account {
	return &account{member: a.member, server: a.server, name: a.name + bridgeSuffix}
}

// ErrNoToken says that a member has no token that atoll join made.
var ErrNoToken = errors.New("it has no token from atoll join")

// RotateToken gives the hub a new token for a member, and revokes every earlier one. admin reaches the
// member as an administrator; if it is nil, the hub's own token is used.
//
// Only deleting a ServiceAccount revokes all of its tokens, so the account is made anew. Meanwhile the hub
// works through a second one, the bridge. If a step fails, the hub is left with a token that works.
func (h *Hub) RotateToken(ctx context.Context, name string, admin *rest.Config) error {
	r := rotation{hub: h, name: name, admin: admin}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{r.takeBridge, r.renewAccount, r.dropBridge} {
		err := r.connect(ctx)
		if err == nil {
			err = step(ctx)
		}
		if apierrors.IsForbidden(err) && admin == nil {
			return fmt.Errorf("%w; give an administrator's kubeconfig of the member with --member-kubeconfig", err)
		} else if err != nil {
			return fmt.Errorf("%w; run the command again to finish", err)
		}
	}
	return nil
}

// Members returns the names of all members.
func (h *Hub) Members(ctx context.Context) (names []string, _ error) {
	list, err := h.clusters.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the hub's Clusters: %w", err)
	}
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names, nil
}

// rotation is one run of RotateToken.
type rotation struct {
	hub         *Hub
	name, hubID string
	admin       *rest.Config
	// cluster and secret are what the hub uses now.
	cluster *cluster.Cluster
	secret  *corev1.Secret
	// main and bridge are the two accounts, as the step in hand reaches them.
	main, bridge *account
}

func (r *rotation) prepare(ctx context.Context) (err error) {
	if err := checkName(r.name); err != nil {
		return err
	}
	if r.cluster, err = orNil(r.hub.clusters.Get(ctx, r.name, metav1.GetOptions{})); err != nil {
		return fmt.Errorf("reading Cluster %s: %w", r.name, err)
	} else if r.cluster == nil {
		return errNoMember(r.name)
	}
	if usesSecretOf(r.name)(r.cluster) || usesSecretOf(r.name+bridgeSuffix)(r.cluster) {
		if r.secret, err = orNil(r.hub.secrets().Get(ctx, r.cluster.Spec.SecretRef.Name, metav1.GetOptions{})); err != nil {
			return fmt.Errorf("reading the credential of %s: %w", r.name, err)
		}
	}
	switch {
	case r.cluster.Spec.SyncMode == cluster.Pull:
		return fmt.Errorf("%w, but an agent; to replace that one's key, start it on a new data folder with: atoll token %s --replace", ErrNoToken, r.name)
	case !madeByJoin(r.secret):
		return fmt.Errorf("%w; put a new one in its Secret yourself, and then revoke the old one", ErrNoToken)
	}
	r.hubID, err = r.hub.identity(ctx)
	return err
}

// connect acts with the token that the hub uses now, since that is the one that the next step leaves alone.
func (r *rotation) connect(ctx context.Context) (err error) {
	config := r.admin
	if config == nil {
		conn, err := member.Dial(ctx, r.cluster, r.secret)
		if err != nil {
			return err
		}
		config = conn.Config
	}
	if r.main, err = newAccount(config, r.hubID); err != nil {
		return err
	}
	r.bridge = r.main.forBridge()
	id, err := r.main.identity(ctx)
	if err == nil && r.cluster.Spec.ID != "" && id != r.cluster.Spec.ID {
		return fmt.Errorf("the cluster at %s is not the one that joined as %s", config.Host, r.name)
	}
	return err
}

func (r *rotation) takeBridge(ctx context.Context) error {
	// The hub's account is never given more than it has, so a binding that is gone is not made up for.
	bound, err := r.main.member.RbacV1().ClusterRoleBindings().Get(ctx, r.main.name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the hub's role on the member: %w", err)
	}
	if _, err := r.bridge.grant(ctx, bound.RoleRef.Name); err != nil {
		return err
	}
	token, err := r.bridge.requestToken(ctx)
	if err != nil {
		return err
	}
	return r.changeOver(ctx, r.bridge, r.name+bridgeSuffix, token)
}

// renewAccount leaves the account's bindings in place, those that others have made too, since they go by its name.
func (r *rotation) renewAccount(ctx context.Context) error {
	if err := r.main.deleteSecret(ctx); err != nil {
		return err
	}
	if err := r.main.deleteServiceAccount(ctx); err != nil {
		return err
	}
	if _, err := r.main.grant(ctx, ""); err != nil {
		return err
	}
	token, err := r.main.token(ctx, "")
	if err != nil {
		return err
	}
	return r.changeOver(ctx, r.main, r.name, token)
}

// deleteServiceAccount waits for it to go. One that lingers would pass for the new one, with tokens that are about to fail.
func (a *account) deleteServiceAccount(ctx context.Context) error {
	accounts := a.member.CoreV1().ServiceAccounts(Namespace)
	err := unlessNotFound(accounts.Delete(ctx, a.name, metav1.DeleteOptions{}))
	if err == nil {
		err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, callTimeout, true, func(ctx context.Context) (bool, error) {
			left, err := orNil(accounts.Get(ctx, a.name, metav1.GetOptions{}))
			return left == nil, err
		})
	}
	if wait.Interrupted(err) {
		return fmt.Errorf("ServiceAccount %s/%s on the member is deleted but has not gone, perhaps for a finalizer", Namespace, a.name)
	} else if err != nil {
		return fmt.Errorf("deleting ServiceAccount %s/%s on the member: %w", Namespace, a.name, err)
	}
	return nil
}

func (r *rotation) dropBridge(ctx context.Context) error {
	if _, err := r.bridge.remove(ctx); err != nil {
		return fmt.Errorf("removing ServiceAccount %s/%s from the member: %w", Namespace, r.bridge.name, err)
	}
	return unlessNotFound(r.hub.secrets().Delete(ctx, r.name+bridgeSuffix, metav1.DeleteOptions{}))
}

// changeOver returns once the hub finds the member Ready with a token. That
// shows in the Cluster's status because the token comes in another Secret.
func (r *rotation) changeOver(ctx context.Context, a *account, secret, token string) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, callTimeout, true, func(ctx context.Context) (bool, error) { return a.accepts(ctx, token) })
	if err != nil {
		return fmt.Errorf("the member does not accept its new token: %w", err)
	}
	way := route{ca: r.secret.Data[cluster.SecretCAKey], serverName: string(r.secret.Data[member.ServerNameKey])}
	if err := r.hub.saveSecret(ctx, &entry{name: secret, route: way, token: token}, r.cluster); err != nil {
		return err
	}
	if err := r.hub.edit(ctx, r.name, func(c *cluster.Cluster) bool { c.Spec.SecretRef = new(secretOf(secret)); return true }); err != nil {
		return err
	}
	if r.cluster, err = r.hub.AwaitReady(ctx, r.name); err != nil {
		return err
	}
	// The next step deletes the other account, which must not be the one in use.
	if !usesSecretOf(secret)(r.cluster) {
		return errors.New("another command has changed the member's credential meanwhile")
	}
	r.secret.Data[cluster.SecretTokenKey] = []byte(token)
	return nil
}
