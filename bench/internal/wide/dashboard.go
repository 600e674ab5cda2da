package wide

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"atoll.dev/atoll/bench/internal/pace"
)

var dashboardLink = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#token=(\w+)`)

// dashboard does what the page does, until the feed has named the first application.
func (s *session) dashboard(ctx context.Context) {
	p := s.start(ctx, s.hub, command{line: "atoll dashboard --no-open"})
	if s.until(ctx, "atoll dashboard", printed(p, "Press Ctrl-C")); ctx.Err() != nil {
		return
	}
	s.must("atoll dashboard", pace.Within(ctx, s.limit, func(ctx context.Context) error {
		link := dashboardLink.FindStringSubmatch(p.Log())
		if link == nil {
			return fmt.Errorf("printed no link:\n%s", p.Tail())
		}
		var session struct{ Key string }
		if err := ask(ctx, http.MethodPost, link[1]+"/api/session", link[2], &session, func() bool { return true }); err != nil {
			return err
		}
		var frame json.RawMessage
		return ask(ctx, http.MethodGet, link[1]+"/api/feed", session.Key, &frame, func() bool { return strings.Contains(string(frame), "app-0") })
	}))
}

// ask decodes the values of an answer into one variable, until there has been enough.
func ask(ctx context.Context, method, url, secret string, into any, enough func() bool) error {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	for decoder := json.NewDecoder(response.Body); ; {
		if err := decoder.Decode(into); err != nil || enough() {
			return err
		}
	}
}
