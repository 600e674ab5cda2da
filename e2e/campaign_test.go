package e2e

import (
	"testing"
	"time"

	"atoll.dev/atoll/campaign/trial"
	"atoll.dev/atoll/internal/testbed"
)

// TestCampaign is one short round, which tries every kind of fault and ends with a restore.
func TestCampaign(t *testing.T) {
	t.Parallel()
	report, err := trial.Run(t.Context(), trial.Options{
		Binary: testbed.Binary(t), Seed: 1, Steps: 70, Faults: 20,
		Patience: 3 * time.Minute, Quiet: 3 * time.Second, Logf: t.Logf,
	})
	if err != nil {
		t.Fatal(err)
	}
	if t.Log(report); report.Deletions == 0 {
		t.Error("no copy was deleted, so the checks had little to judge")
	}
}
