package hub

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"atoll.dev/atoll/internal/insight"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

// newInsight serves explanations and plans.
func newInsight() feature {
	var current leaderOnly[insight.Hub]
	return feature{
		computed: insight.Resources(current.get),
		lead: func(ctx context.Context, term *term) error {
			client, err := mirror.NewClient(term.hub.config)
			if err == nil {
				current.set(ctx, &insight.Hub{Engine: term.engine, Client: client, Authorizer: term.hub.authorizer, Convert: convertVersion})
			}
			return err
		},
	}
}

// convertVersion converts as the API server does. It calls no webhook, so the versions of a custom kind differ only in name.
func convertVersion(o *object.Object, from, to object.Resource) (*object.Object, error) {
	if !legacyscheme.Scheme.Recognizes(from.GroupVersionKind()) {
		return o, nil
	}
	internal, _, err := legacyscheme.Codecs.UniversalDecoder().Decode(o.JSON, new(from.GroupVersionKind()), nil)
	if err != nil {
		return nil, err
	}
	data, err := runtime.Encode(legacyscheme.Codecs.LegacyCodec(to.GroupVersionKind().GroupVersion()), internal)
	if err != nil {
		return nil, err
	}
	return object.Parse(data)
}
