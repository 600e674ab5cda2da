package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"atoll.dev/atoll/api/karmada/policy"
)

// explainShares says what each candidate got, and why.
func (a *attempt) explainShares(candidates []*candidate) {
	replicas := count(int64(a.Replicas), "replica")
	leftOut := "is not needed: the replicas cannot be divided"
	if !a.whole() {
		leftOut = "is left out: spreadConstraints ask for " + a.spread.String()
	}
	full := "gets the full count of " + replicas
	for _, c := range candidates {
		switch {
		case !c.chosen && a.needsRoom() && c.room() == 0:
			c.say(NoShare, "gets none of "+replicas+": "+a.basis(c))
		case !c.chosen:
			c.say(Spread, leftOut)
		case !a.Workload:
		case a.strategy == duplicated:
			c.say(Chosen, full)
		case a.Replicas == 0 && c.placed:
			c.say(Chosen, "holds the object at 0 replicas")
		case a.Replicas == 0:
			c.say(NoShare, "is not needed at 0 replicas")
		case c.placed:
			c.say(Chosen, "gets "+number(c.share)+" of "+replicas+": "+a.basis(c))
		default:
			c.say(NoShare, "gets none of "+replicas+": "+a.basis(c))
		}
	}
}

// basis gives the facts from which a cluster's share follows.
func (a *attempt) basis(c *candidate) string {
	var text string
	switch stuck := int64(a.Stuck[c.Name]); {
	case a.strategy == static:
		text = "its weight is " + number(c.weight)
	case stuck > 0:
		text = "it had " + number(a.held[c.Name]) + ", and cannot schedule " + number(stuck)
	case c.had > 0:
		text = "it had " + number(c.had) + ", and room for " + number(c.free) + " more"
	default:
		text = "it had room for " + number(c.free)
	}
	if c.tier > 0 {
		text += "; it is in the overflow " + a.term.OverflowAffinities[c.tier-1].AffinityName
	}
	switch {
	case c.core && slices.ContainsFunc(a.spread, func(d dimension) bool { return d.min > 1 }):
		text += "; it counts towards minGroups"
	case a.strategy == aggregated && c.chosen && !c.placed && c.room() > 0:
		text += "; fewer clusters will do"
	}
	return text
}

// explainSettled gives the verdicts on a division that stays as it is.
func (a *attempt) explainSettled(kept []Target, candidates []*candidate) {
	replicas := count(int64(a.Replicas), "replica")
	weights := make(map[string]int64, len(kept))
	for _, c := range candidates {
		if c.held {
			weights[c.Name] = c.weight
		}
		c.say(NoShare, "is not needed: replicas that are placed do not move by themselves")
	}
	for _, t := range kept {
		i, _ := find(a.fleet, t.Name)
		v := &a.verdicts[i]
		detail := "keeps its " + number(int64(t.Replicas)) + " of " + replicas
		switch stuck := int64(a.Stuck[t.Name]); {
		case stuck > 0 && a.needsRoom():
			detail += "; it cannot schedule " + number(stuck) + ", and they fit nowhere else"
		case v.Rule != NoShare:
			detail += " until the next division, though it " + v.Detail
		case a.strategy == static:
			detail += ": its weight is " + number(weights[t.Name])
		default:
			detail += ": they were divided by the room that clusters then had"
		}
		v.Rule, v.Detail = Chosen, detail
	}
}

func (a *attempt) explainNoFit(candidates []*candidate) {
	for _, c := range candidates {
		detail := matches + ", which as a whole does not fit"
		if a.needsRoom() && a.free != nil {
			detail = matches + ", and has room for " + count(c.room(), "replica")
		}
		c.say(NoFit, detail)
	}
}

// explain completes the verdicts with the other terms, of which those that were tried have failures, and with unknown names.
func (a *attempt) explain(terms []policy.ClusterAffinityTerm, failures []*failure) []Verdict {
	for i := range terms {
		if &terms[i] != a.term {
			a.explainOther(&terms[i], failures[i])
		}
	}
	missing := a.tiers[0].missingFrom(a.fleet)
	if len(missing) == 0 {
		return a.verdicts
	}
	verdicts := slices.Concat(a.verdicts, missing)
	slices.SortFunc(verdicts, func(a, b Verdict) int { return strings.Compare(a.Cluster, b.Cluster) })
	return verdicts
}

func (a *attempt) explainOther(term *policy.ClusterAffinityTerm, failed *failure) {
	detail := "is in the affinity " + term.AffinityName + ", which is not in force"
	if failed != nil {
		detail = "is in the affinity " + term.AffinityName + ", where " + failed.message
	}
	affinity := Compile(&term.ClusterAffinity)
	for i := range a.verdicts {
		v := &a.verdicts[i]
		unwanted := v.Rule == Exclude || v.Rule == LabelSelector || v.Rule == FieldSelector || v.Rule == ClusterNames
		if unwanted && affinity.Matches(&a.fleet[i]) {
			v.Rule, v.Detail = OtherAffinity, detail
		}
	}
}

// summarize says why none of the terms from start on fits.
func summarize(terms []policy.ClusterAffinityTerm, failures []*failure, start int) string {
	message := failures[start].message
	if name := terms[start].AffinityName; name != "" {
		message = fmt.Sprintf("in the affinity %s, %s", name, message)
	}
	if start < len(terms)-1 {
		message += "; no later affinity fits either"
	}
	if start > 0 {
		message += "; only a rebalance returns to an earlier affinity"
	}
	return message
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}
