package cli

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/api/karmada/work"
	"atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/phrase"
)

var namespaceType = metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}

type objectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r objectRef) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// An objectReport shows one object, cluster by cluster.
type objectReport struct {
	objectRef
	Policy *objectRef `json:"policy,omitempty"`
	// NeededBy names the bindings of the workloads that depend on the object.
	NeededBy []string     `json:"neededBy,omitempty"`
	Copies   []copyReport `json:"copies,omitempty"`
	// Stuck says why the object is not everywhere that it should be.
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

func reportBindings(bindings []binding.ResourceBinding) []objectReport {
	reports := make([]objectReport, len(bindings))
	for i := range bindings {
		reports[i] = reportBinding(&bindings[i])
	}
	return reports
}

func reportBinding(b *binding.ResourceBinding) objectReport {
	ref := b.Spec.Resource
	r := objectReport{objectRef: objectRef{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}}
	// A failure to schedule is the cause of whatever else fails.
	for _, kind := range []string{binding.ConditionScheduled, binding.ConditionFullyApplied} {
		if c := meta.FindStatusCondition(b.Status.Conditions, kind); c != nil && c.Status != metav1.ConditionTrue {
			r.Stuck = cmp.Or(r.Stuck, c.Message, c.Reason)
		}
	}
	shares := make(map[string]int32, len(b.Spec.Clusters))
	for _, user := range b.Spec.RequiredBy {
		r.NeededBy = append(r.NeededBy, user.Name)
		for _, target := range user.Clusters {
			shares[target.Name] = 0
		}
	}
	for _, target := range b.Spec.Clusters {
		shares[target.Name] = target.Replicas
	}
	for _, item := range b.Status.AggregatedStatus {
		share, chosen := shares[item.ClusterName]
		r.Copies = append(r.Copies, copyReport{
			Cluster:       item.ClusterName,
			Applied:       item.Applied,
			Leaving:       !chosen,
			Health:        cmp.Or(item.Health, work.Unknown),
			ReadyReplicas: readyReplicas(item.Status, share),
			Message:       item.AppliedMessage,
		})
	}
	return r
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

// reportNamespaces gathers the Works that carry a Namespace into one report for each Namespace.
func reportNamespaces(works []work.Work) []objectReport {
	copies := map[string][]copyReport{}
	for i := range works {
		w := &works[i]
		for _, manifest := range w.Spec.Workload.Manifests {
			var o metav1.PartialObjectMetadata
			if json.Unmarshal(manifest.Raw, &o) == nil && o.TypeMeta == namespaceType {
				copies[o.Name] = append(copies[o.Name], reportWork(w))
			}
		}
	}
	var reports []objectReport
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		r := objectReport{objectRef: objectRef{Kind: namespaceType.Kind, Name: name}, Copies: copies[name]}
		slices.SortFunc(r.Copies, func(a, b copyReport) int { return strings.Compare(a.Cluster, b.Cluster) })
		var reasons []string
		for _, c := range r.Copies {
			if !c.Applied {
				reasons = append(reasons, c.Cluster+": "+cmp.Or(c.Message, "not applied yet"))
			}
		}
		r.Stuck = strings.Join(reasons, "; ")
		reports = append(reports, r)
	}
	return reports
}

func reportWork(w *work.Work) copyReport {
	c := copyReport{Cluster: strings.TrimPrefix(w.Namespace, work.NamespacePrefix), Health: work.Unknown}
	if applied := meta.FindStatusCondition(w.Status.Conditions, work.ConditionApplied); applied != nil {
		if c.Applied = applied.Status == metav1.ConditionTrue; !c.Applied {
			c.Message = applied.Message
		}
	}
	if statuses := w.Status.ManifestStatuses; len(statuses) > 0 {
		c.Health = cmp.Or(statuses[0].Health, work.Unknown)
	}
	return c
}

// describe adds what only the object itself can tell.
func (r *objectReport) describe(template *metav1.PartialObjectMetadata) {
	r.objectRef = objectRef{Kind: template.Kind, Namespace: template.Namespace, Name: template.Name}
	if a := template.Annotations; a[policy.NameAnnotation] != "" {
		r.Policy = &objectRef{Kind: "PropagationPolicy", Namespace: a[policy.NamespaceAnnotation], Name: a[policy.NameAnnotation]}
	} else if a[policy.ClusterNameAnnotation] != "" {
		r.Policy = &objectRef{Kind: "ClusterPropagationPolicy", Name: a[policy.ClusterNameAnnotation]}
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

// rollsOut reports whether all that the object waits for is the next turn of its rollout.
func (r *objectReport) rollsOut() bool { return strings.HasPrefix(r.Stuck, atoll.RollingOut) }

func (r *objectReport) write(p *page) {
	if r.Policy != nil {
		p.line(r.String() + ", claimed by " + r.Policy.String())
	} else {
		p.line(r.String())
	}
	if len(r.Copies) > 0 {
		p.line()
		p.line("CLUSTER", "APPLIED", "HEALTH", "READY", "MESSAGE")
	}
	for _, c := range r.Copies {
		applied := "no"
		if c.Leaving {
			applied = "leaving"
		} else if c.Applied {
			applied = "yes"
		}
		p.line(c.Cluster, applied, string(c.Health), c.ReadyReplicas.String(), c.Message)
	}
	if r.rollsOut() {
		p.paragraph("Not everywhere yet, and " + r.Stuck)
	} else if r.Stuck != "" {
		p.paragraph("Stuck: " + r.Stuck)
	}
	p.paragraph(r.Notes...)
}
