package engine

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
)

// unschedulableFor is how long replicas may wait for a node before they move.
const unschedulableFor = 5 * time.Minute

// competes reports whether a decision depends on others', so that only one such is made at a time.
func competes(intent *Intent) bool {
	return takesRoom(intent) || intent.Rules.Near != "" || intent.Rules.Apart != ""
}

func takesRoom(intent *Intent) bool {
	return intent.Workload.Is && intent.Frozen == "" && schedule.NeedsCapacity(&intent.Rules.Placement)
}

// room returns the part of a request that comes from members' nodes and other sources' decisions.
func (p *pass) room(intent *Intent) (request schedule.Request, err error) {
	if p.intent == nil {
		p.reserve(intent)
	}
	p.mu.Lock()
	p.turns.restoring.Delete(p.key)
	request.Near, request.Apart = p.neighbours(p.key, intent)
	p.mu.Unlock()
	if !takesRoom(intent) {
		return request, nil
	}
	if err := p.awaitTurn(intent.Rules.Priority); err != nil {
		return request, err
	}

	workload := &intent.Workload
	p.offered = p.fleet.offer(workload.Requirements)
	request.Free = func(cluster string) int32 { return p.fleet.peers[cluster].state.Capacity.Free(workload.Requirements) }
	if p.record != nil && workload.Pods != nil {
		request.Stuck = p.unschedulable(workload.Pods)
	}
	return request, nil
}

// unschedulable counts the replicas of each share that have waited too long for a node.
func (p *pass) unschedulable(pods labels.Selector) map[string]int32 {
	stuck := map[string]int32{}
	for _, target := range p.record.Targets {
		member, joined := p.fleet.peers[target.Name]
		if !joined {
			continue
		}
		n, next := member.state.Capacity.Unschedulable(p.key.Namespace, pods, p.now.Add(-unschedulableFor))
		if n > 0 {
			// Pods beyond the share have been given to other clusters already.
			_, report := member.deliverer.Report(p.key)
			surplus := max(countPods(&report).made(), p.record.Ledger.Find(p.key, target.Name).Replicas) - target.Replicas
			stuck[target.Name] = min(max(n-surplus, 0), target.Replicas)
		}
		if !next.IsZero() {
			p.due = moment.Earliest(p.due, next.Add(unschedulableFor))
		}
	}
	return stuck
}

// reserve holds room on each member for the replicas that it has yet to make.
func (p *pass) reserve(intent *Intent) {
	var reserved []string
	if p.record != nil && takesRoom(intent) {
		for _, target := range p.record.Targets {
			if unmade := p.unmade(target); unmade > 0 {
				p.fleet.peers[target.Name].state.Capacity.Reserve(p.key, intent.Workload.Requirements, unmade)
				reserved = append(reserved, target.Name)
			}
		}
	}
	for _, cluster := range p.reserved {
		_, still := slices.BinarySearch(reserved, cluster)
		if member, joined := p.fleet.peers[cluster]; joined && !still {
			member.state.Capacity.Reserve(p.key, nil, 0)
		}
	}
	p.reserved = reserved
}

// unmade counts the Pods of its share that a member has yet to make.
func (p *pass) unmade(target schedule.Target) int32 {
	member, joined := p.fleet.peers[target.Name]
	if !joined {
		return 0
	}
	_, report := member.deliverer.Report(p.key)
	if report.Phase == deliver.Done && report.Seen.Healthy && p.record == p.before {
		// It has all that it will make, whatever its status calls them.
		return 0
	}
	return target.Replicas - countPods(&report).made()
}

// podCounts are the counts in a copy's status, by their usual names.
type podCounts struct {
	Replicas int32 `json:"replicas"`
	Ready    int32 `json:"readyReplicas"`
	// Active is a Job's name for Replicas.
	Active int32 `json:"active"`
}

func (c podCounts) made() int32 { return max(c.Replicas, c.Active) }

// countPods returns zeros for a copy that is absent, or whose status has no such counts.
func countPods(report *deliver.Report) (counts podCounts) {
	if !report.Present || object.Unmarshal([]byte(report.Seen.Status), &counts) != nil {
		return podCounts{}
	}
	return counts
}
