package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/policy"
)

// handoverFlags are those that adopt and release share.
type handoverFlags struct {
	hub                        *hubFlags
	strays                     bool
	selector, cluster          string
	all, allNamespaces, dryRun bool
	timeout                    time.Duration
}

func addHandoverFlags(cmd *cobra.Command) *handoverFlags {
	f := &handoverFlags{hub: addHubFlags(cmd)}
	// A search lists deprecated kinds too, which is no fault of the user's.
	f.hub.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.WarningHandler = rest.NoWarnings{}
		return config
	}
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "take the objects that have these labels")
	cmd.Flags().BoolVar(&f.all, "all", false, "take everything in the namespace, and the Namespace itself")
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "with --all or -l, look in every namespace and at cluster-wide objects")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be done, and change nothing")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 2*time.Minute, "how long to wait for the members")
	cmd.Flags().BoolVar(&f.strays, "strays", false, "take the member objects that a restored hub has no record of, in place of the hub's objects")
	cmd.Flags().StringVar(&f.cluster, "cluster", "", "with --strays, take only those on this `member`")
	_ = cmd.RegisterFlagCompletionFunc("cluster", f.hub.completeAny("clusters.cluster.karmada.io"))
	cmd.ValidArgsFunction = f.hub.completeObject
	cmd.Args = func(_ *cobra.Command, args []string) error { return f.check(args) }
	return f
}

func (f *handoverFlags) check(args []string) error {
	searching := f.all || f.selector != ""
	switch _, err := labels.Parse(f.selector); {
	case err != nil:
		return fmt.Errorf("-l is not a label selector: %w", err)
	case searching == (len(args) > 0), f.all && f.selector != "":
		return errors.New("choose the objects in one way: by KIND/NAME, with -l or with --all")
	case f.allNamespaces && !searching:
		return errors.New("-A needs --all or -l; give the namespace of a KIND/NAME with -n")
	case f.strays && f.selector != "":
		return errors.New("--strays cannot go by labels; choose them by KIND/NAME or with --all")
	case f.cluster != "" && !f.strays:
		return errors.New("--cluster needs --strays; the hub's own objects are handed over on all their clusters")
	case f.timeout <= 0:
		return errors.New("--timeout must be above zero")
	}
	for _, arg := range args {
		if _, _, err := splitSubject(arg); err != nil {
			return err
		}
	}
	return nil
}

// A handover passes the copies of some templates to the hub, or from it.
type handover struct {
	*handoverFlags
	reader    *statusReader
	templates []*handed
	// bound has every binding in the templates' namespaces as last surveyed, by the UID of its template.
	bound map[types.UID]*placed
}

// handed is one template of a handover.
type handed struct {
	*metav1.PartialObjectMetadata
	client metadata.ResourceInterface
	// named says that the user asked for this very object, and so expects a word on it.
	named bool
	// placed is as last surveyed, and nil if the hub places the template nowhere.
	placed *placed
}

func (t *handed) ref() objectRef {
	return objectRef{Kind: t.Kind, Namespace: t.Namespace, Name: t.Name}
}

func (t *handed) isNamespace() bool { return t.TypeMeta == namespaceType }
func (t *handed) held() bool        { return slices.Contains(t.Finalizers, atoll.Finalizer) }
func (t *handed) released() bool    { return t.Annotations[atoll.ReleaseAnnotation] == "true" }

// begin finds the templates that the arguments or the flags choose.
func (f *handoverFlags) begin(ctx context.Context, args []string) (*handover, error) {
	reader, err := newStatusReader(ctx, f.hub)
	if err != nil {
		return nil, err
	}
	h := &handover{handoverFlags: f, reader: reader}
	if len(args) == 0 {
		return h, h.search(ctx)
	}
	for _, arg := range args {
		kind, name, _ := strings.Cut(arg, "/")
		mapping, err := reader.flags.mapping(kind)
		template, lookup := reader.template(ctx, kind, name)
		if err := cmp.Or(lookup, err); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(h.templates, func(t *handed) bool { return t.UID == template.UID }) {
			h.add(mapping.Resource, template).named = true
		}
	}
	return h, nil
}

func (h *handover) add(resource schema.GroupVersionResource, template *metav1.PartialObjectMetadata) *handed {
	t := &handed{PartialObjectMetadata: template, client: h.reader.metadata.Resource(resource).Namespace(template.Namespace)}
	h.templates = append(h.templates, t)
	return t
}

// search goes through every kind, since a released template has no binding to be found by.
func (h *handover) search(ctx context.Context) error {
	client, err := h.hub.ToDiscoveryClient()
	if err != nil {
		return err
	}
	client.Invalidate()
	lists, err := client.ServerPreferredResources()
	if err != nil {
		return fmt.Errorf("cannot list the hub's kinds (%w); name the objects instead", err)
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "patch"}}, lists) {
		for _, resource := range list.APIResources {
			if err := h.searchKind(ctx, schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind), resource); err != nil {
				return err
			}
		}
	}
	return nil
}

// searchKind passes over a kind that the caller may not list.
func (h *handover) searchKind(ctx context.Context, gvk schema.GroupVersionKind, served metav1.APIResource) error {
	namespace, options := "", metav1.ListOptions{LabelSelector: h.selector}
	switch {
	case !policy.Matchable(gvk.GroupKind()):
		return nil
	case h.allNamespaces:
	case served.Namespaced:
		namespace = h.reader.namespace
	case gvk == namespaceType.GroupVersionKind():
		options.FieldSelector = "metadata.name=" + h.reader.namespace
	default:
		return nil
	}
	resource := gvk.GroupVersion().WithResource(served.Name)
	list, err := h.reader.metadata.Resource(resource).Namespace(namespace).List(ctx, options)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot list %s: %w", served.Name, err)
	}
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(gvk)
		h.add(resource, &list.Items[i])
	}
	return nil
}
