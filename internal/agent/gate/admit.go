package gate

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/agent/invite"
	"atoll.dev/atoll/internal/agent/tunnel"
)

const admitTimeout = 10 * time.Second

// refusal stops an agent's repairs, so it is given only on the word of the store itself.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	// errUnknown is all that a stranger learns, whether or not the name that it tried exists.
	errUnknown refusal = "its key is not that of a member, and it has no token that is still unused; get a new one with atoll token"
	errExpired refusal = "its token has expired; get a new one with atoll token"
	errAnother refusal = "the name belongs to another cluster than the one that it serves; check --member-kubeconfig, or unjoin that name first"
)

var errBusy = errors.New("it cannot take this call yet")

// admit returns the line of a caller who has its Cluster's key, or a token that makes it so.
func (g *Gate) admit(ctx context.Context, caller tunnel.Caller) (*Line, error) {
	hub := g.hub.Load()
	if hub == nil {
		return nil, errBusy
	}
	if len(cluster.NameProblems(caller.Name)) > 0 {
		return nil, errUnknown
	}
	// Whoever is known from memory is spared the limit that strangers can use up.
	line, limit := g.Line(caller.Name), g.lookups
	var spends bool
	if line != nil {
		var err error
		if spends, err = judge(line.read().cluster, caller); err == nil {
			limit = line.pace
		}
	}
	switch {
	case !limit.Allow():
		return nil, errBusy
	case limit != g.lookups && !spends:
		return line, nil
	}

	ctx, cancel := context.WithTimeout(ctx, admitTimeout)
	defer cancel()
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return hub.enrol(ctx, caller) }); err != nil {
		return nil, err
	}
	if line == nil || !line.awaitKey(ctx, caller.Key) {
		return nil, errBusy
	}
	return line, nil
}

// judge says whether a caller may serve a Cluster, which is nil if there is none, and whether that uses up its token.
func judge(c *cluster.Cluster, caller tunnel.Caller) (spends bool, _ error) {
	if c == nil || c.Spec.SyncMode != cluster.Pull {
		return false, errUnknown
	}
	invited := invite.Check(c.Annotations[atoll.InvitationAnnotation], caller.Secret, time.Now())
	spends = invited == nil && c.DeletionTimestamp == nil
	switch admitted := spends || keyOf(c) == caller.Key; {
	case admitted && c.Spec.ID != "" && c.Spec.ID != caller.Member:
		return false, errAnother
	case admitted:
		return spends, nil
	case errors.Is(invited, invite.ErrExpired):
		return false, errExpired
	}
	return false, errUnknown
}

// enrol judges by the stored Cluster, and exchanges its invitation for the caller's key in one write.
// So of two callers with one token the second fails, and one whose answer was lost is known by its key.
func (h *Hub) enrol(ctx context.Context, caller tunnel.Caller) error {
	c, err := h.Clusters.Get(ctx, caller.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return errUnknown
	}
	if err != nil {
		return err
	}
	if spends, err := judge(c, caller); !spends {
		return err
	}
	delete(c.Annotations, atoll.InvitationAnnotation)
	c.Annotations[atoll.AgentKeyAnnotation] = caller.Key
	if _, err := h.Clusters.Update(ctx, c, metav1.UpdateOptions{FieldManager: atoll.FieldManager}); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("An agent has used its token", "cluster", caller.Name, "key", caller.Key)
	return nil
}
