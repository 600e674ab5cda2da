package doctor

import (
	"time"

	utilversion "k8s.io/apimachinery/pkg/util/version"
)

// MostClockOffset is as far as two clocks may differ before expiries and timestamps mislead.
const MostClockOffset = 30 * time.Second

// oldestMember is the earliest Kubernetes that is supported.
var oldestMember = utilversion.MajorMinor(1, 27)

// ClockOffset returns the least by which another's clock is off, given what it said between two moments of ours.
func ClockOffset(said, asked, answered time.Time) time.Duration {
	return max(asked.Sub(said), said.Sub(answered), 0).Truncate(time.Second)
}

// agentFits allows the hub's minor release and the one before. A build without a release may be any.
func agentFits(agent, hub string) bool {
	a, agentErr := utilversion.ParseGeneric(agent)
	h, hubErr := utilversion.ParseGeneric(hub)
	return agentErr != nil || hubErr != nil || a.Major() == h.Major() && (a.Minor() == h.Minor() || a.Minor()+1 == h.Minor())
}

// kubernetesAdvice is empty for a member whose version is supported.
func kubernetesAdvice(member, hub string) string {
	m, err := utilversion.ParseGeneric(member)
	if err != nil {
		return ""
	}
	if m.LessThan(oldestMember) {
		return "upgrade the member to " + oldestMember.String() + " or later"
	}
	if h, err := utilversion.ParseGeneric(hub); err == nil && m.Minor() > h.Minor() {
		return "upgrade atoll, or the hub will refuse the fields that only the member knows"
	}
	return ""
}
