package controlplane

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"strings"

	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/anonymous"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/request/union"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"atoll.dev/atoll/internal/controlplane/inproc"
)

// Client configures a client in this process. It acts under the given user name with every right,
// and has no rate limit.
func (p *Plane) Client(user string) *rest.Config {
	return &rest.Config{
		Host: p.url, Transport: inproc.Transport{Handler: p.handler}, BearerToken: p.tokens.issue(user),
		QPS: -1, WarningHandler: rest.NoWarnings{},
	}
}

// WriteKubeconfig writes an administrator's kubeconfig, and writes it anew whenever its certificate is renewed.
// A copy lasts as long as that certificate, across restarts too. Any edits are made before each write.
func (p *Plane) WriteKubeconfig(path, contextName string, edits ...func(*clientcmdapi.Config)) error {
	return p.keys.KeepFresh(func() error {
		admin, err := p.keys.IssueClient("admin", user.SystemPrivilegedGroup)
		if err != nil {
			return fmt.Errorf("issue the administrator's certificate: %w", err)
		}
		userName := contextName + "-admin"
		config := &clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{contextName: {Server: p.url, CertificateAuthorityData: p.keys.AuthorityPEM()}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{userName: {ClientCertificateData: admin.Certificate, ClientKeyData: admin.Key}},
			Contexts:       map[string]*clientcmdapi.Context{contextName: {Cluster: contextName, AuthInfo: userName}},
			CurrentContext: contextName,
		}
		for _, edit := range edits {
			edit(config)
		}
		content, err := clientcmd.Write(*config)
		if err == nil {
			err = writeAtomically(path, content)
		}
		if err != nil {
			return fmt.Errorf("write kubeconfig %s: %w", path, err)
		}
		return nil
	})
}

// localTokens are bearer tokens of the form SECRET:USER. The secret never leaves the process.
type localTokens struct{ secret string }

func newLocalTokens() localTokens { return localTokens{secret: rand.Text()} }

func (t localTokens) issue(name string) string { return t.secret + ":" + name }

// AuthenticateToken implements authenticator.Token.
func (t localTokens) AuthenticateToken(_ context.Context, token string) (*authenticator.Response, bool, error) {
	secret, name, _ := strings.Cut(token, ":")
	if subtle.ConstantTimeCompare([]byte(secret), []byte(t.secret)) != 1 {
		return nil, false, nil
	}
	groups := []string{user.SystemPrivilegedGroup, user.AllAuthenticated}
	return &authenticator.Response{User: &user.DefaultInfo{Name: name, Groups: groups}}, true, nil
}

// authenticator adds local tokens, and anonymous health checks, to what Kubernetes accepts.
func (p *Plane) authenticator(standard authenticator.Request) authenticator.Request {
	health := []apiserver.AnonymousAuthCondition{{Path: "/healthz"}, {Path: "/livez"}, {Path: "/readyz"}}
	return union.NewFailOnError(union.New(bearertoken.New(p.tokens), standard), anonymous.NewAuthenticator(health))
}
