package join

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/member"
)

// controllerWait is how long a member's token controller gets to fill a Secret.
const controllerWait = 2 * time.Second

// token returns a token of the account: one that it has, if that still works.
// A new one comes from a Secret where the member fills those, as such a token never expires.
func (a *account) token(ctx context.Context, stored string) (string, error) {
	token, err := a.secretToken(ctx)
	if err != nil {
		return "", err
	}
	// A Secret's token is revoked with the Secret, though the member goes on accepting it for some seconds.
	if token == "" && !member.ParseToken(stored).Expires.IsZero() {
		token = stored
	}
	if ok, err := a.accepts(ctx, token); ok || err != nil {
		return token, err
	}
	if token, err = a.newSecretToken(ctx); token != "" || err != nil {
		return token, err
	}
	return a.requestToken(ctx)
}

func (a *account) requestToken(ctx context.Context) (string, error) {
	token, err := member.RequestToken(ctx, a.member.CoreV1().ServiceAccounts(Namespace), a.name, member.TokenLife)
	if err != nil {
		return "", fmt.Errorf("asking the member for a token of %s/%s: %w", Namespace, a.name, err)
	}
	return token, nil
}

// accepts reports whether the member takes token for the account as it is now, not one that had its name before.
func (a *account) accepts(ctx context.Context, token string) (bool, error) {
	if token == "" {
		return false, nil
	}
	sa, err := a.serviceAccount(ctx)
	if err != nil {
		return false, err
	}
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if review, err = a.member.AuthenticationV1().TokenReviews().Create(ctx, review, metav1.CreateOptions{}); err != nil {
		return false, fmt.Errorf("asking the member whether the hub's token works: %w", err)
	}
	return review.Status.Authenticated && review.Status.User.UID == string(sa.UID), nil
}

func (a *account) serviceAccount(ctx context.Context) (*corev1.ServiceAccount, error) {
	sa, err := a.member.CoreV1().ServiceAccounts(Namespace).Get(ctx, a.name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading ServiceAccount %s/%s on the member: %w", Namespace, a.name, err)
	}
	return sa, nil
}

// secretToken is empty if the account's Secret is missing or unfilled.
func (a *account) secretToken(ctx context.Context) (string, error) {
	secret, err := orNil(a.member.CoreV1().Secrets(Namespace).Get(ctx, a.name, metav1.GetOptions{}))
	if err != nil {
		return "", fmt.Errorf("reading Secret %s/%s on the member: %w", Namespace, a.name, err)
	}
	if secret == nil {
		return "", nil
	}
	return string(secret.Data[corev1.ServiceAccountTokenKey]), nil
}

// newSecretToken makes the account's Secret afresh. If nothing fills it, it returns no token and leaves no Secret.
func (a *account) newSecretToken(ctx context.Context) (token string, err error) {
	if err := a.deleteSecret(ctx); err != nil {
		return "", err
	}
	if !a.runsControllers(ctx) {
		return "", nil
	}
	sa, err := a.serviceAccount(ctx)
	if err != nil {
		return "", err
	}
	// Without the UID, the controller could take the Secret for that of a deleted account of the same name.
	owner := map[string]string{corev1.ServiceAccountNameKey: a.name, corev1.ServiceAccountUIDKey: string(sa.UID)}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: a.name, Annotations: owner}, Type: corev1.SecretTypeServiceAccountToken}
	_, err = a.member.CoreV1().Secrets(Namespace).Create(ctx, secret, metav1.CreateOptions{FieldManager: fieldManager})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return "", nil // The member's admission rules out tokens that never expire.
	}
	if err != nil {
		return "", fmt.Errorf("creating Secret %s/%s on the member: %w", Namespace, a.name, err)
	}
	deadline := time.Now().Add(controllerWait)
	err = poll(ctx, func(ctx context.Context) (bool, error) {
		token, err = a.secretToken(ctx)
		return token != "" || time.Now().After(deadline), err
	})
	if token != "" || err != nil {
		return token, err
	}
	return "", a.deleteSecret(ctx)
}

// runsControllers is false for a bare API server, where nothing would fill a Secret. Controllers give every namespace
// a default account as they start. Should they start later, the member merely has a requested token, which the hub renews.
func (a *account) runsControllers(ctx context.Context) bool {
	_, err := a.member.CoreV1().ServiceAccounts(metav1.NamespaceSystem).Get(ctx, "default", metav1.GetOptions{})
	return !apierrors.IsNotFound(err)
}

func (a *account) deleteSecret(ctx context.Context) error {
	if err := unlessNotFound(a.member.CoreV1().Secrets(Namespace).Delete(ctx, a.name, metav1.DeleteOptions{})); err != nil {
		return fmt.Errorf("deleting Secret %s/%s on the member: %w", Namespace, a.name, err)
	}
	return nil
}
