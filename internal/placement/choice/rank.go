package choice

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/moment"
)

// bestScore bounds each score, above and below.
const bestScore = 100

var scoredResources = map[string]corev1.ResourceName{ocm.ScoreCPU: corev1.ResourceCPU, ocm.ScoreMemory: corev1.ResourceMemory}

// pick returns the best of the clusters that fit, in order of name. They are ranked again only when they, the
// weights or their resources change: Balance follows other Placements, which would otherwise push one another around.
func (d *Decision) pick(r *Request, fit []*Cluster) []*Cluster {
	number := r.Spec.NumberOfClusters
	if number == nil || int(*number) >= len(fit) {
		return fit
	}
	weights, scores := weightsOf(&r.Spec.PrioritizerPolicy), make(map[string]int, len(fit))
	for score, resource := range scoredResources {
		if weights[score] != 0 {
			addResourceScores(scores, weights[score], fit, resource)
			period, _ := time.ParseDuration(r.Spec.ScoreRateLimit) // It is valid.
			d.Due = moment.Earliest(d.Due, r.Now.Add(period))
		}
	}
	if d.Basis = basis(*number, weights, fit, scores); d.Basis == r.Last.Basis {
		return slices.DeleteFunc(fit, func(c *Cluster) bool {
			_, chosen := slices.BinarySearch(r.Last.Chosen, c.Name)
			return !chosen
		})
	}

	busiest := slices.Max(slices.AppendSeq([]int{1}, maps.Values(r.Usage)))
	for _, c := range fit {
		scores[c.Name] += weights[ocm.ScoreBalance] * 2 * int(bestScore*(0.5-float64(r.Usage[c.Name])/float64(busiest)))
		if r.Last.Through[c.Name] != "" {
			scores[c.Name] += weights[ocm.ScoreSteady] * bestScore
		}
	}
	slices.SortFunc(fit, func(a, b *Cluster) int { return cmp.Or(cmp.Compare(scores[b.Name], scores[a.Name]), byName(a, b)) })
	return slices.SortedFunc(slices.Values(fit[:*number]), byName)
}

func weightsOf(policy *ocm.PrioritizerPolicy) map[string]int {
	weights := map[string]int{}
	if policy.Mode != clusterv1beta1.PrioritizerPolicyModeExact {
		weights[ocm.ScoreSteady], weights[ocm.ScoreBalance] = 1, 1
	}
	for _, config := range policy.Configurations {
		weights[config.ScoreCoordinate.BuiltIn] = int(*config.Weight)
	}
	return weights
}

// addResourceScores scales from the cluster with least to the one with most. One that has not said scores 0.
func addResourceScores(scores map[string]int, weight int, clusters []*Cluster, resource corev1.ResourceName) {
	amounts := map[string]float64{}
	for _, c := range clusters {
		if amount, known := c.Allocatable()[resource]; known {
			amounts[c.Name] = amount.AsApproximateFloat64()
		}
	}
	sorted := slices.Sorted(maps.Values(amounts))
	for name, amount := range amounts {
		share := 1.0
		if least, most := sorted[0], sorted[len(sorted)-1]; most > least {
			share = (amount - least) / (most - least)
		}
		scores[name] += weight * int((share-0.5)*2*bestScore)
	}
}

func basis(number int32, weights map[string]int, clusters []*Cluster, scores map[string]int) string {
	text := fmt.Appendln(nil, number, weights)
	for _, c := range clusters {
		text = fmt.Appendln(text, c.Name, scores[c.Name])
	}
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:12])
}
