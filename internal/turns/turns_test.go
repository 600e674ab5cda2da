package turns

import (
	"errors"
	"testing"

	"k8s.io/apiserver/pkg/authentication/user"
)

func TestEachCallerIsCountedAlone(t *testing.T) {
	var c Counter
	take := func(name string, wantOwn, wantAll int, answer error) func() {
		t.Helper()
		release, err := c.Take(&user.DefaultInfo{Name: name}, func(own, all int) error {
			if own != wantOwn || all != wantAll {
				t.Errorf("%s has %d of %d turns, want %d of %d", name, own, all, wantOwn, wantAll)
			}
			return answer
		})
		if !errors.Is(err, answer) {
			t.Errorf("%s got %v, want %v", name, err, answer)
		}
		return release
	}
	release := take("ann", 0, 0, nil)
	take("ann", 1, 1, errors.New("no"))
	take("system:serviceaccount:shop:one", 0, 1, nil)
	take("system:serviceaccount:shop:two", 1, 2, nil)
	take("system:serviceaccount:bank:one", 0, 3, nil)
	release()
	take("ann", 0, 3, nil)
}
