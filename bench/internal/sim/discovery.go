package sim

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	kubediscovery "k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// discovery is what every member says that it serves.
type discovery struct {
	// documents are by path.
	documents map[string][]byte
	etag      string
	// kinds are by group and plural, as in "apps/deployments".
	kinds map[string]string
}

// CopyAPIs has the members list the APIs of a real server, but for the groups with one of the suffixes.
func (f *Fleet) CopyAPIs(ctx context.Context, server rest.Interface, except ...string) error {
	d := &discovery{documents: map[string][]byte{}, kinds: map[string]string{}}
	for _, path := range []string{"/api", "/apis"} {
		var list apidiscoveryv2.APIGroupDiscoveryList
		raw, err := server.Get().AbsPath(path).SetHeader("Accept", kubediscovery.AcceptV2).DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(raw, &list)
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		list.Items = slices.DeleteFunc(list.Items, func(group apidiscoveryv2.APIGroupDiscovery) bool {
			return slices.ContainsFunc(except, func(suffix string) bool { return strings.HasSuffix(group.Name, suffix) })
		})
		d.index(list.Items)
		if d.documents[path], err = json.Marshal(list); err != nil {
			return err
		}
	}
	d.etag = fmt.Sprintf(`"%x"`, sha256.Sum256(d.documents["/apis"]))
	f.discovery.Store(d)
	return nil
}

func (d *discovery) index(groups []apidiscoveryv2.APIGroupDiscovery) {
	for i := range groups {
		for _, version := range groups[i].Versions {
			for _, resource := range version.Resources {
				if resource.ResponseKind != nil {
					d.kinds[groups[i].Name+"/"+resource.Resource] = resource.ResponseKind.Kind
				}
			}
		}
	}
}

func (f *Fleet) serveDiscovery(w http.ResponseWriter, r *http.Request) {
	d := f.discovery.Load()
	w.Header().Set("ETag", d.etag)
	if r.Header.Get("If-None-Match") == d.etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", kubediscovery.AcceptV2)
	_, _ = w.Write(d.documents[r.URL.Path])
}
