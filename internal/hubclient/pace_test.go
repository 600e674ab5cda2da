package hubclient

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPollingSlowsDownAndSparesASlowHub(t *testing.T) {
	for answerTakes, want := range map[time.Duration][]int64{
		0:                      {0, 10, 30, 70, 150, 310, 560, 810, 1060},
		300 * time.Millisecond: {0, 600, 1200},
	} {
		synctest.Test(t, func(t *testing.T) {
			var asked []int64
			began := time.Now()
			err := PollFor(t.Context(), time.Second, func() (bool, error) {
				asked = append(asked, time.Since(began).Milliseconds())
				time.Sleep(answerTakes)
				return false, nil
			})
			if err != nil || !slices.Equal(asked, want) {
				t.Errorf("with answers that take %s it asked at %v ms (%v), not at %v", answerTakes, asked, err, want)
			}
		})
	}
}
