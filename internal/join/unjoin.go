package join

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/member"
)

// Removal says which member is to leave, and how.
type Removal struct {
	Name string
	// Purge deletes the copies on the member. Otherwise they stay.
	Purge bool
	// Member reaches the cluster as an administrator. Without it, the hub's account removes itself.
	Member *rest.Config
}

// Unjoin deletes a member's Cluster, waits for the hub to let go of it, and removes what Join made.
// A member that cannot be reached leaves all the same; the notes then say what stays behind on it.
// With Removal.Member it also tidies a cluster whose Cluster has gone already.
func (h *Hub) Unjoin(ctx context.Context, req Removal) (notes []string, err error) {
	found, err := h.read(ctx, req.Name)
	if err != nil {
		return nil, err
	}
	c := found.named
	if c == nil && (req.Member == nil || req.Purge) {
		return nil, errNoMember(req.Name)
	}
	admin, id, err := found.identify(ctx, req)
	if err != nil {
		return nil, err
	}
	// All names for one cluster share the hub's account on it, which the name in use still needs.
	user := found.other(func(o *cluster.Cluster) bool {
		return id != "" && o.Spec.ID == id && (c == nil || member.HasBeenReady(o))
	})
	switch {
	case c != nil:
		if notes, err = h.deleteCluster(ctx, c, req.Purge); err != nil {
			return nil, err
		}
	case user != nil:
		return nil, fmt.Errorf("the hub has no member named %s, and knows this cluster as %s; unjoin it by that name", req.Name, user.Name)
	}
	// A rotation of the token that was cut short has left a second credential, and its account.
	bridge, err := orNil(h.secrets().Get(ctx, req.Name+bridgeSuffix, metav1.GetOptions{}))
	joined, bridged := madeByJoin(found.secret), err == nil && madeByJoin(bridge)
	if bridged {
		notes = append(notes, h.deleteSecret(ctx, bridge)...)
	}
	if joined {
		notes = append(notes, h.deleteSecret(ctx, found.secret)...)
	}
	pulled := c != nil && c.Spec.SyncMode == cluster.Pull
	if user == nil && !pulled && (joined || admin != nil) {
		notes = append(notes, found.tidy(ctx, req.Name, admin, bridged)...)
	}
	if user == nil && (c == nil || pulled && (admin != nil || c.Annotations[atoll.AgentKeyAnnotation] != "")) {
		notes = append(notes, dismiss(ctx, req.Name, admin)...)
	}
	return notes, nil
}

func (h *Hub) deleteSecret(ctx context.Context, s *corev1.Secret) (notes []string) {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(s.UID))}
	if err := unlessNotFound(h.secrets().Delete(ctx, s.Name, options)); err != nil {
		return []string{fmt.Sprintf("Could not delete the hub's Secret %s/%s: %v.", s.Namespace, s.Name, err)}
	}
	return nil
}

// identify returns the member's id, if it is known, and checks the user's kubeconfig against it.
// There is no admin if that kubeconfig gets no answer, which must not keep a dead member in the fleet.
func (r *roll) identify(ctx context.Context, req Removal) (admin *account, id string, err error) {
	if r.named != nil {
		id = r.named.Spec.ID
	}
	if req.Member == nil {
		return nil, id, nil
	}
	if admin, err = newAccount(req.Member, r.id); err != nil {
		return nil, "", err
	}
	seen, err := admin.identity(ctx)
	switch {
	case err != nil && r.named != nil:
		return nil, id, nil
	case err != nil:
		return nil, "", err
	case id != "" && id != seen:
		return nil, "", fmt.Errorf("the cluster at %s is not %s; give that member's kubeconfig, or none", admin.server, req.Name)
	}
	return admin, seen, nil
}

// deleteCluster returns once the Cluster is gone. Without purge, it withdraws one that was asked for before.
func (h *Hub) deleteCluster(ctx context.Context, c *cluster.Cluster, purge bool) (notes []string, err error) {
	name, uid := c.Name, c.UID
	if purge && !isReady(c) {
		return nil, fmt.Errorf("%s is not Ready, so its copies cannot be deleted; wait for it, or leave them there by unjoining without --purge", name)
	}
	err = h.edit(ctx, name, func(c *cluster.Cluster) bool {
		had := c.Annotations[atoll.PurgeAnnotation] == "true"
		delete(c.Annotations, atoll.PurgeAnnotation)
		if purge {
			metav1.SetMetaDataAnnotation(&c.ObjectMeta, atoll.PurgeAnnotation, "true")
		}
		return had != purge
	})
	if err == nil {
		err = h.clusters.Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}})
	}
	if unlessNotFound(err) != nil {
		return nil, fmt.Errorf("removing %s: %w", name, err)
	}
	err = h.await(ctx, name, func(now *cluster.Cluster) bool {
		gone := now == nil || now.UID != uid
		if !gone {
			c = now
		}
		return gone
	})
	switch {
	case err != nil && purge:
		return nil, fmt.Errorf("the hub is still deleting the copies on %s; run this again to go on waiting, or without --purge to leave the rest there", name)
	case err != nil:
		return nil, fmt.Errorf("the hub has not let go of %s yet (finalizers %v); run this again to go on waiting", name, c.Finalizers)
	case !purge && !isReady(c) && member.HasBeenReady(c):
		return []string{fmt.Sprintf("Could not take the hub's marks (the label %s) off the copies on %s, as it is not Ready.", atoll.HubLabel, name)}, nil
	}
	return nil, nil
}

func isReady(c *cluster.Cluster) bool {
	return meta.IsStatusConditionTrue(c.Status.Conditions, cluster.ConditionReady)
}
