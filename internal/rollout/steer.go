package rollout

import (
	"errors"
	"fmt"
	"time"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
)

// Request is what a person asks of a rollout. Its fields are as in api.RolloutRequest.
type Request struct {
	Verb            api.RolloutVerb
	Revision, Stage string
}

// Check returns why a rollout that stands at status cannot do as asked, or nil.
func (r Request) Check(status *api.RolloutStatus) error {
	switch {
	case len(status.Stages) == 0:
		return errors.New("the object has no stages of its own, and moves with the workloads that need it; steer those")
	case r.Revision != "" && r.Revision != status.Revision:
		return fmt.Errorf("the object is at revision %s now, not %s; look at it again", status.Revision, r.Revision)
	case r.Verb == api.RolloutUndo && status.Revision == status.GoodRevision:
		return fmt.Errorf("nothing was undone, because revision %s is the good one and the hub keeps none before it; to go back, apply the earlier manifest", status.Revision)
	case r.Verb != api.RolloutApprove:
		return nil
	case status.Phase != api.RolloutAwaitingApproval:
		return fmt.Errorf("the rollout is %s, and no stage waits for approval", status.Phase)
	case r.Revision == "" || r.Stage != status.Stage:
		return fmt.Errorf("what waits for approval is revision %s in stage %s; look at it again", status.Revision, status.Stage)
	}
	return nil
}

// Steer carries out a request that has passed its Check.
func (s *State) Steer(r Request, now time.Time) *State {
	return s.edit(func(next *State) {
		switch r.Verb {
		case api.RolloutApprove:
			passage := next.Stages[r.Stage]
			passage.Approved = true
			next.Stages[r.Stage] = passage
		case api.RolloutPause:
			next.Paused = true
		case api.RolloutResume:
			next.resume()
		case api.RolloutUndo:
			next.restart(now)
			next.Undone = true
			for cluster, place := range next.Places {
				// One that has never had its turn has nothing to go back to.
				if place.Revision != "" || place.Unsure {
					next.Places[cluster] = Place{Revision: next.Good}
				} else {
					next.Places[cluster] = Place{}
				}
			}
		}
	})
}

// resume gives the clusters that halted a rollout a new deadline.
func (s *State) resume() {
	for cluster, place := range s.Places {
		if place.Turn != Arrived && s.Halt != (Halt{}) {
			place.Since = time.Time{}
			s.Places[cluster] = place
		}
	}
	s.Paused, s.Undone, s.Halt = false, false, Halt{}
}
