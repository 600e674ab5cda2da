package member

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"
	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"atoll.dev/atoll/internal/phrase"
)

const (
	// maxDiscovery bounds a member's list of all its APIs, and maxGroup that of one group.
	maxDiscovery = 16 << 20
	maxGroup     = 256 << 10
	// maxGroups bounds how many groups of a member are asked for one by one.
	maxGroups = 1000

	// acceptAggregated asks for the discovery document that has an ETag, as served since Kubernetes 1.27.
	acceptAggregated = discovery.AcceptV2 + ",application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList," + discovery.AcceptV1
)

// catalog keeps track of a member's APIs. Discovery that fails takes none away.
type catalog struct {
	apis   *APIs
	shared discoveries
	// unlisted says what the last discovery missed, if anything.
	unlisted string
	// etag is that of the document which apis reflects, and version that of the server it came from.
	etag, version string
}

// refresh discovers the APIs again if they may have changed.
// Without an ETag that cannot be told cheaply, so only a thorough refresh looks.
func (c *catalog) refresh(ctx context.Context, conn *Conn, version string, thorough bool) {
	ctx, cancel := context.WithTimeout(ctx, probeInterval)
	defer cancel()
	header := http.Header{"Accept": {acceptAggregated}}
	// The core group has a document of its own, which changes only with the server's version.
	confirmable := version == c.version && (!thorough || (c.etag != "" && c.unlisted == ""))
	if confirmable && c.etag != "" {
		header.Set("If-None-Match", c.etag)
	}
	groups, err := conn.get(ctx, "apis", header, maxDiscovery)
	if err == nil && confirmable && groups.etag == c.etag {
		return
	}
	if err != nil && c.version != "" && !thorough {
		return // One lost request is no news about the APIs.
	}
	failed, err := c.discover(ctx, conn, groups)
	if err != nil {
		c.unlisted, c.version = "the member does not list its APIs; those last known are kept", ""
		return
	}
	c.unlisted, c.etag, c.version = "", groups.etag, version
	if len(failed) > 0 {
		c.unlisted = "the kinds of " + phrase.List(failed) + " cannot be listed; those last known are kept"
	}
}

// discover brings apis up to date, given the member's answer for /apis, and names the groups that failed.
func (c *catalog) discover(ctx context.Context, conn *Conn, groups reply) (failed []string, err error) {
	if groups.aggregated() {
		if core, err := conn.get(ctx, "api", http.Header{"Accept": {acceptAggregated}}, maxDiscovery); err == nil && core.aggregated() {
			c.apis, failed, err = c.shared.update(c.apis, core.body, groups.body)
			return failed, err
		}
	}
	found, err := discoverEach(ctx, conn)
	if err == nil {
		c.apis, failed = c.apis.update(found)
	}
	return failed, err
}

// aggregated reports whether an answer lists the kinds of all its groups, as those of Kubernetes 1.30 and later do.
func (r reply) aggregated() bool {
	is, _ := discovery.ContentTypeIsGVK(r.contentType, apidiscoveryv2.SchemeGroupVersion.WithKind("APIGroupDiscoveryList"))
	return is
}

// discoverEach asks a member for one group at a time.
func discoverEach(ctx context.Context, conn *Conn) (discovered, error) {
	client, err := discovery.NewDiscoveryClientForConfig(conn.limited(maxDiscovery))
	if err != nil {
		return nil, err
	}
	client.UseLegacyDiscovery = true
	groups, err := client.ServerGroupsWithContext(ctx)
	if err != nil {
		return nil, err
	}
	if client, err = discovery.NewDiscoveryClientForConfig(conn.limited(maxGroup)); err != nil {
		return nil, err
	}
	var versions []schema.GroupVersion
	for i := range groups.Groups {
		for _, v := range groups.Groups[i].Versions {
			versions = append(versions, schema.GroupVersion{Group: groups.Groups[i].Name, Version: v.Version})
		}
	}
	lists := make([]*metav1.APIResourceList, len(versions))
	var calls errgroup.Group
	calls.SetLimit(8)
	for i, gv := range versions[:min(len(versions), maxGroups)] {
		calls.Go(func() error {
			if list, err := client.ServerResourcesForGroupVersionWithContext(ctx, gv.String()); err == nil {
				lists[i] = list
			}
			return nil
		})
	}
	_ = calls.Wait() // A group that fails stays nil.
	found := discovered{}
	for i, gv := range versions {
		found[gv] = lists[i]
	}
	return found, nil
}
