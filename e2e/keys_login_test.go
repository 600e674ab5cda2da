package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	jose "gopkg.in/go-jose/go-jose.v2"
	"gopkg.in/go-jose/go-jose.v2/jwt"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"atoll.dev/atoll/internal/testbed"
)

// keysIssuer starts an OIDC issuer. It returns an AuthenticationConfiguration for it, and a maker of ann's tokens.
func keysIssuer(t *testing.T) (config string, token func(audience string, life time.Duration) string) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// One document serves for discovery and as the set of keys.
		_ = json.NewEncoder(w).Encode(map[string]any{
			"issuer": "https://" + r.Host, "jwks_uri": "https://" + r.Host + "/keys", "keys": []jose.JSONWebKey{{Key: key.Public(), Algorithm: "ES256"}},
		})
	}))
	t.Cleanup(server.Close)
	authority, _ := certutil.EncodeCertificates(server.Certificate())
	config = fmt.Sprintf(`{apiVersion: apiserver.config.k8s.io/v1, kind: AuthenticationConfiguration, jwt: [{
  issuer: {url: %q, audiences: [atoll], certificateAuthority: %q},
  claimMappings: {username: {claim: sub, prefix: "oidc:"}, groups: {claim: groups, prefix: "oidc:"}}}]}`, server.URL, authority)
	return "# The issuer of one test.\n" + config, func(audience string, life time.Duration) string {
		signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
		token, err := jwt.Signed(signer).Claims(map[string]any{
			"iss": server.URL, "sub": "ann", "groups": []string{"shop"}, "aud": audience, "exp": time.Now().Add(life).Unix(),
		}).CompactSerialize()
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
}

func keysKnownAs(t *testing.T, config *rest.Config, name string, groups ...string) testbed.Check {
	return func() error {
		reviews := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews()
		review, err := reviews.Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		if got := review.Status.UserInfo; err == nil && (got.Username != name || !slices.Equal(got.Groups, append(groups, "system:authenticated"))) {
			return fmt.Errorf("the caller is %v, want %s in %v", got, name, groups)
		}
		return err
	}
}

// keysAudited checks that one line of an audit log has all the parts.
func keysAudited(path string, parts ...string) testbed.Check {
	return func() error {
		content, err := os.ReadFile(path)
		for line := range strings.Lines(string(content)) {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				return nil
			}
		}
		return errors.Join(fmt.Errorf("no line has %q", parts), err)
	}
}

func keysNotAudited(t *testing.T, path string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if keysAudited(path, text)() == nil {
			t.Errorf("the audit log holds %q", text)
		}
	}
}

// The default policy is tried along with the rotations.
func TestLoginsAreAuditedAndNoPolicyLogsSecretData(t *testing.T) {
	t.Parallel()
	config, token := keysIssuer(t)
	log := filepath.Join(t.TempDir(), "audit.log")
	policy := keysFile(t, `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "RequestResponse", "users": ["admin", "oidc:ann", "system:atoll"]}]}`)
	hub := testbed.NewHub(t, "--authentication-config", keysFile(t, config), "--audit-log-path", log, "--audit-policy-file", policy)

	good := token("atoll", time.Hour)
	testbed.Eventually(t, keysKnownAs(t, keysWithToken(hub.Config, good), "oidc:ann", "oidc:shop"))
	testbed.Now(t, keysRefused(keysWithToken(hub.Config, token("another", time.Hour))), keysRefused(keysWithToken(hub.Config, token("atoll", -time.Hour))))

	hub.Apply(keysSecret("closed"), fedObject("Secret", "closed", fedOn(), "template: {stringData: {word: hidden-heron}}"),
		overriding("closed", keysSecrets, ruleOn("a", plaintextAdd("/data/word", keysHeron))), setOf("closed", "{name: p}", workItems(keysSecret("closed"))))
	// Refused requests are logged too, with their bodies and with errors that quote them.
	_, _ = hub.TryPatch("secret/closed", `{data: {word: [hidden-heron]}}`)
	_, _ = hub.TryApply(workOf("w", workItems(keysSecret("closed"))))
	_, _ = hub.TryAtoll("plan", "-f", keysFile(t, "# A plan.\n"+keysSecret("planned")))
	hub.Atoll("kubeconfig", "--user", "bob")
	robot := memberToken(t, hub.API, "robot", "view")
	hub.Apply(configMap("open", "word: plain-pelican"))

	testbed.Eventually(t, keysAudited(log, `"username":"oidc:ann"`, "selfsubjectreviews"), keysAudited(log, `"atoll.dev/subject":"bob"`),
		keysAudited(log, "plain-pelican"), keysAudited(log, `"resource":"manifestworks"`), keysAudited(log, `"resource":"plans"`))
	keysNotAudited(t, log, "hidden-heron", keysHeron, good, robot, "PUBLIC KEY")
}
