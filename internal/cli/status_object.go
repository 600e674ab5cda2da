package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/api/karmada/work"
	"atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

var namespaceType = metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}

// An objectReport shows one object, cluster by cluster.
type objectReport struct {
	object.Key
	Policy *object.Key `json:"policy,omitempty"`
	// NeededBy names the workloads that depend on the object.
	NeededBy []string     `json:"neededBy,omitempty"`
	Copies   []copyReport `json:"copies,omitempty"`
	// Stuck says why the object is not everywhere that it should be, unless it is on its way there.
	Stuck string   `json:"stuck,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

type copyReport struct {
	Cluster       string      `json:"cluster"`
	Applied       bool        `json:"applied"`
	Leaving       bool        `json:"leaving,omitempty"`
	Health        work.Health `json:"health"`
	ReadyReplicas *tally      `json:"readyReplicas,omitempty"`
	Message       string      `json:"message,omitempty"`
}

func readObject(ctx context.Context, hub *connection, ref object.Ref) (*objectReport, error) {
	template, err := hub.Template(ctx, ref)
	if err != nil {
		return nil, err
	}
	placed, err := hub.SummaryOf(ctx, template)
	if err != nil {
		return nil, err
	}
	r := &objectReport{Key: ref.Key()}
	if placed != nil {
		bound, err := hub.Binding(ctx, placed)
		if err != nil {
			return nil, err
		}
		r.place(&placed.Summary, bound)
	}
	r.describe(template)
	return r, nil
}

// place takes from the binding, unless that is nil, what the summary leaves out of each copy.
func (r *objectReport) place(s *v1alpha1.Summary, b *binding.ResourceBinding) {
	for _, user := range s.NeededBy {
		r.NeededBy = append(r.NeededBy, object.Key(user).String())
	}
	switch r.Stuck = whyStuck(s); {
	case s.Applied || r.Stuck != "" || len(s.Copies) == 0:
	case s.Rollout != nil && s.Rollout.Message != "" && s.Rollout.Phase != v1alpha1.RolloutComplete:
		r.Notes = append(r.Notes, "Not everywhere yet, and in progress: "+s.Rollout.Message)
	default:
		r.Notes = append(r.Notes, "Not everywhere yet, and in progress.")
	}
	if b != nil {
		r.Copies = boundCopies(b)
		return
	}
	copies := hubclient.Copies(s)
	for _, cluster := range slices.Sorted(maps.Keys(copies)) {
		c, health := copies[cluster], work.Unknown
		if c.State == v1alpha1.CopyHealthy {
			health = work.Healthy
		}
		r.Copies = append(r.Copies, copyReport{Cluster: cluster, Applied: c.Applied, Leaving: c.Leaving, Health: health, Message: c.Message})
	}
}

func boundCopies(b *binding.ResourceBinding) (copies []copyReport) {
	shares := make(map[string]int32, len(b.Spec.Clusters))
	for _, user := range b.Spec.RequiredBy {
		for _, target := range user.Clusters {
			shares[target.Name] = 0
		}
	}
	for _, target := range b.Spec.Clusters {
		shares[target.Name] = target.Replicas
	}
	for _, item := range b.Status.AggregatedStatus {
		share, chosen := shares[item.ClusterName]
		copies = append(copies, copyReport{
			Cluster:       item.ClusterName,
			Applied:       item.Applied,
			Leaving:       !chosen,
			Health:        cmp.Or(item.Health, work.Unknown),
			ReadyReplicas: readyReplicas(item.Status, share),
			Message:       item.AppliedMessage,
		})
	}
	return copies
}

// readyReplicas is nil for a status that counts no replicas.
func readyReplicas(status *runtime.RawExtension, share int32) *tally {
	var s struct {
		Replicas, ReadyReplicas             int32
		DesiredNumberScheduled, NumberReady int32
	}
	if status == nil || json.Unmarshal(status.Raw, &s) != nil {
		return nil
	}
	running := cmp.Or(s.Replicas, s.DesiredNumberScheduled, s.ReadyReplicas)
	if running == 0 {
		return nil
	}
	return &tally{Count: cmp.Or(s.ReadyReplicas, s.NumberReady), Total: cmp.Or(share, running)}
}

// describe adds what only the object itself can tell.
func (r *objectReport) describe(template *metav1.PartialObjectMetadata) {
	if a := template.Annotations; a[policy.NameAnnotation] != "" {
		r.Policy = &object.Key{Kind: "PropagationPolicy", Namespace: a[policy.NamespaceAnnotation], Name: a[policy.NameAnnotation]}
	} else if a[policy.ClusterNameAnnotation] != "" {
		r.Policy = &object.Key{Kind: "ClusterPropagationPolicy", Name: a[policy.ClusterNameAnnotation]}
	}
	if note := r.standing(template); note != "" {
		r.Notes = append(r.Notes, note)
	}
}

// standing explains an object that is not simply following a policy.
func (r *objectReport) standing(template *metav1.PartialObjectMetadata) string {
	isNamespace, matchable := template.TypeMeta == namespaceType, policy.Matchable(template.GroupVersionKind().GroupKind())
	switch {
	case template.DeletionTimestamp != nil:
		return "It is being deleted."
	case template.Annotations[atoll.ReleaseAnnotation] == "true":
		return "It is released, so no policy matches it; atoll adopt undoes that."
	case r.Policy != nil && template.Annotations[atoll.DeferredAnnotation] != "":
		return "Its policy is Lazy, and takes effect at the object's next edit."
	case len(r.Copies) == 0 && (r.Policy != nil || template.GroupVersionKind().Group == federated.GroupVersion.Group):
		return "No cluster has a copy."
	case r.Policy != nil, !matchable && len(r.Copies) > 0:
		return ""
	case isNamespace && template.Annotations[atoll.FederatedAnnotation] != "":
		return "Its FederatedNamespace decides where it goes."
	case isNamespace && len(r.Copies) > 0:
		return "No policy claims it; namespaces go to every cluster by themselves."
	case len(r.NeededBy) > 0:
		return "No policy claims it; it goes with " + phrase.List(r.NeededBy) + "."
	case len(r.Copies) > 0:
		return "No policy claims it, so its copies are left as they are."
	case !matchable, policy.ReservedNamespace(template.Namespace),
		isNamespace && policy.ReservedNamespace(template.Name):
		return "It stays on the hub: no policy can match it."
	}
	return "No policy claims it, so it is only on the hub; select it in a policy to place it."
}

func (r *objectReport) write(p *page) {
	if r.Policy != nil {
		p.line(r.String() + ", claimed by " + r.Policy.String())
	} else {
		p.line(r.String())
	}
	var rows [][]string
	for _, c := range r.Copies {
		applied := yesOrNo(c.Applied)
		if c.Leaving {
			applied = "leaving"
		}
		rows = append(rows, []string{c.Cluster, applied, string(c.Health), c.ReadyReplicas.String(), c.Message})
	}
	if p.table(rows, "CLUSTER", "APPLIED", "HEALTH", "READY", "MESSAGE"); r.Stuck != "" {
		p.paragraph("Stuck: " + r.Stuck)
	}
	p.paragraph(r.Notes...)
}
