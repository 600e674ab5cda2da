// Package scale measures one hub at size, on simulated members.
package scale

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
)

// Size is how large a fleet is along each axis.
type Size struct {
	Clusters, Workloads, Spread, Policies, Kinds, Padding, Pods int
}

// AddFlags registers the axes.
func (s *Size) AddFlags(flags *pflag.FlagSet) {
	flags.IntVar(&s.Clusters, "clusters", 1000, "simulated members")
	flags.IntVar(&s.Workloads, "workloads", 1000, "templates on the hub")
	flags.IntVar(&s.Spread, "spread", 100, "clusters that each goes to")
	flags.IntVar(&s.Policies, "policies", 0, "policies that the workloads are shared among (default: one for each group of --spread clusters)")
	flags.IntVar(&s.Kinds, "kinds", 0, "custom kinds that the workloads are of (default: they are Deployments)")
	flags.IntVar(&s.Padding, "padding", 0, "`bytes` added to each workload")
	flags.IntVar(&s.Pods, "pods", 0, "Pods on each member, for the fleet view")
}

func (s *Size) complete() error {
	if min(s.Clusters, s.Workloads, s.Spread) < 1 || min(s.Policies, s.Kinds, s.Padding, s.Pods) < 0 {
		return errors.New("--clusters, --workloads and --spread must be above zero, and no count may be negative")
	}
	if s.Spread = min(s.Spread, s.Clusters); s.Clusters%s.Spread != 0 {
		return errors.New("--spread must divide --clusters")
	}
	s.Policies = max(s.Policies, s.groups(), s.Kinds)
	return nil
}

// groups counts the sets of clusters that policies choose between.
func (s *Size) groups() int { return s.Clusters / s.Spread }

func (s *Size) String() string {
	text := fmt.Sprintf("%d simulated clusters; %d workloads under %d policies, each on %d clusters", s.Clusters, s.Workloads, s.Policies, s.Spread)
	for _, axis := range []struct {
		count  int
		format string
	}{{s.Kinds, "; %d custom kinds"}, {s.Padding, "; %d bytes of padding"}, {s.Pods, "; %d Pods on each cluster"}} {
		if axis.count > 0 {
			text += fmt.Sprintf(axis.format, axis.count)
		}
	}
	return text + "."
}

func count(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
