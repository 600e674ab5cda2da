package engine

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// Outcome is where one source stands. It is shared and never changed.
type Outcome struct {
	Record *binding.Record
	Intent *Intent
	Fit
	// Uses are those that other sources make of this one.
	Uses []*Use
	// Copies has an entry for each copy in the ledger, in the ledger's order.
	Copies []Copy
	// Rollout is nil unless the source is rolled out in stages, or follows a workload that is.
	Rollout *v1alpha1.RolloutStatus
}

// ReasonWaiting is the Reason of a source that is Blocked.
const ReasonWaiting = "Waiting"

// Fit says how well the fleet could meet a placement.
type Fit struct {
	// Reason and Message are set if it could not, so that the last decision stands.
	Reason, Message string
	// Missed are the clusters that the placement wants and cannot have.
	Missed []Note
	// Gaps are those of them that it names, and whose part no other takes.
	Gaps []string
}

// Remark is what the engine has to say about a copy.
type Remark struct {
	Text string
	// Stuck tells a problem from a warning. Stays says that an eviction cannot move the copy.
	Stuck, Stays bool
}

// Note is something to say about a cluster.
type Note struct {
	Cluster, Text string
}

// Copy is the state of one object on one cluster.
type Copy struct {
	Cluster string
	Entry   *binding.Copy
	Want    deliver.Want
	deliver.Report
	Remark Remark
	// Revision is the one that a rollout keeps the cluster at. Behind says that the copy therefore
	// differs from what the source asks for now; it has no manifest if that revision lacks the object.
	Revision string
	Behind   bool
	// ahead says that the member has what the source asks for now, although the copy is Behind.
	ahead bool
	// Away says that the member cannot be reached.
	Away bool
}

// Applied reports whether the cluster holds the manifest that it should, which a rollout may keep an old one.
func (c *Copy) Applied() bool {
	return !c.Want.Action.Removes() && c.Phase == deliver.Done
}

// Current reports whether the cluster holds what the source asks for now.
func (c *Copy) Current() bool {
	return c.Applied() && !c.Behind
}

// Healthy reports whether the copy is current and all that its spec asks for.
func (c *Copy) Healthy() bool {
	return c.Current() && c.Seen.Healthy
}

// find returns a copy, or nil. The outcome may be nil too.
func (o *Outcome) find(key object.Key, cluster string) *Copy {
	copies := o.copiesOf(key)
	if i, found := sort.Find(len(copies), func(i int) int { return strings.Compare(cluster, copies[i].Cluster) }); found {
		return &copies[i]
	}
	return nil
}

// copiesOf returns those of one object, in order of cluster. The outcome may be nil.
func (o *Outcome) copiesOf(key object.Key) []Copy {
	if o == nil {
		return nil
	}
	order := func(i int) int { return o.Copies[i].Want.Key().Compare(key) }
	from := sort.Search(len(o.Copies), func(i int) bool { return order(i) >= 0 })
	return o.Copies[from:sort.Search(len(o.Copies), func(i int) bool { return order(i) > 0 })]
}

// Healthy reports whether every copy is.
func (o *Outcome) Healthy() bool {
	return !slices.ContainsFunc(o.Copies, func(c Copy) bool { return !c.Healthy() })
}

// Has reports whether any copy is in the given phase.
func (o *Outcome) Has(phase deliver.Phase) bool {
	return slices.ContainsFunc(o.Copies, func(c Copy) bool { return c.Phase == phase })
}

// Problem says what is stuck, or is empty.
func (o *Outcome) Problem() string {
	var unfit, stopped string
	if o.Reason != "" {
		unfit = o.Message
	}
	if o.Rollout != nil && o.Rollout.Phase.NeedsPerson() {
		stopped = o.Rollout.Message
	}
	return phrase.Join("; ", unfit, stopped, sentence(slices.Concat(o.Missed, o.notes(deliver.Stuck))))
}

// Warning says what a rollout is waiting for, and what members remarked on the copies that they accepted, or is empty.
func (o *Outcome) Warning() string {
	var waiting string
	if r := o.Rollout; r != nil && r.Phase != v1alpha1.RolloutComplete && !r.Phase.NeedsPerson() {
		waiting = r.Message
	}
	return phrase.Join("; ", waiting, sentence(o.notes(deliver.Done)))
}

func (o *Outcome) notes(phase deliver.Phase) []Note {
	var notes []Note
	for i := range o.Copies {
		c := &o.Copies[i]
		// The rollout speaks for the copies that it holds back.
		if c.Phase == phase && c.Message != "" && (!c.Behind || phase != deliver.Done) {
			notes = append(notes, Note{c.Cluster, c.Message})
		}
		if c.Remark.Text != "" && c.Remark.Stuck == (phase == deliver.Stuck) {
			notes = append(notes, Note{c.Cluster, c.Remark.Text})
		}
		if c.Seen.Problem != "" && phase == deliver.Stuck {
			notes = append(notes, Note{c.Cluster, c.Seen.Problem})
		}
	}
	return notes
}

// mostReasons keeps a message short whatever the size of the fleet.
const mostReasons = 5

// sentence groups the clusters that share a note.
func sentence(notes []Note) string {
	var texts []string
	clusters := map[string][]string{}
	for _, note := range notes {
		if clusters[note.Text] == nil {
			texts = append(texts, note.Text)
		}
		clusters[note.Text] = append(clusters[note.Text], note.Cluster)
	}
	var parts []string
	for _, text := range texts[:min(len(texts), mostReasons)] {
		parts = append(parts, phrase.List(clusters[text])+": "+text)
	}
	if len(texts) > mostReasons {
		parts = append(parts, fmt.Sprintf("and %d more reasons", len(texts)-mostReasons))
	}
	return strings.Join(parts, "; ")
}

func (o *Outcome) equal(other *Outcome) bool {
	return other != nil && o.Record == other.Record && o.Intent == other.Intent && o.Message == other.Message && o.Rollout == other.Rollout &&
		slices.Equal(o.Uses, other.Uses) && slices.Equal(o.Missed, other.Missed) && slices.Equal(o.Copies, other.Copies)
}
