package member

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/karmada/cluster"
)

const (
	// TokenLife is how long a token is asked to last. A member may grant less.
	TokenLife = 10 * 365 * 24 * time.Hour
	// renewalRetry is the least time between two attempts to renew a member's token.
	renewalRetry = time.Minute
)

// Claims is what a ServiceAccount's token says of itself. Nothing in it is verified.
type Claims struct {
	Namespace, Name string
	// Issued and Expires are zero for a token that never expires.
	Issued, Expires time.Time
}

// ParseToken returns the claims of a ServiceAccount's token, and none for any other text.
func ParseToken(token string) Claims {
	var jwt struct {
		Subject string `json:"sub"`
		Issued  int64  `json:"iat"`
		Expires int64  `json:"exp"`
	}
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return Claims{}
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &jwt) != nil {
		return Claims{}
	}
	account, ok := strings.CutPrefix(jwt.Subject, "system:serviceaccount:")
	if !ok {
		return Claims{}
	}
	var c Claims
	c.Namespace, c.Name, _ = strings.Cut(account, ":")
	if jwt.Expires != 0 {
		c.Issued, c.Expires = time.Unix(jwt.Issued, 0), time.Unix(jwt.Expires, 0)
	}
	return c
}

// due is early, after a quarter of the token's life, to leave the rest for a hub that is down.
func (c Claims) due(now time.Time) bool {
	return !c.Expires.IsZero() && now.Sub(c.Issued) >= c.Expires.Sub(c.Issued)/4
}

// RequestToken asks a member for a token of a ServiceAccount that lasts for life, or as long as it allows.
func RequestToken(ctx context.Context, accounts corev1client.ServiceAccountInterface, name string, life time.Duration) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(life.Seconds()))}}
	answer, err := accounts.CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	if answer.Status.Token == "" {
		return "", errors.New("the member issued an empty token")
	}
	return answer.Status.Token, nil
}

// renewIfDue replaces an ageing token that atoll join stored. The change comes back as any other to the Secret.
func (m *member) renewIfDue(ctx context.Context) {
	conn := m.verdict.conn
	if conn == nil || m.agent != nil || time.Since(m.renewed) < renewalRetry || m.fleet.options.Paused() {
		return
	}
	e, secret := m.prober.endpoint, m.secret.secret
	if secret == nil || secret.Labels[JoinedLabel] != "true" || !ParseToken(e.token).due(time.Now()) {
		return
	}
	m.renewed = time.Now()
	m.tasks.Go(func() {
		if err := m.fleet.renew(ctx, conn, secret.DeepCopy()); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(errors.New(e.quote(err.Error())), "Cannot renew a member's token")
		}
	})
}

func (f *Fleet) renew(ctx context.Context, conn *Conn, secret *corev1.Secret) error {
	ctx, cancel := context.WithTimeout(ctx, underLoad)
	defer cancel()
	core, err := corev1client.NewForConfig(conn.limited(maxAnswer))
	if err != nil {
		return err
	}
	account := ParseToken(conn.Config.BearerToken)
	token, err := RequestToken(ctx, core.ServiceAccounts(account.Namespace), account.Name, TokenLife)
	if err != nil {
		return fmt.Errorf("asking the member for a token: %w", err)
	}
	secret.Data[cluster.SecretTokenKey] = []byte(token)
	if _, err := f.core.Secrets(secret.Namespace).Update(ctx, secret, asAtoll); err != nil {
		return fmt.Errorf("storing the token: %w", err)
	}
	return nil
}
