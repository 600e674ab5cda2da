package join

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/agent/invite"
)

const (
	// TokenLife is how long a join token lasts unless told otherwise.
	TokenLife = time.Hour
	// maxTokenLife keeps a token that was forgotten from becoming a standing way in.
	maxTokenLife = 30 * 24 * time.Hour
)

// Invitation says under which name an agent may join.
type Invitation struct {
	Name string
	// Labels are added to those that the Cluster has.
	Labels map[string]string
	// Hub is where the agent finds the hub. The default is where the user does.
	Hub  string
	Life time.Duration
	// Replace lets the agent take the place of one that has joined.
	Replace bool

	// id, if known, is that of the only cluster that may use the token.
	id string
}

// Invite returns a token for an agent, and records the member that it is for. An earlier token for the name is void.
// It takes no right but that to create the Cluster, or to read and update one that exists.
func (h *Hub) Invite(ctx context.Context, req Invitation) (invite.Token, error) {
	return h.invite(ctx, req, nil)
}

func (h *Hub) invite(ctx context.Context, req Invitation, dryRun []string) (invite.Token, error) {
	if req.Life <= 0 || req.Life > maxTokenLife {
		return invite.Token{}, fmt.Errorf("a token cannot last %s; give a --ttl above zero and of at most %.0fh", req.Life, maxTokenLife.Hours())
	}
	req.Hub = strings.TrimSuffix(cmp.Or(req.Hub, h.config.Host), "/")
	if err := cmp.Or(checkName(req.Name), invite.CheckHub(req.Hub)); err != nil {
		return invite.Token{}, err
	}
	authority, err := h.authority(ctx)
	if err != nil {
		return invite.Token{}, fmt.Errorf("reading the hub's certificate authority: %w", err)
	}
	token := invite.New(req.Hub, req.Name, authority)
	invitation := token.Invitation(time.Now().Add(req.Life))

	c := &cluster.Cluster{ObjectMeta: metav1.ObjectMeta{Name: req.Name}, Spec: cluster.Spec{SyncMode: cluster.Pull}}
	req.fill(c, invitation)
	if _, err = h.clusters.Create(ctx, c, metav1.CreateOptions{FieldManager: fieldManager, DryRun: dryRun}); apierrors.IsAlreadyExists(err) {
		err = retry.RetryOnConflict(retry.DefaultBackoff, func() error { return h.reinvite(ctx, req, invitation, dryRun) })
	}
	if err != nil {
		return invite.Token{}, fmt.Errorf("cannot make a token for %s: %w", req.Name, err)
	}
	return token, nil
}

func (h *Hub) reinvite(ctx context.Context, req Invitation, invitation string, dryRun []string) error {
	c, err := h.clusters.Get(ctx, req.Name, metav1.GetOptions{})
	switch {
	case err != nil:
		return err
	case c.DeletionTimestamp != nil:
		return fmt.Errorf("it is still being removed; finish that with atoll unjoin %s", c.Name)
	case c.Spec.SyncMode != cluster.Pull:
		return fmt.Errorf("it has joined in push mode; choose another name, or first run atoll unjoin %s", c.Name)
	case c.Annotations[atoll.AgentKeyAnnotation] != "" && !req.Replace:
		return errors.New("it has an agent already; choose another name, or add --replace to let a new agent take that one's place")
	}
	req.fill(c, invitation)
	_, err = h.clusters.Update(ctx, c, metav1.UpdateOptions{FieldManager: fieldManager, DryRun: dryRun})
	return err
}

func (req Invitation) fill(c *cluster.Cluster, invitation string) {
	for key, value := range req.Labels {
		metav1.SetMetaDataLabel(&c.ObjectMeta, key, value)
	}
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, atoll.InvitationAnnotation, invitation)
	c.Spec.ID = cmp.Or(req.id, c.Spec.ID)
}

// authority returns the one that the hub uses now, for which the one in the user's kubeconfig vouches.
func (h *Hub) authority(ctx context.Context) (*x509.Certificate, error) {
	client, err := rest.HTTPClientFor(h.config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(h.config.Host, "/")+"/livez/ping", http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.TLS == nil || len(response.TLS.VerifiedChains) == 0 {
		return nil, errors.New("your kubeconfig does not check the hub's certificate; use one that does")
	}
	chain := response.TLS.VerifiedChains[0]
	return chain[min(1, len(chain)-1)], nil
}
