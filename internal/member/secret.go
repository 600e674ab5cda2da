package member

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"atoll.dev/atoll/api/karmada/cluster"
)

// byCredential indexes Clusters by the Secrets that they name.
const byCredential = "credential"

func credentials(obj any) ([]string, error) {
	var keys []string
	spec := &obj.(*cluster.Cluster).Spec
	for _, ref := range []*cluster.SecretReference{spec.SecretRef, spec.ImpersonatorSecretRef} {
		if ref != nil {
			keys = append(keys, secretKey(ref.Namespace, ref.Name))
		}
	}
	return keys, nil
}

func secretKey(namespace, name string) string { return cache.NewObjectName(namespace, name).String() }

// usersOf names the Clusters that name a Secret.
func (f *Fleet) usersOf(key string) []string {
	users, _ := f.informer.GetIndexer().IndexKeys(byCredential, key) // The index exists.
	return users
}

// IsCredential reports whether a Cluster names this Secret as its credential.
func (f *Fleet) IsCredential(namespace, name string) bool {
	return len(f.usersOf(secretKey(namespace, name))) > 0
}

// watchSecrets makes the one watch that tells all members when to read their Secrets again. It keeps only versions.
func (f *Fleet) watchSecrets(hub *rest.Config) error {
	client, err := metadata.NewForConfig(hub)
	if err != nil {
		return err
	}
	f.secrets = metadatainformer.NewFilteredMetadataInformer(client, corev1.SchemeGroupVersion.WithResource("secrets"), "", 0, nil, nil).Informer()
	if err := f.secrets.SetTransform(func(obj any) (any, error) {
		s := obj.(*metav1.PartialObjectMetadata)
		s.ObjectMeta = metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, ResourceVersion: s.ResourceVersion}
		return s, nil
	}); err != nil {
		return err
	}
	_, err = f.secrets.AddEventHandler(onAnyChange(func(key string) {
		for _, name := range f.usersOf(key) {
			f.notify(name, func(in *inbox) { in.wake.raise() })
		}
	}))
	return err
}

// credential is a Secret that a Cluster names, as it was last read.
type credential struct {
	// key is that of the Secret, and empty if the Cluster names none.
	key string
	// secret is nil if there is none, or if it is yet to be read.
	secret *corev1.Secret
	read   bool
}

// refresh reads a Secret from the store unless the watch confirms what is held. The watch alone would not
// do: it may lag behind that of Clusters, and a Secret that was stored just before must not seem missing or old.
func (f *Fleet) refresh(ctx context.Context, c *credential, ref *cluster.SecretReference) error {
	if ref == nil {
		*c = credential{read: true}
		return nil
	}
	if key := secretKey(ref.Namespace, ref.Name); key != c.key {
		*c = credential{key: key}
	}
	seen, exists, _ := f.secrets.GetStore().GetByKey(c.key) // A look-up in memory cannot fail.
	if exists && c.secret != nil && seen.(metav1.Object).GetResourceVersion() == c.secret.ResourceVersion {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, underLoad)
	defer cancel()
	switch secret, err := f.core.Secrets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		c.secret, c.read = nil, true
	case err != nil:
		return fmt.Errorf("reading Secret %s: %w", c.key, err)
	default:
		c.secret, c.read = secret, true
	}
	return nil
}

// tokenIn returns the bearer token in a Secret, which may be nil, or "" if there is none that can be sent.
func tokenIn(secret *corev1.Secret) string {
	if secret == nil {
		return ""
	}
	if token := strings.TrimSpace(string(secret.Data[cluster.SecretTokenKey])); httpguts.ValidHeaderFieldValue(token) {
		return token
	}
	return ""
}
