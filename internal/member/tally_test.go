package member

import (
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/capacity"
)

// listedSurvey publishes the tallies of an empty member. Each sends to tallies.
func listedSurvey(t *testing.T) (s *survey, tallies signal) {
	s, tallies = &survey{capacity: capacity.New(func() {})}, make(signal, 1000)
	s.publish(t.Context(), tallies)
	s.capacity.ReplaceNodes(nil)
	s.listener(&s.nodes, s.capacity.LoseNodes)(nil)
	time.Sleep(time.Minute)
	if len(tallies) != 0 {
		t.Error("a tally came before the Pods were listed, and would have wiped the stored one")
	}
	s.capacity.ReplacePods(nil)
	s.listener(&s.pods, s.capacity.LosePods)(nil)
	time.Sleep(time.Minute)
	<-tallies
	return s, tallies
}

func TestABusyMemberIsTalliedAtAPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, tallies := listedSurvey(t)
		const pods, apart = 6000, 100 * time.Millisecond
		for i := range pods {
			s.capacity.SetPod(capacity.NewPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i)}}))
			s.changed.raise()
			time.Sleep(apart)
		}
		time.Sleep(tallyInterval + time.Second)
		busy := len(tallies)
		if steady := int(pods * apart / tallyInterval); busy < steady || busy > steady+tallyBurst+1 {
			t.Errorf("ten busy minutes made %d tallies, want about %d", busy, steady)
		}
		if got := s.latest.Load().resources.Allocating.Pods().Value(); got != pods {
			t.Errorf("the last tally has %d Pods, want %d", got, pods)
		}
		s.changed.raise()
		if time.Sleep(time.Hour); len(tallies) != busy {
			t.Error("a member at rest was tallied again")
		}
	})
}

func TestOnlyALastingFailureIsTallied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, tallies := listedSurvey(t)
		tell := s.listener(&s.pods, s.capacity.LosePods)
		tell(errors.New("no answer"))
		if time.Sleep(underLoad); len(tallies) != 0 {
			t.Errorf("after one failure there are %d tallies", len(tallies))
		}
		tell(errors.New("no answer"))
		synctest.Wait()
		if got := s.latest.Load(); got.hidden.reason != "ListFailed" || got.resources != nil || got.nodes == nil {
			t.Errorf("after a run of failures the tally is %+v", got)
		}
	})
}
