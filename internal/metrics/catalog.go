package metrics

import "github.com/prometheus/client_golang/prometheus"

// Each replica has these.
var (
	buildInfo         = describe("build_info", "Always 1; the label is the replica's release.", "version")
	leader            = describe("leader", "1 on the replica that runs the engine.")
	paused            = describe("paused", "1 while a restored hub waits for atoll resume.")
	certificateExpiry = describe("certificate_expiry_timestamp_seconds", "When a certificate of the replica's runs out.", "certificate")
	certificateLife   = describe("certificate_lifetime_seconds", "How long that certificate lasts. It is renewed halfway.", "certificate")
	storeSize         = describe("store_size_bytes", "The size of the store's database.")
	storeUsed         = describe("store_used_bytes", "The part of the store's database that holds data.")
	storeQuota        = describe("store_quota_bytes", "The size at which the store refuses writes.")
	storeFree         = describe("store_disk_free_bytes", "The free space on the embedded store's disk.")
	storeFull         = describe("store_full", "1 while the store refuses writes for want of space.")
)

// Only the leader has these.
var (
	queueDepth     = describe("queue_depth", "The objects that wait for the engine to decide on them.")
	failingObjects = describe("failing_objects", "The objects on which the engine keeps failing to decide or report.")
	holds          = describe("holds", "The batches of removals that wait for approval.")
	heldRemovals   = describe("held_removals", "The member objects in those batches.")
	rollouts       = describe("rollouts", "The staged rollouts that go no further without a person.", "phase")

	memberReady   = describe("member_ready", "1 if the member is Ready.", "cluster")
	memberCopies  = describe("member_copies", "The member's objects, by state. Those that are queued are the depth of its queue.", "cluster", "state")
	memberErrors  = describe("member_errors_total", "The times that an object on the member has become stuck.", "cluster")
	memberRepairs = describe("member_drift_repairs_total", "The times that a change made on the member has been undone.", "cluster")
	memberLag     = describe("member_delivery_lag_seconds", "The time from ordering a change to the member's having it.", "cluster")
	memberOldest  = describe("member_oldest_change_seconds", "For how long the oldest change that the member lacks has been ordered.", "cluster")
	memberToken   = describe("member_token_expiry_timestamp_seconds", "When the hub's token for the member runs out.", "cluster")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("atoll_"+name, help, labels, nil)
}

// newLag has no label for the member, which would multiply its buckets by the size of the fleet.
func newLag() prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "atoll_delivery_lag_seconds", Help: "The time from ordering a change to a member's having it.",
		Buckets: []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300},
	})
}
