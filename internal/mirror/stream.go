package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/object"
)

const (
	pageSize = 500
	// maxPages stops an endless list, however little its pages hold.
	maxPages = 10_000
	// watchSeconds is the least time after which a watch is renewed.
	watchSeconds = 300
)

var (
	errTooMuch = fmt.Errorf("the objects of one kind are over the limit of %d MiB", object.MostKeptBytes>>20)
	errEndless = fmt.Errorf("the list is over the limit of %d pages", maxPages)
)

// checkWeight refuses objects that weigh too much together.
func (c Client) checkWeight(weight int) error {
	if c.Untrusted && weight > object.MostKeptBytes {
		return errTooMuch
	}
	return nil
}

// selection is the objects of a resource that match a label selector, and a namespace and a name where those are given.
type selection struct {
	object.Ref
	labels string
}

func (c Client) locateAll(s selection, query url.Values) string {
	query.Set("labelSelector", s.labels)
	if s.Name != "" {
		query.Set("fieldSelector", fields.OneTermEqualSelector("metadata.name", s.Name).String())
	}
	return c.locate(object.Ref{Resource: s.Resource, Namespace: s.Namespace}, "", query)
}

// List calls visit for each object in a namespace (or in all, for "") that the label
// selector matches, from one consistent snapshot, and returns that snapshot's version.
func (c Client) List(ctx context.Context, resource object.Resource, namespace, selector string, visit func(*object.Object) error) (string, error) {
	return c.list(ctx, selection{Ref: object.Ref{Resource: resource, Namespace: namespace}, labels: selector}, visit)
}

func (c Client) list(ctx context.Context, s selection, visit func(*object.Object) error) (string, error) {
	query, weight := url.Values{"limit": {strconv.Itoa(pageSize)}}, 0
	for range maxPages {
		// They are visited once the answer has been read, since a visitor may take its time.
		var items []*object.Object
		meta, err := c.page(ctx, c.locateAll(s, query), func(item *object.Object) error {
			items, weight = append(items, item), weight+item.Weight()
			return c.checkWeight(weight)
		})
		if err != nil {
			return "", err
		}
		for _, item := range items {
			if err := visit(item); err != nil {
				return "", err
			}
		}
		if meta.Continue == "" {
			return meta.ResourceVersion, nil
		}
		query.Set("continue", meta.Continue)
	}
	return "", errEndless
}

func (c Client) page(ctx context.Context, target string, take func(*object.Object) error) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := c.open(ctx, http.MethodGet, target, "", nil)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer response.Body.Close()
	meta, err := readPage(response.Body, take)
	if err != nil {
		return meta, fmt.Errorf("read a list: %w", plain(err))
	}
	return meta, nil
}

func readPage(body io.Reader, take func(*object.Object) error) (metav1.ListMeta, error) {
	var page struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []taken         `json:"items"`
	}
	allowance := &object.Allowance{From: body}
	err := json.UnmarshalRead(allowance, &page, object.Trusting, json.WithUnmarshalers(json.UnmarshalFunc(func(data []byte, _ *taken) error {
		allowance.Renew()
		item, err := object.Parse(bytes.Clone(data))
		if err != nil {
			return err
		}
		return take(item)
	})))
	return page.Metadata, err
}

// taken stands for an item that has been passed on.
type taken struct{}

// plain rids a limit's error of the place where it was met, which would make one fault read as many.
func plain(err error) error {
	for _, limit := range []error{object.ErrTooLarge, errTooMuch} {
		if errors.Is(err, limit) {
			return limit
		}
	}
	return err
}

// watch passes on the changes after version until the server ends the stream.
// It calls opened once the server has agreed to it.
func (c Client) watch(ctx context.Context, s selection, version string, opened func(), visit func(watch.EventType, *object.Object) error) error {
	seconds := watchSeconds + rand.IntN(watchSeconds) //nolint:gosec // Jitter.
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second+requestTimeout)
	defer cancel()
	response, err := c.open(ctx, http.MethodGet, c.locateAll(s, url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "timeoutSeconds": {strconv.Itoa(seconds)}, "resourceVersion": {version},
	}), "", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	opened()

	return plain(object.ReadWatch(response.Body, func(kind watch.EventType, data []byte) error {
		item, err := object.Parse(bytes.Clone(data))
		if err != nil {
			return err
		}
		return visit(kind, item)
	}))
}
