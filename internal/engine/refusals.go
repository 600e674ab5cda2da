package engine

import (
	"strings"
	"time"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/deliver"
)

// refusalPause is how long a refused source waits behind one that does not write the object either.
const refusalPause = 30 * time.Second

// noteRefusal takes in whether the member refuses the executor of the source that leads. It needs turn.
func (p *pass) noteRefusal(at slot, mine claim, report deliver.Report) {
	switch refused := report.Phase == deliver.Stuck && strings.HasPrefix(report.Message, atoll.ExecutorRefused); {
	case refused && !mine.had:
		mine.refused, p.due = p.now, earliest(p.due, p.now.Add(refusalPause))
	case report.Phase >= deliver.Done:
		mine.refused = time.Time{}
	}
	p.replace(at, p.key, mine)
}

// retryRefused gives a refused source another turn if nobody else writes the object, since only
// the leader's rights are checked and they may have changed. It needs turn.
func (p *pass) retryRefused(at slot, mine *claim) {
	if mine.refused.IsZero() {
		return
	}
	if leader := p.sharing.of(at)[0]; leader.source == p.key || leader.place() < watching {
		return
	}
	if due := mine.refused.Add(refusalPause); p.now.Before(due) {
		p.due = earliest(p.due, due)
	} else {
		mine.refused = time.Time{}
	}
}
