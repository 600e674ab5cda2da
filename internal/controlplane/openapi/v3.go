// Package openapi serves an API server's OpenAPI documents, and builds each when it is first asked for.
// Kubernetes builds them all at the start, and those of a group again for each new CRD, though few are ever read.
package openapi

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	listers "k8s.io/apiextensions-apiserver/pkg/client/listers/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/mux"
	"k8s.io/apiserver/pkg/server/routes"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
)

const v3Path = "/openapi/v3"

// ServeV3 serves the version 3 documents of a server's own groups, and those of the CRDs.
func ServeV3(server *genericapiserver.GenericAPIServer, config common.OpenAPIV3Config, crds listers.CustomResourceDefinitionLister) {
	config.Definitions = nil // Each document then works out its own, and keeps only those that it needs.
	l := &library{container: server.Handler.GoRestfulContainer, config: config, crds: crds}
	server.Handler.NonGoRestfulMux.HandleFunc(v3Path, l.serveIndex)
	server.Handler.NonGoRestfulMux.HandlePrefix(v3Path+"/", http.HandlerFunc(l.serveDocument))
}

type library struct {
	container *restful.Container
	config    common.OpenAPIV3Config
	crds      listers.CustomResourceDefinitionLister

	mu sync.Mutex
	// documents are by path, such as apis/apps/v1.
	documents map[string]document
}

type document struct {
	// edition differs whenever the content may, for as long as the process runs.
	edition string
	open    func() http.Handler
}

// serveIndex is called by the aggregator every second. Its links hold no hash of the content, so clients revalidate by ETag.
func (l *library) serveIndex(w http.ResponseWriter, _ *http.Request) {
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for path, d := range l.current() {
		index.Paths[path] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: v3Path + "/" + path + "?edition=" + d.edition}
	}
	responsewriters.WriteRawJSON(http.StatusOK, index, w)
}

func (l *library) serveDocument(w http.ResponseWriter, r *http.Request) {
	if d, found := l.current()[strings.TrimPrefix(r.URL.Path, v3Path+"/")]; found {
		d.open().ServeHTTP(w, r)
	} else {
		http.NotFound(w, r)
	}
}

// current keeps the documents that still hold, and lets go of the rest.
func (l *library) current() map[string]document {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := make(map[string]document, len(l.documents))
	put := func(path, edition string, build func() http.Handler) {
		if next[path] = l.documents[path]; next[path].edition != edition {
			next[path] = document{edition, sync.OnceValue(build)}
		}
	}
	for path, crds := range l.servedCRDs() {
		put(path, editionOf(crds), func() http.Handler { return describeCRDs(path, crds) })
	}
	for _, service := range l.container.RegisteredWebServices() {
		put(service.RootPath()[1:], l.config.Info.Version, func() http.Handler { return describeService(service, l.config) })
	}
	l.documents = next
	return next
}

// servedCRDs are by the path of each version's document, in the order of their names.
func (l *library) servedCRDs() map[string][]*apiextensionsv1.CustomResourceDefinition {
	all, _ := l.crds.List(labels.Everything()) // A cache cannot fail.
	slices.SortFunc(all, func(a, b *apiextensionsv1.CustomResourceDefinition) int { return strings.Compare(a.Name, b.Name) })
	served := map[string][]*apiextensionsv1.CustomResourceDefinition{}
	for _, crd := range all {
		for _, version := range crd.Spec.Versions {
			if path := "apis/" + crd.Spec.Group + "/" + version.Name; version.Served && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
				served[path] = append(served[path], crd)
			}
		}
	}
	return served
}

func editionOf(crds []*apiextensionsv1.CustomResourceDefinition) string {
	hash := sha256.New()
	for _, crd := range crds {
		_, _ = fmt.Fprintln(hash, crd.UID, crd.ResourceVersion) // A hash cannot fail.
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

func describeService(service *restful.WebService, config common.OpenAPIV3Config) http.Handler {
	handler := mux.NewPathRecorderMux(service.RootPath())
	routes.OpenAPI{V3Config: &config}.InstallV3(restful.NewContainer().Add(service), handler)
	return handler
}

// describeCRDs leaves out one that cannot be described, as Kubernetes does.
func describeCRDs(path string, crds []*apiextensionsv1.CustomResourceDefinition) http.Handler {
	var parts []*spec3.OpenAPI
	for _, crd := range crds {
		if part, err := builder.BuildOpenAPIV3(crd, path[strings.LastIndex(path, "/")+1:], builder.Options{IncludeSelectableFields: true}); err == nil {
			parts = append(parts, part)
		}
	}
	whole, err := builder.MergeSpecsV3(parts...)
	if err != nil {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { responsewriters.InternalError(w, r, err) })
	}
	service := handler3.NewOpenAPIService()
	service.UpdateGroupVersion(path, whole)
	return http.HandlerFunc(service.HandleGroupVersion)
}
