package member

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/phrase"
)

const (
	// thoroughInterval is how often the hub asks for what changes only when a member restarts.
	thoroughInterval = time.Minute
	// maxAnswer bounds the answers to a probe, discovery aside.
	maxAnswer = 1 << 20
)

func (p *prober) probe(ctx context.Context) (err error) {
	if p.conn == nil {
		if p.conn, err = p.endpoint.dial(ctx); err != nil {
			return &fault{reason: cluster.ReasonStatusCollectionFailed, why: err.Error()}
		}
	}
	thorough := time.Since(p.identified) >= thoroughInterval
	if err := p.checkReady(ctx); err != nil {
		return err
	}
	if thorough {
		// Under load a server answers its health checks and queues the rest.
		// One that has been identified through this Conn is then asked again later.
		err := p.identify(ctx)
		if _, refused := errors.AsType[*fault](err); refused || (err != nil && !p.passed) {
			return err
		}
	}
	p.catalog.refresh(ctx, p.conn, p.version, thorough)
	return nil
}

var failedCheck = regexp.MustCompile(`(?m)^\[-\](\S+) failed`)

func (p *prober) checkReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, p.health.timeout(time.Now()))
	defer cancel()
	answer, err := p.conn.get(ctx, "readyz", http.Header{}, maxAnswer)
	if errors.Is(err, statusError(http.StatusNotFound)) {
		answer, err = p.conn.get(ctx, "healthz", http.Header{}, maxAnswer)
	}
	var checks []string
	for _, match := range failedCheck.FindAllSubmatch(answer.body, 5) {
		checks = append(checks, string(match[1]))
	}
	if err == nil || checks == nil {
		return err
	}
	slices.Sort(checks)
	f := p.endpoint.diagnose(err)
	f.why += ", failing its checks " + p.endpoint.quote(strings.Join(checks, ", "))
	return f
}

// identify reads which cluster the member is and which version it runs.
func (p *prober) identify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, underLoad)
	defer cancel()
	core, err := corev1client.NewForConfig(p.conn.limited(maxAnswer))
	if err != nil {
		return err
	}
	id, err := Identity(ctx, core)
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return err
	}
	id = phrase.Quote(id)
	if err := p.admit(id); err != nil {
		return err
	}
	answer, err := p.conn.get(ctx, "version", http.Header{}, maxAnswer)
	if err != nil {
		return err
	}
	var info version.Info
	if json.Unmarshal(answer.body, &info) != nil || info.GitVersion == "" {
		return refusal("%s is not a Kubernetes API server; correct spec.apiEndpoint", p.endpoint.server)
	}
	p.id, p.version, p.identified = id, phrase.Quote(info.GitVersion), time.Now()
	return nil
}

// reply is the start of a member's answer.
type reply struct {
	body []byte
	etag string
	// contentType is empty unless the answer is a whole document.
	contentType string
}

// get asks for a path. The error is a statusError if the answer is neither OK nor Not Modified.
func (c *Conn) get(ctx context.Context, path string, header http.Header, limit int64) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL.JoinPath(path).String(), http.NoBody)
	if err != nil {
		return reply{}, fmt.Errorf("asking for %s: %w", path, err)
	}
	req.Header = header
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	answer := reply{body: body, etag: resp.Header.Get("ETag")}
	switch {
	case err != nil, resp.StatusCode == http.StatusNotModified:
	case resp.StatusCode == http.StatusOK:
		answer.contentType = resp.Header.Get("Content-Type")
	default:
		err = statusError(resp.StatusCode)
	}
	return answer, err
}
