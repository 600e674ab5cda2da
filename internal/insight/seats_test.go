package insight

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestOneUserLeavesASeatForTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSeats()
		take := func(user string, want bool) func() {
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			leave, err := s.take(ctx, user)
			if (err == nil) != want {
				t.Fatalf("%s is to get a seat (%t), and gets %v", user, want, err)
			}
			return leave
		}
		ann := take("ann", true)
		take("ann", false)
		bob := take("bob", true)
		take("cy", false)
		time.AfterFunc(time.Second, ann)
		take("ann", true)
		bob()
		take("cy", true)
	})
}
