package scale

import (
	"slices"
	"strings"

	"atoll.dev/atoll/bench/internal/report"
)

// A burden is many writes, which are timed, and whose cost to the hub is counted until it has settled.
type burden string

const (
	defining   burden = "define the kinds"
	joining    burden = "join"
	governing  burden = "create the policies"
	delivering burden = "deliver"
	overriding burden = "override every workload"
	deleting   burden = "delete the workloads and policies"
)

func (b burden) time() string { return strings.ToUpper(string(b[:1])) + string(b[1:]) + ", s" }
func (b burden) cpu() string  { return "Hub CPU to " + string(b) + ", s" }

func (b burden) rows() []report.Row {
	return []report.Row{{Title: b.time(), Decimals: 1}, {Title: b.cpu(), Decimals: 1}}
}

// The other rows of the report.
const (
	deliverWrites = "Hub writes per workload"
	restCPU       = "CPU at rest, % of a core"
	restMemory    = "Memory at rest, MiB"
	peakMemory    = "Memory at its peak, MiB"
	placeMedian   = "Place one more: median, ms"
	placeP90      = "Place one more: p90, ms"
	frozenMedian  = "The same, a tenth of the members frozen: median, ms"
	frozenP90     = "The same, a tenth of the members frozen: p90, ms"
	statusTime    = "atoll status, ms"
	whyTime       = "atoll why, ms"
	planTime      = "atoll plan of new images, s"
	viewFirst     = "From a registry to the first whole list of Pods, s"
	viewList      = "Whole list of Pods, s"
	restartTime   = "From a kill until back in step, s"
	restartWrites = "Member writes meanwhile"
)

var rows = slices.Concat(defining.rows(), joining.rows(), governing.rows(), delivering.rows(), []report.Row{
	{Title: deliverWrites, Decimals: 1},
	{Title: restCPU, Decimals: 1}, {Title: restMemory}, {Title: peakMemory},
	{Title: placeMedian}, {Title: placeP90}, {Title: frozenMedian}, {Title: frozenP90},
	{Title: statusTime}, {Title: whyTime}, {Title: planTime, Decimals: 2}, {Title: viewFirst, Decimals: 1}, {Title: viewList, Decimals: 2},
	{Title: restartTime, Decimals: 1}, {Title: restartWrites},
}, overriding.rows(), deleting.rows())
