package engine

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/jsonpath"
	"k8s.io/utils/ptr"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
)

const (
	// defaultToleration is how long failover bears with a dead cluster or an unhealthy application.
	defaultToleration = 5 * time.Minute

	// reconnectTime is how long the last members get to return once the hub is no longer cut off.
	reconnectTime = 30 * time.Second

	whyAnchored = "its volumes would start empty elsewhere, and its policy does not ask for failover"
)

// eviction is a reason for which a cluster may not hold the source. Evictions are worked out
// afresh from their causes each time, so one ends by itself when its cluster recovers.
type eviction struct {
	why         string
	at          time.Time
	application bool
	// state is what the copy's status gave for the new copies' labels.
	state map[string]string
}

// anchored reports whether only its user may move the workload.
func (s *situation) anchored() bool {
	failover := s.intent.Rules.Failover
	return s.intent.Workload.Claims && (failover == nil || failover.Cluster == nil && failover.Application == nil)
}

// evictions returns those that are due. It notes in d when the next is, and why any is not carried out.
func (s *situation) evictions(d *decision) map[string]eviction {
	if s.intent.Rules.Everywhere {
		if s.intent.Rules.Claim.ID != "" {
			s.sitOutDrain(d, "it belongs on every cluster")
		}
		return nil
	}
	due := map[string]eviction{}
	consider := func(name string, e eviction) {
		switch {
		case e.why == "":
		case s.now.Before(e.at):
			d.due = moment.Earliest(d.due, e.at)
		default:
			due[name] = e
		}
	}
	for _, c := range s.last.Ledger.All() {
		if c.Evicted != nil && c.Evicted.Application {
			consider(c.Cluster, eviction{why: "ran it unhealthily", application: true})
		} else if failover := s.intent.Rules.Failover; failover != nil && failover.Application != nil && !c.Unhealthy.IsZero() {
			seconds := ptr.Deref(failover.Application.DecisionConditions.TolerationSeconds, int32(defaultToleration/time.Second))
			consider(c.Cluster, eviction{why: "runs it unhealthily", at: c.Unhealthy.Add(time.Duration(seconds) * time.Second), application: true})
		}
	}
	for _, name := range s.fleet.troubled {
		consider(name, s.clusterEviction(s.fleet.peers[name]))
	}

	for name, e := range due {
		if _, targeted := s.last.Target(name); !targeted {
			continue
		}
		if member := s.fleet.peers[name]; member.state == nil || !member.state.Probed {
			// What the hub knew before it restarted may no longer be so.
			delete(due, name)
		} else if settled := s.fleet.reconnected.Add(reconnectTime); member.notReady() && !s.fleet.cutOff && s.now.Before(settled) {
			d.due = moment.Earliest(d.due, settled)
			delete(due, name)
		} else if err := s.permit(name, &e); err != nil {
			d.remark(name, Remark{Text: e.why + ", but " + atoll.Stays + ": " + err.Error(), Stuck: true, Stays: true})
			delete(due, name)
		} else {
			due[name] = e
		}
	}
	return due
}

// sitOutDrain tells whoever drains a cluster why a copy that is never evicted will not move.
func (s *situation) sitOutDrain(d *decision, why string) {
	for _, name := range s.fleet.troubled {
		if s.fleet.peers[name].draining() {
			d.remark(name, Remark{Text: "is being drained, but " + atoll.Stays + ": " + why, Stays: true})
		}
	}
}

// clusterEviction returns the first eviction that a member's taints or its absence lead to.
func (s *situation) clusterEviction(p peer) (first eviction) {
	consider := func(why string, at time.Time) {
		if first.why == "" || at.Before(first.at) {
			first = eviction{why: why, at: at}
		}
	}
	for _, taint := range p.state.Taints {
		if taint.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		switch wait, forever := s.tolerance(0, taint); {
		case taint.Key == atoll.DrainTaint:
			consider("is being drained", time.Time{})
		case !forever:
			consider("has the taint "+taint.Key+":NoExecute", ptr.Deref(taint.TimeAdded, p.state.Cluster.CreationTimestamp).Add(wait))
		}
	}
	if failover := s.intent.Rules.Failover; failover != nil && failover.Cluster != nil && !p.state.NotReadySince.IsZero() {
		wait, forever := s.tolerance(defaultToleration,
			corev1.Taint{Key: cluster.TaintNotReady, Effect: corev1.TaintEffectNoExecute},
			corev1.Taint{Key: cluster.TaintUnreachable, Effect: corev1.TaintEffectNoExecute})
		if !forever {
			consider("has been down for too long", p.state.NotReadySince.Add(wait))
		}
	}
	return first
}

// tolerance returns the shortest time for which the placement tolerates the taints, or untolerated if it does not.
func (s *situation) tolerance(untolerated time.Duration, taints ...corev1.Taint) (wait time.Duration, forever bool) {
	var waits []time.Duration
	for _, toleration := range s.intent.Rules.Placement.ClusterTolerations {
		if !slices.ContainsFunc(taints, func(t corev1.Taint) bool { return toleration.ToleratesTaint(logr.Discard(), &t, false) }) {
			continue
		}
		const century = 100 * 365 * 24 * 60 * 60
		if forever = true; toleration.TolerationSeconds != nil {
			waits = append(waits, time.Duration(min(max(*toleration.TolerationSeconds, 0), century))*time.Second)
		}
	}
	if len(waits) > 0 {
		return slices.Min(waits), false
	}
	return untolerated, forever
}

// permit returns why a copy must not be evicted after all, and otherwise saves its state in e.
func (s *situation) permit(name string, e *eviction) (err error) {
	member := s.fleet.peers[name]
	switch failover := s.intent.Rules.Failover; {
	case s.anchored():
		return errors.New(whyAnchored)
	case s.fleet.cutOff && member.notReady():
		return errors.New("most members cannot be reached, so the fault may be the hub's own")
	case failover == nil:
	case e.application:
		e.state, err = preserve(failover.Application.StatePreservation, s.statuses[name])
	case failover.Cluster != nil:
		e.state, err = preserve(failover.Cluster.StatePreservation, s.statuses[name])
	}
	return err
}

// preserve reads the labels for a new copy from the status of an old one.
func preserve(rules *policy.StatePreservation, status string) (map[string]string, error) {
	if rules == nil {
		return nil, nil
	}
	tree, err := object.Decode([]byte(status))
	if err != nil {
		return nil, errors.New("it has reported no status to preserve")
	}
	state := map[string]string{}
	for _, rule := range rules.Rules {
		var value bytes.Buffer
		path := jsonpath.New(rule.AliasLabelName)
		if path.Parse(rule.JSONPath) != nil || path.Execute(&value, tree) != nil || len(validation.IsValidLabelValue(value.String())) > 0 {
			return nil, fmt.Errorf("its status has no label value at %s to preserve", rule.JSONPath)
		}
		state[rule.AliasLabelName] = value.String()
	}
	return state, nil
}

// preserved merges the state of all evictions, or returns nil if they have none.
func preserved(evictions map[string]eviction) (state map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(evictions)) {
		if saved := evictions[name].state; state == nil {
			state = maps.Clone(saved)
		} else {
			maps.Copy(state, saved)
		}
	}
	return state
}
