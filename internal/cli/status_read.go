package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/work"
)

// A statusReader gathers reports from the hub's public API, with the caller's own rights.
type statusReader struct {
	flags    *hubFlags
	client   rest.Interface
	metadata metadata.Interface
	// namespace is the one given by -n if narrowed, and otherwise the context's.
	namespace string
	narrowed  bool
}

func newStatusReader(ctx context.Context, flags *hubFlags) (*statusReader, error) {
	config, err := flags.connect(ctx)
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	r := &statusReader{flags: flags, client: client.RESTClient()}
	if r.metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	r.namespace, r.narrowed, err = flags.ToRawKubeConfigLoader().Namespace()
	return r, err
}

// fleet shows what the caller may see, and notes what it leaves out.
func (r *statusReader) fleet(ctx context.Context) (*fleetReport, error) {
	var notes []string
	optional := func(err error, note string) error {
		if apierrors.IsForbidden(err) {
			notes = append(notes, note)
			return nil
		}
		return err
	}
	clusters, err := listItems[cluster.Cluster](ctx, r.get(cluster.GroupVersion, "clusters", ""))
	if err == nil && len(clusters) == 0 {
		notes = append(notes, "No cluster has joined; add one with atoll join.")
	}
	if err := optional(err, "You may not list Clusters, so only the copies in them are shown."); err != nil {
		return nil, err
	}

	var objects []objectReport
	if !r.narrowed {
		objects, err = r.everything(ctx)
		if err := optional(err, fmt.Sprintf("You may not list all bindings and Works, so only namespace %s is shown; choose another with -n.", r.namespace)); err != nil {
			return nil, err
		}
	}
	if r.narrowed || apierrors.IsForbidden(err) {
		bindings, err := listItems[binding.ResourceBinding](ctx, r.bindings(r.namespace))
		if err != nil {
			return nil, err
		}
		objects = reportBindings(bindings)
	}
	report := reportFleet(clusters, objects, notes)
	report.waitingReport, err = r.waiting(ctx)
	return report, err
}

// everything reports on each object that the hub propagates.
func (r *statusReader) everything(ctx context.Context) ([]objectReport, error) {
	namespaced, err := listItems[binding.ResourceBinding](ctx, r.get(binding.GroupVersion, "resourcebindings", ""))
	if err != nil {
		return nil, err
	}
	clusterWide, err := listItems[binding.ResourceBinding](ctx, r.bindings(""))
	if err != nil {
		return nil, err
	}
	namespaces, err := r.automaticNamespaces(ctx)
	return slices.Concat(namespaces, reportBindings(clusterWide), reportBindings(namespaced)), err
}

// automaticNamespaces have Works but no binding.
func (r *statusReader) automaticNamespaces(ctx context.Context) ([]objectReport, error) {
	unbound := "!" + binding.IDLabel + ",!" + binding.ClusterIDLabel
	works, err := listItems[work.Work](ctx, r.get(work.GroupVersion, "works", "").Param("labelSelector", unbound))
	return reportNamespaces(works), err
}

func (r *statusReader) object(ctx context.Context, kind, name string) (*objectReport, error) {
	template, err := r.template(ctx, kind, name)
	if err != nil {
		return nil, err
	}
	b, err := r.bindingOf(ctx, template)
	if err != nil {
		return nil, err
	}
	var found objectReport
	switch {
	case b != nil:
		found = reportBinding(b)
	case template.TypeMeta == namespaceType:
		namespaces, err := r.automaticNamespaces(ctx)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(namespaces, func(o objectReport) bool { return o.Name == name }); i >= 0 {
			found = namespaces[i]
		}
	}
	found.describe(template)
	return &found, nil
}

// template finds an object by any name that kubectl takes for its kind.
func (r *statusReader) template(ctx context.Context, kind, name string) (*metav1.PartialObjectMetadata, error) {
	key, resource, err := r.flags.locate(kind, name)
	if err != nil {
		return nil, err
	}
	template, err := r.metadata.Resource(resource).Namespace(key.Namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, errNoSuch(key)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", key, err)
	}
	template.SetGroupVersionKind(resource.GroupVersion().WithKind(key.Kind))
	return template, nil
}

// bindingOf returns nil if the template has no binding.
func (r *statusReader) bindingOf(ctx context.Context, template *metav1.PartialObjectMetadata) (*binding.ResourceBinding, error) {
	binds := func(b binding.ResourceBinding) bool { return b.Spec.Resource.UID == template.UID }
	// The usual name spares listing a whole namespace.
	var usual binding.ResourceBinding
	err := decodeResponse(ctx, r.bindings(template.Namespace).Name(strings.ToLower(template.Name+"-"+template.Kind)), &usual)
	if err == nil && binds(usual) {
		return &usual, nil
	}
	all, err := listItems[binding.ResourceBinding](ctx, r.bindings(template.Namespace))
	if i := slices.IndexFunc(all, binds); i >= 0 {
		return &all[i], nil
	}
	return nil, err
}

// bindings asks for those of a namespace, or for the cluster-wide ones, which have the same fields.
func (r *statusReader) bindings(namespace string) *rest.Request {
	if namespace == "" {
		return r.get(binding.GroupVersion, "clusterresourcebindings", "")
	}
	return r.get(binding.GroupVersion, "resourcebindings", namespace)
}

func (r *statusReader) get(gv schema.GroupVersion, resource, namespace string) *rest.Request {
	return r.client.Get().AbsPath("apis", gv.String()).NamespaceIfScoped(namespace, namespace != "").Resource(resource)
}

func listItems[T any](ctx context.Context, req *rest.Request) ([]T, error) {
	var list struct {
		Items []T `json:"items"`
	}
	err := decodeResponse(ctx, req, &list)
	return list.Items, err
}

func decodeResponse(ctx context.Context, req *rest.Request, into any) error {
	result := req.Do(ctx)
	body, err := result.Raw()
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask the hub's administrator for that right", result.Error())
	case err != nil:
		return fmt.Errorf("cannot read %s from the hub: %w", req.URL().Path, result.Error())
	}
	return json.Unmarshal(body, into)
}
