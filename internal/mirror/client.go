// Package mirror reads and writes objects of any kind as JSON, and keeps watched copies
// of them as compact bytes. Unlike an informer, a mirror tells its user whenever it
// cannot see its server, since what is stale must never pass for fresh.
package mirror

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/object"
)

// requestTimeout outlasts a write that waits for a slow admission webhook.
const requestTimeout = 40 * time.Second

// Client talks to one API server. It never retries: its callers have queues for that.
type Client struct {
	HTTP *http.Client
	URL  *url.URL
	// Untrusted holds each list, and each mirror, to object.MostKeptBytes.
	Untrusted bool
	// draft, if set, takes the writes.
	draft *Draft
}

// NewClient returns a client for the server that config names.
func NewClient(config *rest.Config) (c Client, err error) {
	if c.HTTP, err = rest.HTTPClientFor(config); err == nil {
		c.URL, _, err = rest.DefaultServerUrlFor(config)
	}
	return c, err
}

// Reply is the object that a write left, and the server's warnings about it.
type Reply struct {
	*object.Object
	Warnings []string
}

// Get reads an object from the server's store.
func (c Client) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	if c.draft != nil {
		return c.draft.get(ctx, ref)
	}
	reply, err := c.call(ctx, http.MethodGet, c.locate(ref, "", nil), "", nil)
	return reply.Object, err
}

// Create makes an object, and fails if its name is taken.
func (c Client) Create(ctx context.Context, ref object.Ref, manifest []byte) (Reply, error) {
	ref.Name = ""
	return c.call(ctx, http.MethodPost, c.locate(ref, "", asAtoll), "application/json", manifest)
}

// Replace stores a whole object, or one of its subresources.
func (c Client) Replace(ctx context.Context, ref object.Ref, subresource string, body []byte) (Reply, error) {
	return c.call(ctx, http.MethodPut, c.locate(ref, subresource, asAtoll), "application/json", body)
}

// Patch changes an object, or one of its subresources.
func (c Client) Patch(ctx context.Context, ref object.Ref, subresource string, kind types.PatchType, patch any) (Reply, error) {
	body, err := object.Encode(patch)
	if err != nil {
		return Reply{}, err
	}
	if c.draft != nil {
		return c.draft.patch(ctx, ref, kind, body)
	}
	return c.call(ctx, http.MethodPatch, c.locate(ref, subresource, asAtoll), string(kind), body)
}

// Apply applies a manifest server-side under a field manager.
func (c Client) Apply(ctx context.Context, ref object.Ref, manifest object.Tree, manager string, force bool) (Reply, error) {
	body, err := object.Encode(manifest)
	if err != nil {
		return Reply{}, err
	}
	query := url.Values{"fieldManager": {manager}, "force": {strconv.FormatBool(force)}}
	return c.call(ctx, http.MethodPatch, c.locate(ref, "", query), string(types.ApplyYAMLPatchType), body)
}

// Rehearse returns the error that a user would get for creating an object. It stores nothing.
func (c Client) Rehearse(ctx context.Context, user string, ref object.Ref, manifest []byte) error {
	_, err := c.As(transport.ImpersonationConfig{UserName: user}).DryRun(ctx, http.MethodPost, ref, nil, "application/json", manifest)
	return err
}

// DryRun returns what a write would store. A POST is to the object's collection. A server's warnings come with the reply.
func (c Client) DryRun(ctx context.Context, method string, ref object.Ref, query url.Values, contentType string, body []byte) (Reply, error) {
	if method == http.MethodPost {
		ref.Name = ""
	}
	dry := url.Values{"dryRun": {metav1.DryRunAll}}
	maps.Copy(dry, query)
	return c.call(ctx, method, c.locate(ref, "", dry), contentType, body)
}

// As returns a client that impersonates a user.
func (c Client) As(user transport.ImpersonationConfig) Client {
	impersonating := *c.HTTP
	impersonating.Transport = transport.NewImpersonatingRoundTripper(user, cmp.Or(c.HTTP.Transport, http.DefaultTransport))
	c.HTTP = &impersonating
	return c
}

// Delete removes an object only if it is still exactly the one given.
func (c Client) Delete(ctx context.Context, ref object.Ref, seen *object.Meta) error {
	return c.DeleteWith(ctx, ref, seen, "", nil)
}

// DeleteWith is like Delete, with a propagation other than Background and a grace period, where those are given.
func (c Client) DeleteWith(ctx context.Context, ref object.Ref, seen *object.Meta, propagation metav1.DeletionPropagation, graceSeconds *int64) error {
	body, err := json.Marshal(metav1.DeleteOptions{
		Preconditions:      &metav1.Preconditions{UID: &seen.UID, ResourceVersion: &seen.ResourceVersion},
		PropagationPolicy:  new(cmp.Or(propagation, metav1.DeletePropagationBackground)),
		GracePeriodSeconds: graceSeconds,
	})
	if err != nil {
		return err
	}
	_, err = c.call(ctx, http.MethodDelete, c.locate(ref, "", nil), "application/json", body)
	return err
}

var asAtoll = url.Values{"fieldManager": {atoll.FieldManager}}

func (c Client) locate(ref object.Ref, subresource string, query url.Values) string {
	parts := []string{"/", c.URL.Path, "apis", ref.Group, ref.Version}
	if ref.Group == "" {
		parts[2] = "api"
	}
	if ref.Namespace != "" {
		parts = append(parts, "namespaces", ref.Namespace)
	}
	target := *c.URL
	target.Path = path.Join(append(parts, ref.Plural, ref.Name, subresource)...)
	target.RawQuery = query.Encode()
	return target.String()
}

func (c Client) call(ctx context.Context, method, target, contentType string, body []byte) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := c.open(ctx, method, target, contentType, body)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()

	data, err := io.ReadAll(&object.Allowance{From: response.Body})
	if err != nil {
		return Reply{}, fmt.Errorf("read the answer: %w", err)
	}
	var reply Reply
	warnings, _ := utilnet.ParseWarningHeaders(response.Header["Warning"])
	for _, warning := range warnings {
		reply.Warnings = append(reply.Warnings, warning.Text)
	}
	reply.Object, err = object.Parse(data)
	return reply, err
}

// open sends a request, and turns an answer other than success into an API error.
func (c Client) open(ctx context.Context, method, target, contentType string, body []byte) (*http.Response, error) {
	if c.draft != nil && method != http.MethodGet {
		return nil, errDraft
	}
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.HTTP.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The URL holds resource versions, which would make one fault read as many.
		return nil, failed.Err
	}
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()

	var status metav1.Status
	if json.NewDecoder(&object.Allowance{From: response.Body}).Decode(&status) == nil && status.Kind == "Status" {
		return nil, &apierrors.StatusError{ErrStatus: status}
	}
	return nil, apierrors.NewGenericServerResponse(response.StatusCode, method, schema.GroupResource{}, "", "", 0, true)
}
