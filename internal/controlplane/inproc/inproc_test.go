package inproc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
)

// Each test runs in a bubble, which fails it if a handler or a caller is left waiting.

func post(ctx context.Context, handle http.HandlerFunc) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://hub/a%2Fb?c=d", strings.NewReader("sent"))
	if err != nil {
		return nil, err
	}
	return Transport{handle}.RoundTrip(r)
}

func TestAnAnswerArrivesWholeAndTheCallersValuesStayBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type key struct{}
		const lines = 2 * chunksAhead
		line := strings.Repeat("x", chunkSize)
		answer, err := post(context.WithValue(t.Context(), key{}, "secret"), func(w http.ResponseWriter, r *http.Request) {
			sent, _ := io.ReadAll(r.Body)
			w.Header().Set("Seen", fmt.Sprintf("%s %s %v", r.URL, sent, r.Context().Value(key{})))
			w.WriteHeader(http.StatusCreated)
			w.Header().Set("Seen", "too late")
			for range lines {
				_, _ = io.WriteString(w, line)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		defer answer.Body.Close()
		synctest.Wait()
		text, err := io.ReadAll(answer.Body)
		if seen := answer.Header.Get("Seen"); err != nil || answer.StatusCode != http.StatusCreated || seen != "/a%2Fb?c=d sent <nil>" || string(text) != strings.Repeat(line, lines) {
			t.Errorf("got %s, %q, %d bytes and %v", answer.Status, seen, len(text), err)
		}
	})
}

func TestAStreamEndsOnBothSidesWhenTheCallerGoes(t *testing.T) {
	for name, want := range map[string]error{"cancel": context.Canceled, "close": http.ErrBodyReadAfterClose} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := false
			answer, err := post(ctx, func(w http.ResponseWriter, r *http.Request) {
				for r.Context().Err() == nil {
					_, _ = io.WriteString(w, "event")
					w.(http.Flusher).Flush()
				}
				ended = true
			})
			if err != nil {
				t.Fatal(err)
			}
			if synctest.Wait(); name == "cancel" {
				cancel()
			} else {
				_ = answer.Body.Close()
			}
			synctest.Wait()
			if _, err := io.ReadAll(answer.Body); !ended || !errors.Is(err, want) {
				t.Errorf("%s: the handler has ended: %t, and reading gives %v", name, ended, err)
			}
		})
	}
}

func TestAnAbortedAnswerDoesNotPassForWhole(t *testing.T) {
	for _, begun := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			answer, err := post(t.Context(), func(w http.ResponseWriter, _ *http.Request) {
				if _, _ = io.WriteString(w, "half"); begun {
					w.(http.Flusher).Flush()
				}
				panic(http.ErrAbortHandler)
			})
			if err == nil {
				defer answer.Body.Close()
				_, err = io.ReadAll(answer.Body)
			}
			if !errors.Is(err, errAborted) {
				t.Errorf("begun: %t, got %v", begun, err)
			}
		})
	}
}

func TestACancelledRequestIsNotServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		//nolint:bodyclose // There is none.
		if _, err := post(ctx, func(http.ResponseWriter, *http.Request) { t.Error("it was served") }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		synctest.Wait()
	})
}
