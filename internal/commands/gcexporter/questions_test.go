package gcexporter

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/internal/fleet/remote"
)

func openPages() (*historyPages, func(ctx context.Context, topic, question string) int) {
	pages := newHistoryPages(&access{openHistory: true, showUsers: true}, nil)
	mux := http.NewServeMux()
	pages.addTo(mux)
	return pages, func(ctx context.Context, topic, question string) int {
		response := httptest.NewRecorder()
		mux.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/history/"+topic, strings.NewReader(question)))
		return response.Code
	}
}

func TestBadQuestionsAreRefusedBeforeAnyWork(t *testing.T) {
	_, ask := openPages()
	for _, question := range []string{
		"", "[]", strings.Repeat(" ", maxQuestion) + "{}", `{"slurm_jobs":[` + strings.Repeat(`"1",`, 5000) + `"1"]}`,
	} {
		if code := ask(t.Context(), "jobs", question); code != http.StatusBadRequest {
			t.Errorf("%.20q gave %d", question, code)
		}
	}
	if code := ask(t.Context(), "weather", "{}"); code != http.StatusNotFound {
		t.Errorf("an unknown topic gave %d", code)
	}
}

func TestQuestionsWaitInAQueueThatHasLimits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	synctest.Test(t, func(t *testing.T) {
		pages, ask := openPages()
		for range maxAnswering {
			pages.takeTurn(t.Context())
		}
		if got := runtime.GOMAXPROCS(0); got != maxAnswering+1 {
			t.Errorf("%d processors leave none for scrapes", got)
		}
		expectPresent := func(want int32) {
			t.Helper()
			synctest.Wait()
			if got := pages.present.Load(); got != want {
				t.Errorf("%d questions are present, want %d", got, want)
			}
		}
		impatient, leave := context.WithCancel(t.Context())
		go ask(impatient, "jobs", "{}")
		for range maxWaiting - 1 {
			go ask(t.Context(), "jobs", "{}")
		}
		expectPresent(maxAnswering + maxWaiting)
		if code := ask(t.Context(), "jobs", "{}"); code != http.StatusServiceUnavailable {
			t.Errorf("one too many gave %d", code)
		}
		leave()
		expectPresent(maxAnswering + maxWaiting - 1)
		time.Sleep(remote.AnswerTimeout)
		expectPresent(maxAnswering)
	})
}
