package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/proxy"
)

// hub makes the page's calls, as the caller.
type hub struct {
	options Options
	own     *hubclient.Client
	builtin *kubernetes.Clientset
	watched mirror.Client
	fleet   *discovery.DiscoveryClient
}

func newHub(options Options) (h *hub, err error) {
	config := rest.CopyConfig(options.Hub)
	// Warnings are for the page, not the terminal.
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	h = &hub{options: options}
	if h.own, err = hubclient.New(config); err != nil {
		return nil, err
	}
	if h.builtin, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if h.watched, err = mirror.NewClient(config); err != nil {
		return nil, err
	}
	config.Host = strings.TrimSuffix(config.Host, "/") + proxy.FleetPath
	h.fleet, err = discovery.NewDiscoveryClientForConfig(config)
	return h, err
}

// viewer is who the caller is to the hub.
type viewer struct {
	User   string `json:"user"`
	Server string `json:"server"`
	// Namespace is the one to start in. It is empty if all are shown at once.
	Namespace string `json:"namespace"`
}

func (h *hub) viewer(ctx context.Context, _ *http.Request) (*viewer, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	self, err := h.builtin.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	everywhere, err := h.builtin.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "watch", Group: summaries.Group, Resource: summaries.Plural},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	v := &viewer{User: self.Status.UserInfo.Username, Server: h.watched.URL.Host}
	if h.options.Narrowed || !everywhere.Status.Allowed {
		v.Namespace = h.options.Namespace
	}
	return v, nil
}

func (h *hub) why(ctx context.Context, r *http.Request) (*v1alpha1.Explanation, error) {
	source, err := sourceOf(r)
	if err != nil {
		return nil, err
	}
	return h.own.Why(ctx, source, true)
}

func (h *hub) approveHold(ctx context.Context, r *http.Request) (none struct{}, err error) {
	if err := plainNames(r.PathValue("name")); err != nil {
		return none, err
	}
	return none, h.own.ApproveHold(ctx, r.PathValue("name"))
}

func sourceOf(r *http.Request) (v1alpha1.ObjectRef, error) {
	query := r.URL.Query()
	source := v1alpha1.ObjectRef{Group: query.Get("group"), Kind: query.Get("kind"), Namespace: query.Get("namespace"), Name: query.Get("name")}
	if source.Kind == "" || source.Name == "" {
		return source, apierrors.NewBadRequest("the address must give an object's kind and name")
	}
	return source, plainNames(source.Kind, source.Name, source.Group, source.Namespace)
}

// plainNames refuses what could lead a call to another path of the hub.
func plainNames(names ...string) error {
	for _, name := range names {
		if len(rest.IsValidPathSegmentName(name)) > 0 {
			return apierrors.NewBadRequest(fmt.Sprintf("%q is not a name that the hub could have", name))
		}
	}
	return nil
}
