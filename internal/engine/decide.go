package engine

import (
	"cmp"
	"slices"
	"time"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/schedule"
)

// situation is everything that a decision follows from. Deciding does no I/O.
type situation struct {
	last   *binding.Record
	intent *Intent
	// staging is nil unless changes move in stages. Deciding completes it.
	staging *staging
	fleet   *fleet
	now     time.Time
	// room has the parts of a request that come from other sources and from members' nodes.
	room   schedule.Request
	demand demand
	// rank returns that of a new copy.
	rank      func(slot) int32
	rebalance time.Time
	// statuses are the last that members reported, kept for state preservation.
	statuses map[string]string
	// reported is the last outcome, or nil.
	reported *Outcome
	// grown says that every copy which is not being kept large is healthy under the last decision.
	grown bool
	// guarded says that the removal guard is on. Since the last decision, at looked, the source may have been edited.
	guarded, edited bool
	looked          time.Time
	rulings         rulings
}

// decision is a record, and what there is to say about it.
type decision struct {
	record *binding.Record
	Fit
	// remarks are about clusters that hold a copy.
	remarks map[string]Remark
	// due is when time alone will call for a new decision, or zero.
	due time.Time
	// verdicts are the scheduler's, if it was asked.
	verdicts []schedule.Verdict
}

func (d *decision) remark(cluster string, remark Remark) {
	if d.remarks == nil {
		d.remarks = map[string]Remark{}
	}
	d.remarks[cluster] = remark
}

func (s *situation) decide() decision {
	next := *s.last
	d := decision{record: &next}
	next.Source, next.Rules, next.Deleted = s.intent.Source, s.intent.Rules, s.intent.Deleted
	next.Outdated = next.Outdated || schedule.Differs(s.last.Rules.Placement, next.Rules.Placement, next.Affinity)
	if s.rebalance.After(next.Rebalance) {
		next.Rebalance, next.Rebalancing = s.rebalance, true
	}

	var evictions map[string]eviction
	switch {
	case s.intent.Deleted:
		next.Targets = nil
	case s.intent.Pin != nil && s.intent.Frozen == "":
		s.pin(&d)
	case s.intent.Frozen != "" || s.intent.Settled || s.anyFinished() || s.sharesAreFixed():
		next.Targets = s.staying(next.Targets)
		if s.intent.Frozen == "" {
			s.rescale(&next)
		}
		if s.intent.Blocked {
			d.Reason, d.Message = ReasonWaiting, s.intent.Frozen
		}
		s.sitOutDrain(&d, cmp.Or(s.intent.Frozen, "its work is over, or cannot be shared out again"))
	default:
		evictions = s.evictions(&d)
		s.schedule(&d, evictions)
	}
	if len(next.Targets) == 0 {
		next.Targets = nil
	}
	s.attach(&next)
	s.stage(&d, evictions)
	s.enter(&d, evictions)
	s.deselect(&d, evictions)
	return d
}

func (s *situation) schedule(d *decision, evictions map[string]eviction) {
	next, workload, request := d.record, &s.intent.Workload, s.room
	request.Placement, request.Everywhere = next.Rules.Placement, next.Rules.Everywhere
	request.Workload, request.Indivisible, request.Replicas = workload.Is, workload.Indivisible, workload.Replicas
	request.Seed = next.Source.Namespace + "/" + next.Source.Name
	request.Changed, request.Rebalance = next.Outdated, next.Rebalancing && !s.anchored()
	for _, manifest := range s.intent.Manifests {
		request.Kinds = append(request.Kinds, manifest.GroupVersionKind())
	}
	if s.anchored() {
		request.Stuck = nil
	}
	if len(evictions) > 0 {
		request.Evicted = map[string]string{}
		for cluster, e := range evictions {
			request.Evicted[cluster] = e.why
		}
	}

	result := s.choose(request)
	next.Runs, d.verdicts = s.intent.runs(), result.Verdicts
	next.Replicas, next.Targets, next.Affinity = request.Replicas, result.Targets, result.Affinity
	if result.Fit {
		// A definition reaches the members one by one, and the first to have it must not keep every share.
		next.Outdated = (request.Changed || !slices.Equal(next.Targets, s.last.Targets)) &&
			slices.ContainsFunc(result.Verdicts, func(v schedule.Verdict) bool { return v.Rule == schedule.API })
		next.Rebalancing = false
	} else if !request.Everywhere {
		d.Reason, d.Message = cmp.Or(result.Reason, api.ReasonNoClusterFit), cmp.Or(result.Message, "no cluster fits the placement")
	}
	s.explain(d, result, evictions)
}

// explain picks the verdicts that a user would want to hear of. A cluster that is merely
// selected, and that someone has tainted on purpose, is no news.
func (s *situation) explain(d *decision, result schedule.Decision, evictions map[string]eviction) {
	for _, verdict := range result.Verdicts {
		if e, evicted := evictions[verdict.Cluster]; evicted {
			if _, stays := d.record.Target(verdict.Cluster); stays {
				d.remark(verdict.Cluster, Remark{Text: e.why + ", but " + atoll.Stays + " because no replacement fits", Stuck: true, Stays: true})
			}
			continue
		}
		if !verdict.Blocked() {
			continue
		}
		named := slices.Contains(s.namedClusters(result.Affinity), verdict.Cluster)
		note := Note{verdict.Cluster, verdict.Detail}
		if p, joined := s.fleet.peers[verdict.Cluster]; joined && p.notReady() {
			note.Text = whyNotReady
		} else if verdict.Rule == schedule.Taint && !named && result.Fit {
			continue
		}
		d.Missed = append(d.Missed, note)
		// Only a full copy for each named cluster leaves a gap; shares go to the others.
		placement := &d.record.Rules.Placement
		if divided := s.intent.Workload.Is && schedule.Divides(placement); named && !divided && len(placement.SpreadConstraints) == 0 {
			d.Gaps = append(d.Gaps, verdict.Cluster)
		}
	}
	if until := d.record.Rebalance.Add(time.Hour); s.anchored() && s.now.Before(until) && len(result.Targets) > 0 && d.remarks == nil {
		d.remark(result.Targets[0].Name, Remark{Text: "was not rebalanced: " + whyAnchored})
		d.due = moment.Earliest(d.due, until)
	}
}

func (s *situation) namedClusters(term string) []string {
	placement := &s.intent.Rules.Placement
	if placement.ClusterAffinity != nil {
		return placement.ClusterAffinity.ClusterNames
	}
	for i := range placement.ClusterAffinities {
		if affinity := &placement.ClusterAffinities[i]; affinity.AffinityName == term {
			return affinity.ClusterNames
		}
	}
	return nil
}

// attach adds what other sources ask of the object. One with no policy of its own takes their options.
func (s *situation) attach(next *binding.Record) {
	switch {
	case next.Deleted:
		next.Required = nil
	case !s.intent.Blocked:
		next.Required = s.demand.required
	}
	if next.Required = slices.DeleteFunc(slices.Clone(next.Required), func(name string) bool { return !s.fleet.stays(name) }); len(next.Required) == 0 {
		next.Required = nil
	}
	if next.Rules.Claim.ID == "" && len(next.Targets) == 0 && len(next.Required) > 0 {
		next.Rules.Adopt, next.Rules.Preserve = s.demand.adopt, s.demand.preserve
	}
}
