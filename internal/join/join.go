package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/member"
)

// AdminRole is the ClusterRole that a member gives the hub unless told otherwise.
const AdminRole = "cluster-admin"

// Request says which cluster is to join, and how.
type Request struct {
	Name string
	// Member reaches the cluster as an administrator. Its credential is not stored.
	Member *rest.Config
	// Labels are added to those that the Cluster has.
	Labels map[string]string
	// Role is a ClusterRole on the member. The default is the one of an earlier join, or else AdminRole.
	Role string
	// Endpoint is where the hub finds the member. The default is Member's server.
	Endpoint string
}

// Grant is the access to a member that the hub was given.
type Grant struct {
	// Account is the ServiceAccount, as namespace/name, and Role the ClusterRole bound to it.
	Account, Role string
	// Rules are the rights that it has besides.
	Rules []rbacv1.PolicyRule
	// Life is how long the member lets a token last, if that is less than was asked for.
	Life time.Duration
}

// Join gives the hub an account on a cluster and records that as a member. It changes nothing that is
// already right, and nothing at all if it refuses the request. Use AwaitReady to see that it worked.
func (h *Hub) Join(ctx context.Context, req Request) (*Grant, error) {
	found, err := h.read(ctx, req.Name)
	if err != nil {
		return nil, err
	}
	way, err := routeTo(req.Member, req.Endpoint)
	if err != nil {
		return nil, err
	}
	acct, id, err := found.reach(ctx, req.Member)
	if err != nil {
		return nil, err
	}
	want := &entry{name: req.Name, id: id, mode: cluster.Push, labels: req.Labels, route: way}
	if err := found.conflict(want); err != nil {
		return nil, err
	}
	if _, err := h.saveCluster(ctx, want, []string{metav1.DryRunAll}); err != nil {
		return nil, err
	}

	grant, err := acct.grant(ctx, req.Role)
	if err != nil {
		return nil, err
	}
	if want.token, err = acct.token(ctx, storedToken(found.secret)); err != nil {
		return nil, err
	}
	if claims := member.ParseToken(want.token); claims.Expires.Sub(claims.Issued) < member.TokenLife {
		grant.Life = claims.Expires.Sub(claims.Issued)
	}
	return grant, h.save(ctx, want, found.named)
}

// reach returns the hub's account on the cluster that an administrator's kubeconfig leads to, and that cluster's id.
func (r *roll) reach(ctx context.Context, admin *rest.Config) (acct *account, id string, err error) {
	if acct, err = newAccount(admin, r.id); err == nil {
		id, err = acct.identity(ctx)
	}
	return acct, id, err
}

// conflict keeps names and clusters one to one.
func (r *roll) conflict(e *entry) error {
	if e.id == r.id {
		return errors.New("the member's kubeconfig points at the hub itself; give that of another cluster")
	}
	if c := r.named; c != nil && c.DeletionTimestamp != nil {
		return fmt.Errorf("%s is still being removed; finish that with atoll unjoin %[1]s, then join again", e.name)
	}
	if c := r.named; c != nil && !e.describedBy(c) {
		return fmt.Errorf("the name %s belongs to another cluster, %s; choose another name, or first run atoll unjoin %[1]s", e.name, Whereabouts(c))
	}
	if c := r.named; c != nil && c.Spec.SyncMode != e.mode {
		return fmt.Errorf("%s has joined in %s mode; keep to that, or first run atoll unjoin %[1]s", e.name, strings.ToLower(string(c.Spec.SyncMode)))
	}
	// The hub has refused any duplicate of a Cluster that has been Ready, so one is no bar to repairing it.
	if c := r.other(e.describedBy); c != nil && (r.named == nil || !member.HasBeenReady(r.named)) {
		return fmt.Errorf("this cluster has already joined as %s; use that name, or first run atoll unjoin %[1]s", c.Name)
	}
	inUse := r.named != nil && usesSecretOf(e.name)(r.named)
	if e.mode == cluster.Push && r.secret != nil && !inUse && (!madeByJoin(r.secret) || r.other(usesSecretOf(e.name)) != nil) {
		return fmt.Errorf("the hub's Secret %s/%s is there for something else; delete it, or choose another name", r.secret.Namespace, e.name)
	}
	return nil
}

// Whereabouts says how the hub reaches a member, in words that can follow its name.
func Whereabouts(c *cluster.Cluster) string {
	if c.Spec.SyncMode == cluster.Pull {
		return "behind an agent"
	}
	return "at " + c.Spec.APIEndpoint
}

// AwaitReady returns a member's Cluster once the hub finds it Ready as it now is. If ctx ends first, the error says why it is not.
func (h *Hub) AwaitReady(ctx context.Context, name string) (*cluster.Cluster, error) {
	var last *cluster.Cluster
	var why string
	err := h.await(ctx, name, func(c *cluster.Cluster) bool {
		if last = c; c == nil {
			return true
		}
		ready := meta.FindStatusCondition(c.Status.Conditions, cluster.ConditionReady)
		if ready == nil || ready.ObservedGeneration != c.Generation {
			return false
		}
		why = ready.Message
		if c.Annotations[atoll.InvitationAnnotation] != "" {
			why = "its new agent has not connected"
			return false
		}
		return ready.Status == metav1.ConditionTrue
	})
	switch {
	case err != nil && last != nil && last.Spec.SyncMode == cluster.Pull:
		return nil, fmt.Errorf("%s is recorded but not Ready, and the hub keeps waiting (see the agent's Pod in the member's namespace %s): %s",
			name, Namespace, cmp.Or(why, "its agent has not connected"))
	case err != nil:
		return nil, fmt.Errorf("%s is recorded but not Ready, and the hub keeps trying (if it needs another address, join again with --endpoint): %s",
			name, cmp.Or(why, "the member has not answered it yet"))
	case last == nil:
		return nil, fmt.Errorf("%s was removed before it became Ready; join again", name)
	}
	return last, nil
}
