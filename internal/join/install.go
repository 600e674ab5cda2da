package join

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/agent/invite"
)

// Installation says which cluster is to run an agent, and how. Its Endpoint is not used.
type Installation struct {
	Request
	Image string
	// Hub is as in Invitation.
	Hub string
	// StorageClass, if set, is that of a claim on which the agent's state outlasts its Pod. A claim that it has is kept.
	StorageClass string
}

// Install runs an agent in a cluster and records that as a member. It changes nothing if it
// refuses the request. Use AwaitReady to see that it worked.
func (h *Hub) Install(ctx context.Context, req Installation) (*Grant, error) {
	found, err := h.read(ctx, req.Name)
	if err != nil {
		return nil, err
	}
	acct, id, err := found.reach(ctx, req.Member)
	if err != nil {
		return nil, err
	}
	acct = acct.forAgent()
	if err := found.conflict(&entry{name: req.Name, id: id, mode: cluster.Pull}); err != nil {
		return nil, err
	}
	if req.StorageClass, err = acct.chooseClass(ctx, req.StorageClass); err != nil {
		return nil, err
	}
	// An administrator of the very cluster that has joined may replace its agent.
	invitation := Invitation{
		Name: req.Name, Labels: req.Labels, Hub: req.Hub, Life: TokenLife, Replace: found.named != nil && found.named.Spec.ID == id, id: id,
	}
	if _, err := h.invite(ctx, invitation, []string{metav1.DryRunAll}); err != nil {
		return nil, err
	}
	grant, err := acct.grant(ctx, req.Role)
	if err != nil {
		return nil, err
	}
	token, err := h.Invite(ctx, invitation)
	if err != nil {
		return nil, err
	}
	return grant, acct.runAgent(ctx, req, token)
}

// runAgent leaves the key of an earlier agent in its Secret, and whatever others have added to its Deployment.
func (a *account) runAgent(ctx context.Context, req Installation, token invite.Token) error {
	blank := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: a.name}}
	_, err := ensure(ctx, a.member.CoreV1().Secrets(Namespace), blank, nil, func(s *corev1.Secret) {
		s.StringData = map[string]string{atoll.AgentTokenKey: token.Encode()}
	})
	if err != nil {
		return fmt.Errorf("storing the token in Secret %s/%s on the member: %w", Namespace, a.name, err)
	}
	if req.StorageClass != "" {
		if err := a.ensureClaim(ctx, req.StorageClass); err != nil {
			return err
		}
	}
	deployment := a.deployment(req.Image, req.StorageClass)
	// An agent reads its token when it starts, so a new token needs a new Pod.
	deployment.Spec.Template.WithAnnotations(map[string]string{atoll.InvitationAnnotation: invite.Hash(token.Secret)})
	if _, err := a.member.AppsV1().Deployments(Namespace).Apply(ctx, deployment, metav1.ApplyOptions{FieldManager: fieldManager, Force: true}); err != nil {
		return fmt.Errorf("applying Deployment %s/%s on the member: %w", Namespace, a.name, err)
	}
	return nil
}

// Manifests returns what Install puts on a member, but for the Secret with the token, which it names. It changes nothing.
func (h *Hub) Manifests(ctx context.Context, req Installation) (objects []any, secret string, err error) {
	if err := cmp.Or(checkName(req.Name), invite.CheckHub(cmp.Or(req.Hub, h.URL()))); err != nil {
		return nil, "", err
	}
	id, err := h.identity(ctx)
	if err != nil {
		return nil, "", err
	}
	acct := (&account{name: accountName(id)}).forAgent()
	objects = acct.rights(cmp.Or(req.Role, AdminRole))
	if req.StorageClass != "" {
		objects = append(objects, acct.claim(req.StorageClass))
	}
	return append(objects, acct.deployment(req.Image, req.StorageClass)), acct.name, nil
}

// uninstall removes an agent that Install put on the member, its claim and its account.
func (a *account) uninstall(ctx context.Context) error {
	if err := unlessNotFound(a.member.AppsV1().Deployments(Namespace).Delete(ctx, a.name, metav1.DeleteOptions{})); err != nil {
		return err
	}
	if err := unlessNotFound(a.member.CoreV1().PersistentVolumeClaims(Namespace).Delete(ctx, a.name, metav1.DeleteOptions{})); err != nil {
		return err
	}
	_, err := a.remove(ctx)
	return err
}
