package deliver

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/queue"
)

const (
	firstRetry = 200 * time.Millisecond
	lastRetry  = 30 * time.Second
	// lastRetryInvalid is longer because it takes an edit, on either side, to mend such a write.
	lastRetryInvalid = 10 * time.Minute
	// patience is how long passing trouble stays unreported.
	patience = 2 * time.Second
	// deletionPatience outlasts a Pod's default grace period.
	deletionPatience = 45 * time.Second
)

// The ways in which an attempt ends without the member having failed.
type (
	// held is a write that the want forbids. Only a new want can change that.
	held string
	// waiting passes by itself.
	waiting string
	// lacking is waiting for a Namespace or a CRD.
	lacking string
	// refused needs a person.
	refused struct {
		reason  Reason
		message string
	}
)

func (e held) Error() string    { return string(e) }
func (e waiting) Error() string { return string(e) }
func (e lacking) Error() string { return string(e) }
func (e refused) Error() string { return e.message }

// failure is an unbroken run of attempts that fell short of one want.
type failure struct {
	want     Want
	since    time.Time
	attempts int
	retryAt  time.Time
	// err is set if the member rejected a write, which was based on live.
	err  error
	live *object.Object
}

// stands reports whether a write would only repeat one that was just rejected.
func (f *failure) stands(a *attempt) bool {
	if f == nil {
		return false
	}
	same := f.live == a.live || f.live != nil && a.live != nil && f.live.SameContent(&a.live.Meta)
	return f.err != nil && f.want == a.Want && same && a.now.Before(f.retryAt)
}

// judge turns the end of an attempt into a report and a time to try again.
func (a *attempt) judge(err error) result {
	if err == nil {
		a.failure = nil
		return result{report: Report{Phase: Done, Message: a.warning}}
	}
	r := result{report: Report{Phase: Stuck, Message: a.explain(err)}}
	if _, ok := errors.AsType[held](err); ok {
		return r
	}
	if pause, ok := errors.AsType[fighting](err); ok {
		r.retry = pause.until.Sub(a.now)
		return r
	}

	_, r.lacksContainer = errors.AsType[lacking](err)
	_, isWaiting := errors.AsType[waiting](err)
	refusal, isRefused := errors.AsType[refused](err)
	if r.report.Reason = refusal.reason; isWaiting && a.Action.Removes() {
		r.report.Reason = Leaving
	}
	_, answered := errors.AsType[*apierrors.StatusError](err)
	ownWords := isWaiting || isRefused || r.lacksContainer
	r.recheck = !ownWords && !answered || apierrors.IsUnauthorized(err)

	if a.failure == nil || a.failure.want != a.Want {
		a.failure = &failure{want: a.Want, since: a.now}
	}
	f := a.failure
	if a.wrote || !a.now.Before(f.retryAt) {
		most := lastRetry
		if apierrors.IsInvalid(err) {
			most = lastRetryInvalid
		}
		f.attempts++
		f.retryAt = time.Now().Add(queue.Backoff(f.attempts, firstRetry, most))
		f.err, f.live = nil, nil
		if a.wrote && !ownWords {
			f.err, f.live = err, a.live
		}
	}
	r.retry = max(time.Until(f.retryAt), time.Millisecond)

	lasting := isRefused || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	waited := time.Since(f.since)
	if !lasting && waited < patience || errors.Is(err, errBeingDeleted) && waited < deletionPatience {
		r.report.Reopen()
	}
	return r
}

// blind reports on an object whose resource cannot be watched. The watch retries by itself.
func (a *attempt) blind(err error) result {
	// With no right to the kind and no copy on record, nothing was ever delivered.
	if a.Action.Removes() && apierrors.IsForbidden(err) && a.uid == "" {
		return result{report: Report{Phase: Done}}
	}
	if apierrors.IsNotFound(err) {
		return result{report: Report{Phase: Stuck, Found: Absent, Message: "does not serve " + a.APIVersion() + " " + a.Kind}}
	}
	return result{report: Report{Phase: Stuck, Reason: Blind, Message: "cannot be watched: " + a.explain(err)}}
}

// explain words an error for a status: short, the same each time, and with no secret in it.
func (a *attempt) explain(err error) string {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		// The whole error names a local port, which differs on every try.
		return phrase.Quote(failed.Err.Error())
	}
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || a.GroupKind() != kind.Secret {
		return phrase.Quote(err.Error())
	}

	// A server or its webhooks may quote what they were sent.
	status := answer.Status()
	var fields []string
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			fields = append(fields, cause.Field+" ("+string(cause.Type)+")")
		}
		if status.Details.Kind == "namespaces" {
			fields = append(fields, "namespace "+a.Namespace)
		}
	}
	return phrase.Quote(strings.TrimSpace(fmt.Sprintf("the member answered %d %s %s", status.Code, status.Reason, phrase.List(fields))))
}
