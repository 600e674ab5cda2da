package doctor

import (
	"crypto/x509"
	"testing"
	"time"

	"atoll.dev/atoll/internal/agent/relay"
	"atoll.dev/atoll/internal/controlplane/space"
	"atoll.dev/atoll/internal/keyring"
	"atoll.dev/atoll/internal/member"
)

func TestFindingsAreAsGraveAsTheirCause(t *testing.T) {
	now := time.Now()
	store := func(u space.Usage) func(*chart) { return func(c *chart) { c.checkStore(u) } }
	const days = 24 * time.Hour
	own := func(left, life time.Duration) func(*chart) {
		return func(c *chart) {
			c.checkCertificate("serving", keyring.Validity{Expires: now.Add(left), Lifetime: life})
		}
	}
	members := func(left, life time.Duration) func(*chart) {
		return func(c *chart) {
			c.checkServerCertificate(&x509.Certificate{NotBefore: now.Add(left - life), NotAfter: now.Add(left)})
		}
	}
	token := func(left time.Duration) func(*chart) {
		return func(c *chart) {
			c.checkToken(member.Claims{Issued: now.Add(left - 100*time.Hour), Expires: now.Add(left)}, now)
		}
	}
	for name, c := range map[string]struct {
		check func(*chart)
		want  string
	}{
		"a roomy store":           {store(space.Usage{Size: 1, Quota: 100, Free: new(int64(2 << 30))}), ""},
		"a store with no quota":   {store(space.Usage{Size: 1 << 40}), ""},
		"a store near its quota":  {store(space.Usage{Size: 90, Quota: 100}), "warning"},
		"a store over its quota":  {store(space.Usage{Size: 101, Quota: 100, Full: true}), "fault"},
		"a disk that is filling":  {store(space.Usage{Free: new(int64(500 << 20))}), "warning"},
		"a full disk":             {store(space.Usage{Free: new(int64(0)), Full: true}), "fault"},
		"a short certificate":     {own(13*time.Hour, days), ""},
		"an overdue certificate":  {own(80*days, 365*days), "warning"},
		"an expired certificate":  {own(-days, 365*days), "fault"},
		"a member's short one":    {members(days, 3*days), ""},
		"a member's ageing one":   {members(20*days, 365*days), "warning"},
		"a member's near its end": {members(days, 365*days), "fault"},
		"a token that is renewed": {token(80 * time.Hour), ""},
		"a token that is overdue": {token(40 * time.Hour), "warning"},
		"a token near its end":    {token(time.Hour), "fault"},
		"a token without an end":  {func(c *chart) { c.checkToken(member.Claims{}, now) }, ""},
		"an agent yet to answer":  {func(c *chart) { c.checkAgent(relay.Agent{}) }, ""},
		"another build's agent":   {func(c *chart) { c.checkAgent(relay.Agent{Version: "another"}) }, "warning"},
		"a successor's agent":     {func(c *chart) { c.checkAgent(relay.Agent{Refuses: true}) }, "fault"},
	} {
		var found chart
		c.check(&found)
		got := ""
		for _, f := range found.findings {
			got += map[bool]string{true: "fault", false: "warning"}[f.Fault]
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %q", name, found.findings, c.want)
		}
	}
}

func TestSkew(t *testing.T) {
	for agent, fits := range map[string]bool{"v1.4.9": true, "v1.3.0": true, "v1.2.0": false, "v1.5.0": false, "v2.4.0": false} {
		if agentFits(agent, "v1.4.2") != fits {
			t.Errorf("an agent of %s fits a hub of v1.4.2: want %t", agent, fits)
		}
	}
	for version, supported := range map[string]bool{"v1.20.1": false, "v1.34.2-eks-1": true, "v1.37.9": true, "v1.38.0": false} {
		if advice := kubernetesAdvice(version, "v1.37.2"); (advice == "") != supported {
			t.Errorf("a member of %s gets the advice %q", version, advice)
		}
	}
	asked := time.Unix(1000, 0)
	for said, want := range map[int64]time.Duration{940: time.Minute, 1005: 0, 1070: time.Minute} {
		if got := ClockOffset(time.Unix(said, 0), asked, asked.Add(10*time.Second)); got != want {
			t.Errorf("a clock that says %d is %s off, want %s", said, got, want)
		}
	}
}
