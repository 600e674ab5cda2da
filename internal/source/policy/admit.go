package policy

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
)

// Admit puts Atoll's marks on a template that a user is writing, so that a claim and its
// finalizer cost no write of their own. stored is nil on creation. Whatever marks the user
// sent are replaced, so that none is forged, shows as drift or is lost to a replace.
//
// A nil Source, as before the engine has started, keeps the stored marks and claims nothing.
func (s *Source) Admit(gvk schema.GroupVersionKind, written, stored metav1.Object) {
	var m marks
	if stored != nil {
		m = readMarks(stored.GetLabels(), stored.GetAnnotations(), stored.GetFinalizers())
	}
	hold := false
	if s != nil && !m.federated && (stored == nil || stored.GetDeletionTimestamp() == nil) {
		key := object.Key{Group: gvk.Group, Kind: gvk.Kind, Namespace: written.GetNamespace(), Name: written.GetName()}
		chosen, everywhere := s.claim(key, gvk.Version, written.GetLabels(), written.GetAnnotations(), m.claim.ID)
		if hold = chosen != nil || everywhere; chosen != nil {
			m.claim = chosen.policy.Claim
		}
	}
	m.write(written)
	custody.Admit(written, stored, hold)
}

// propagates reports whether an object may leave the hub at all.
func (s *Source) propagates(key object.Key, labels, annotations map[string]string) bool {
	return s.whyStays(key, labels, annotations) == ""
}

// whyStays says why an object may not leave the hub, or returns "".
func (s *Source) whyStays(key object.Key, labels, annotations map[string]string) string {
	home := key.Namespace
	if key.GroupKind() == kind.Namespace {
		home = key.Name
	}
	switch _, foreign := labels[api.ClaimedByLabel]; {
	case foreign:
		return "it has the label " + api.ClaimedByLabel
	case annotations[atoll.FederatedAnnotation] != "":
		return "a FederatedNamespace has taken it over"
	case key.GroupKind() == kind.Secret && s.options.IsCredential(key.Namespace, key.Name):
		return "it is a member's credential"
	case s.reserved(home):
		return "its namespace is reserved"
	case labels[atoll.OnHubLabel] == atoll.OnHubOnly:
		return "it has the label " + atoll.OnHubLabel + "=" + atoll.OnHubOnly
	case annotations[atoll.ReleaseAnnotation] == "true":
		return "it has the annotation " + atoll.ReleaseAnnotation
	}
	return ""
}

// reserved reports whether a namespace is the hub's own, or a cluster's.
func (s *Source) reserved(namespace string) bool {
	stored := s.lookup(object.Key{Kind: kind.Namespace.Kind, Name: namespace})
	return api.ReservedNamespace(namespace) || stored != nil && stored.Labels[atoll.ClusterNamespaceLabel] != ""
}

// claim returns the selector that claims a template, which was read or written at version,
// and whether the template goes everywhere with or without one.
func (s *Source) claim(key object.Key, version string, labels, annotations map[string]string, holder string) (chosen *selector, everywhere bool) {
	if !s.propagates(key, labels, annotations) {
		return nil, false
	}
	everywhere = key.GroupKind() == kind.Namespace && key.Name != metav1.NamespaceDefault &&
		!strings.EqualFold(labels[api.SkipAutoPropagationLabel], "true")

	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.matcher.choose(s.kinds[key.GroupKind()].subject(key, version, labels), holder), everywhere
}

// subject describes a template of the kind, which is nil if it has not been discovered yet.
func (k *served) subject(key object.Key, version string, labels map[string]string) subject {
	return subject{Key: key, labels: labels, servedAt: func(v string) bool { return v == version || k != nil && slices.Contains(k.versions, v) }}
}
