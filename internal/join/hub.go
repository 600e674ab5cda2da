// Package join adds members to a hub and removes them.
//
// It acts with the user's rights on both sides, and only for as long as a command runs. What it
// leaves for the hub is a Cluster and a Secret, as a user could make by hand. Each step finds what
// an earlier run did, so a command that was interrupted can be run again.
package join

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/member"
)

// Hub is the hub whose members are to change.
type Hub struct {
	config   *rest.Config
	clusters *member.Client
	core     corev1client.CoreV1Interface
}

// NewHub returns the Hub that config reaches.
func NewHub(config *rest.Config) (*Hub, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	clusters, err := member.NewClient(config)
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making a client for the hub: %w", err)
	}
	return &Hub{config: config, clusters: clusters, core: core}, nil
}

// URL is where the user reaches the hub.
func (h *Hub) URL() string { return h.config.Host }

func checkName(name string) error {
	if problems := cluster.NameProblems(name); len(problems) > 0 {
		return fmt.Errorf("%q cannot be a member's name: %s", name, strings.Join(problems, "; "))
	}
	return nil
}

func errNoMember(name string) error {
	return fmt.Errorf("the hub has no member named %s; atoll status lists those it has", name)
}

// edit stores a Cluster if change, which may be called again after a conflict, says that it changed it.
func (h *Hub) edit(ctx context.Context, name string, change func(*cluster.Cluster) bool) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		c, err := h.clusters.Get(ctx, name, metav1.GetOptions{})
		if err == nil && change(c) {
			_, err = h.clusters.Update(ctx, c, metav1.UpdateOptions{FieldManager: fieldManager})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("updating Cluster %s: %w", name, err)
	}
	return nil
}

// await returns when done holds for the named Cluster, or for nil if there is none.
// It outlasts a restart of the hub, and fails only when ctx ends.
func (h *Hub) await(ctx context.Context, name string, done func(*cluster.Cluster) bool) error {
	return poll(ctx, func(ctx context.Context) (bool, error) {
		c, err := orNil(h.clusters.Get(ctx, name, metav1.GetOptions{}))
		return err == nil && done(c), nil
	})
}

// poll asks often at first, since most of what a command waits for takes a few milliseconds.
func poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	pace := wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.5, Steps: 10, Cap: 100 * time.Millisecond}
	return pace.DelayFunc().Until(ctx, true, true, done)
}

// roll is the hub as a command finds it.
type roll struct {
	// id is the hub's identity.
	id string
	// named and secret are the Cluster and the Secret of the member's name, where they exist.
	named  *cluster.Cluster
	secret *corev1.Secret
	others []*cluster.Cluster
}

func (h *Hub) read(ctx context.Context, name string) (*roll, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	list, err := h.clusters.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the hub's Clusters: %w", err)
	}
	r := &roll{}
	for i := range list.Items {
		if c := &list.Items[i]; c.Name == name {
			r.named = c
		} else {
			r.others = append(r.others, c)
		}
	}
	if r.id, err = h.identity(ctx); err != nil {
		return nil, err
	}
	if r.secret, err = orNil(h.secrets().Get(ctx, name, metav1.GetOptions{})); err != nil {
		return nil, fmt.Errorf("reading the credential of %s: %w", name, err)
	}
	return r, nil
}

func (h *Hub) identity(ctx context.Context) (string, error) {
	id, err := member.Identity(ctx, h.core)
	if err != nil {
		return "", fmt.Errorf("reading the hub's identity: %w", err)
	}
	return id, nil
}

func (h *Hub) secrets() corev1client.SecretInterface {
	return h.core.Secrets(cluster.CredentialNamespace)
}

// other returns the first of the other Clusters that matches, or nil.
func (r *roll) other(match func(*cluster.Cluster) bool) *cluster.Cluster {
	if i := slices.IndexFunc(r.others, match); i >= 0 {
		return r.others[i]
	}
	return nil
}

// secretOf is where the credential of a member that joined is kept.
func secretOf(name string) cluster.SecretReference {
	return cluster.SecretReference{Namespace: cluster.CredentialNamespace, Name: name}
}

// usesSecretOf matches a Cluster whose credential is where that of the named member is kept.
func usesSecretOf(name string) func(*cluster.Cluster) bool {
	return func(c *cluster.Cluster) bool { return c.Spec.SecretRef != nil && *c.Spec.SecretRef == secretOf(name) }
}

func madeByJoin(s *corev1.Secret) bool { return s != nil && s.Labels[member.JoinedLabel] == "true" }
