package doctor

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	kubeversion "k8s.io/apimachinery/pkg/version"

	"atoll.dev/atoll/internal/agent/relay"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/version"
	"atoll.dev/atoll/internal/vitals"
)

// load is what the hub has placed on one member.
type load struct {
	// needs has an object of each kind, by which to try the hub's rights.
	needs map[object.Resource]object.Ref
	stuck int
	// first is the stuck copy that sorts first, so that the finding is the same each time.
	first *engine.Copy
}

func loadsOf(outcomes []*engine.Outcome) map[string]*load {
	loads := map[string]*load{}
	for _, outcome := range outcomes {
		for i := range outcome.Copies {
			c := &outcome.Copies[i]
			if loads[c.Cluster] == nil {
				loads[c.Cluster] = &load{needs: map[object.Resource]object.Ref{}}
			}
			l, stuck := loads[c.Cluster], vitals.StateOf(c) == vitals.Stuck
			if _, tried := l.needs[c.Want.Resource]; (!tried || stuck) && !c.Entry.Watched && !c.Want.Rules.Receipt {
				l.needs[c.Want.Resource] = c.Want.Ref
			}
			if !stuck {
				continue
			}
			if l.stuck++; l.first == nil || c.Want.Key().Compare(l.first.Want.Key()) < 0 {
				l.first = c
			}
		}
	}
	return loads
}

func (c *chart) examineMember(ctx context.Context, state *member.State, deliverer engine.Deliverer, l *load) {
	if standIn, pulls := deliverer.(*relay.StandIn); pulls {
		c.checkAgent(standIn.Agent())
	}
	switch {
	case !state.Probed:
		c.note(warning, "ready", "run atoll doctor again in a moment", "It has not been probed yet.")
		return
	case state.Conn == nil:
		c.note(fault, "ready", "mend that; if the cluster is gone for good, run atoll unjoin "+c.cluster, "It is not ready: %s.", state.Why)
		return
	}
	if l.stuck > 0 {
		c.note(fault, "stuck", "atoll status lists them, each with its reason", "Stuck objects: %d, such as %s: %s.", l.stuck, l.first.Want.Key(), l.first.Message)
	}
	c.checkToken(vitals.Token(state), time.Now())

	ctx, cancel := context.WithTimeout(ctx, memberTimeout)
	defer cancel()
	err := c.checkServer(ctx, state.Conn)
	if err == nil {
		err = c.checkRights(ctx, state.Conn, l.needs)
	}
	if err != nil {
		c.note(warning, "ready", "check its load and the way there, and run atoll doctor again", "It could not be examined in full: %s.", phrase.Quote(err.Error()))
	}
}

func (c *chart) checkAgent(agent relay.Agent) {
	if agent.Refuses {
		c.note(fault, "epoch", "stop this hub; if it is the one to keep, back it up and restore it", "Its agent has served a restored hub since, and refuses this one.")
	}
	if agent.Version != "" && agent.Version != version.Get() {
		c.note(!agentFits(agent.Version, version.Get()), "versions", "upgrade the hub first, and then its agents, one minor release at a time",
			"Its agent runs %s, and the hub %s.", agent.Version, version.Get())
	}
}

// checkToken goes by the token's own life, a quarter of the way through which the hub renews it.
func (c *chart) checkToken(token member.Claims, now time.Time) {
	if life, left := token.Expires.Sub(token.Issued), token.Expires.Sub(now); !token.Expires.IsZero() && left < life/2 {
		c.note(left < life/10, "token", "see the hub's log, or join the cluster again under the same name", "The hub's token for it runs out at %s, and has not been renewed.", day(token.Expires))
	}
}

// checkServer learns the member's version, clock and certificate from one request.
func (c *chart) checkServer(ctx context.Context, conn *member.Conn) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, conn.URL.JoinPath("version").String(), http.NoBody)
	if err != nil {
		return err
	}
	asked := time.Now()
	response, err := conn.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var info kubeversion.Info
	if json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&info) != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d, and no version", response.StatusCode)
	}
	if said, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		if off := ClockOffset(said, asked, time.Now()); off > MostClockOffset {
			c.note(warning, "clock", "keep both in time, with NTP or the like", "Its clock is %s off the hub's.", off)
		}
	}
	if response.TLS != nil && len(response.TLS.PeerCertificates) > 0 {
		c.checkServerCertificate(response.TLS.PeerCertificates[0])
	}
	if advice := kubernetesAdvice(info.GitVersion, version.Kubernetes()); advice != "" {
		c.note(warning, "versions", advice, "It runs Kubernetes %s, and the hub has %s.", phrase.Quote(info.GitVersion), version.Kubernetes())
	}
	return nil
}

// checkServerCertificate also asks that a tenth of its life is all that is left, since some last for days by design.
func (c *chart) checkServerCertificate(cert *x509.Certificate) {
	const soon, imminent = 30 * 24 * time.Hour, 7 * 24 * time.Hour
	if left := time.Until(cert.NotAfter); left < min(soon, cert.NotAfter.Sub(cert.NotBefore)/10) {
		c.note(left < imminent, "certificates", "renew it on the member", "Its API server's certificate runs out at %s.", day(cert.NotAfter))
	}
}
