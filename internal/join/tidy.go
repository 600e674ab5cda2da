package join

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/phrase"
)

// tidy removes the hub's account from a member, as admin if there is one, and says what it could not.
func (r *roll) tidy(ctx context.Context, name string, admin *account, bridged bool) (notes []string) {
	// The Cluster is gone, so the time that waiting for that took is not held against this.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	acct, err := admin, error(nil)
	if acct == nil {
		acct, err = r.ownAccount(ctx)
	}
	if err == nil && (bridged || admin != nil) {
		_, err = acct.forBridge().remove(ctx)
	}
	if err == nil {
		notes, err = acct.remove(ctx)
	}
	if err != nil {
		return []string{fmt.Sprintf("Could not remove ServiceAccount %s/%s and its RBAC objects from %s (%s). To do that later, run: atoll unjoin %[3]s --member-kubeconfig FILE",
			Namespace, accountName(r.id), name, phrase.Quote(err.Error()))}
	}
	return notes
}

// dismiss removes an installed agent from a member if there is an admin, and otherwise says how to.
func dismiss(ctx context.Context, name string, admin *account) (notes []string) {
	later := "atoll unjoin " + name + " --member-kubeconfig FILE"
	if admin == nil {
		return []string{"Its agent is refused from now on, and changes nothing more. Stop it or, if atoll join installed it, run: " + later}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	if err := admin.forAgent().uninstall(ctx); err != nil {
		return []string{fmt.Sprintf("Could not remove an agent from %s (%s). To do that later, run: %s", name, phrase.Quote(err.Error()), later)}
	}
	return nil
}

// ownAccount acts as the account itself, with a new token. An API server remembers for ten seconds
// that it has accepted a token, which is what lets the account outlive its own deletion to finish.
func (r *roll) ownAccount(ctx context.Context) (*account, error) {
	if r.named == nil {
		return nil, errors.New("the hub no longer knows its address")
	}
	conn, err := member.Dial(ctx, r.named, r.secret)
	if err != nil {
		return nil, err
	}
	acct, err := newAccount(conn.Config, r.id)
	if err != nil {
		return nil, err
	}
	first, cancel := context.WithTimeout(ctx, callTimeout/2)
	defer cancel()
	conn.Config.BearerToken, err = member.RequestToken(first, acct.member.CoreV1().ServiceAccounts(Namespace), acct.name, 10*time.Minute)
	if err != nil {
		return nil, err
	}
	return newAccount(conn.Config, r.id)
}

// remove deletes the credential first, and last the rights that it takes to delete the rest.
func (a *account) remove(ctx context.Context) (notes []string, err error) {
	core, rbac := a.member.CoreV1(), a.member.RbacV1()
	base, err := orNil(rbac.ClusterRoles().Get(ctx, a.baseName(), metav1.GetOptions{}))
	if err != nil {
		return nil, err
	}
	type step struct {
		remove func(context.Context, string, metav1.DeleteOptions) error
		name   string
	}
	steps := []step{
		{core.Secrets(Namespace).Delete, a.name},
		{core.ServiceAccounts(Namespace).Delete, a.name},
		{rbac.ClusterRoleBindings().Delete, a.name},
	}
	if base != nil {
		steps = append(steps, step{rbac.ClusterRoleBindings().Delete, base.Name})
	}
	for _, s := range steps {
		if err := unlessNotFound(s.remove(ctx, s.name, metav1.DeleteOptions{})); err != nil {
			return nil, err
		}
	}
	if base == nil {
		return nil, nil
	}
	err = unlessNotFound(rbac.ClusterRoles().Delete(ctx, base.Name, metav1.DeleteOptions{}))
	if apierrors.IsForbidden(err) {
		return []string{fmt.Sprintf("ClusterRole %s, now bound to nobody, is left to the member's garbage collector.", base.Name)}, nil
	}
	return nil, err
}
