package hubclient

import "testing"

func TestASubjectNamesOneObject(t *testing.T) {
	for _, args := range [][]string{{"deploy"}, {"deploy/"}, {"/cart"}, {"deploy/cart", "web"}, {"deploy/.."}, {"deploy/a%2Fb"}} {
		if got, err := ParseSubject(args...); err == nil {
			t.Errorf("%q is taken for %+v", args, got)
		}
	}
	for _, args := range [][]string{{"role/a:b"}, {"role", "a:b"}} {
		if got, err := ParseSubject(args...); got != (Subject{"role", "a:b"}) {
			t.Errorf("%q is taken for %+v (%v)", args, got, err)
		}
	}
}
