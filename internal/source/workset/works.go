package workset

import (
	"cmp"
	"maps"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// survey is an outcome, cluster by cluster.
type survey struct {
	// chosen has a sight for each cluster that a Placement chooses, and others the one condition of each other that has copies.
	chosen map[string]*sight
	others map[string]metav1.Condition
}

func (s *Source) survey(n *notes, outcome *engine.Outcome) survey {
	copies := map[string][]engine.Copy{}
	for _, c := range outcome.Copies {
		copies[c.Cluster] = append(copies[c.Cluster], c)
	}
	v, l := survey{chosen: map[string]*sight{}, others: map[string]metav1.Condition{}}, n.layout
	if outcome.Intent.Deleted {
		l = &layout{}
	}
	for cluster := range l.laneOf {
		state := s.decider.Member(cluster)
		v.chosen[cluster] = n.sights.of(n.plan, cluster, state == nil || state.Conn == nil, copies[cluster])
	}
	for cluster, copies := range copies {
		switch {
		case l.keeps(cluster):
			// Whoever has lost a binding must not go on reading through it.
			v.others[cluster] = metav1.Condition{Type: workv1.WorkApplied, Status: metav1.ConditionUnknown, Reason: "Kept", Message: "The cluster " + l.whyKept() + "."}
		case !l.has(cluster):
			v.others[cluster] = bundle.Deleting(bundle.StuckRemovals(copies), outcome.Intent.Generation)
		}
	}
	return v
}

// shownWork is a work on the shelf, with the status that it was made from.
type shownWork struct {
	*workv1.ManifestWork
	from   *workv1.ManifestWorkStatus
	intent *engine.Intent
}

// show puts a work on the shelf for each cluster that has been sent anything.
func (s *Source) show(n *notes, outcome *engine.Outcome, v survey) {
	shown := make(map[string]shownWork, len(v.chosen)+len(v.others))
	add := func(cluster, placement string, status *workv1.ManifestWorkStatus) {
		last := n.shown[cluster]
		if last.from != status || last.intent != outcome.Intent {
			if next := newWork(outcome, cluster, placement, status); last.ManifestWork == nil || !alike(next, last.ManifestWork) {
				last.ManifestWork = next
			}
		}
		shown[cluster] = shownWork{last.ManifestWork, status, outcome.Intent}
	}
	for cluster, sight := range v.chosen {
		if sight.status != nil {
			add(cluster, n.layout.lanes[n.layout.laneOf[cluster]].ref.Name, sight.status)
		}
	}
	for cluster, condition := range v.others {
		condition.LastTransitionTime = metav1.Now().Rfc3339Copy()
		if before := meta.FindStatusCondition(cmp.Or(n.shown[cluster].from, &workv1.ManifestWorkStatus{}).Conditions, condition.Type); before != nil && before.Reason == condition.Reason {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		add(cluster, "", &workv1.ManifestWorkStatus{Conditions: []metav1.Condition{condition}})
	}

	works := make([]*workv1.ManifestWork, 0, len(shown))
	for work := range maps.Values(shown) {
		works = append(works, work.ManifestWork)
	}
	n.shown = shown
	s.options.Works.Put(nameOf(outcome.Record.Source.Key()), works)
	n.reported.Store(true)
}

func alike(a, b *workv1.ManifestWork) bool {
	return a.UID == b.UID && a.Generation == b.Generation && maps.Equal(a.Labels, b.Labels) && equality.Semantic.DeepEqual(&a.Status, &b.Status)
}

// newWork has no spec: that is the set's, for those who may read it, and a work without one cannot be applied anywhere by mistake.
func newWork(outcome *engine.Outcome, cluster, placement string, status *workv1.ManifestWorkStatus) *workv1.ManifestWork {
	set := outcome.Record.Source
	work := &workv1.ManifestWork{Status: *status, ObjectMeta: metav1.ObjectMeta{
		Namespace: cluster, Name: set.Name + "." + set.Namespace + ocm.SetWorkSuffix, Generation: outcome.Intent.Generation,
		UID: types.UID(uuid.NewSHA1(uuid.Nil, []byte(string(set.UID)+cluster)).String()), CreationTimestamp: metav1.NewTime(outcome.Record.Created),
		Labels: labels.Merge(outcome.Intent.Labels, labels.Set{
			ocm.SetLabel: set.Namespace + "." + set.Name, workv1alpha1.ManifestWorkReplicaSetPlacementNameLabelKey: placement,
		}),
	}}
	if deleting := meta.FindStatusCondition(status.Conditions, workv1.WorkDeleting); deleting != nil {
		work.DeletionTimestamp = &deleting.LastTransitionTime
	}
	return work
}
