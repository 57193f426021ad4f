package remote

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
)

const (
	goodJob  = `{"job":{"id":"1","host":"other","started":"2027-01-02T03:00:00Z"}}` + "\n"
	lastLine = `{"end":true}` + "\n"
)

// fakeExporter greets as a host whose clock is ahead by some time, and gives one answer to every question.
func fakeExporter(t *testing.T, name string, ahead time.Duration, answer string) Host {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_ = json.NewEncoder(w).Encode(Greeting{Version: HistoryVersion, Host: name, ID: r.Host, Time: time.Now().Add(ahead)})
			return
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	host, err := ParseHost(server.URL, false)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func askForJobs(t *testing.T, filter history.Filter, hosts ...Host) (h *Histories, jobs []accounting.Job) {
	client, err := NewClient(Options{})
	if err != nil {
		t.Fatal(err)
	}
	h = client.OpenHistories(t.Context(), hosts)
	if err := h.Jobs(t.Context(), filter, func(job *accounting.Job) { jobs = append(jobs, *job) }); err != nil {
		t.Fatal(err)
	}
	return h, jobs
}

func TestABadAnswerCostsOnlyItsHost(t *testing.T) {
	with := func(figures string) string { return strings.Replace(goodJob, `"id"`, figures+`,"id"`, 1) + lastLine }
	for _, test := range []struct{ answer, reason string }{
		{"", "before its answer was complete"},
		{goodJob[:20], "before its answer was complete"},
		{"<html>\n</html>\n", "cannot be read"},
		{`{"end":true,"error":"disk \u001b[2J"}`, "disk ?[2J"},
		{strings.Repeat(" ", 33<<20), "too large"},
		{with(`"pids":[` + strings.Repeat("1,", 5000) + `1]`), "in one list"},
		{with(`"ipu_seconds":1e300`), "impossible"},
		{with(`"energy_joules":-1`), "impossible"},
		{with(`"ended":"9999-01-01T00:00:00Z"`), "impossible"},
		{with(`"devices":["0000:20:00.0"]`), "impossible"},
		{strings.Repeat(`{"gap":{}}`+"\n", maxGaps+1), "too large"},
	} {
		filter := history.Filter{Name: "1"}
		h, jobs := askForJobs(t, filter, fakeExporter(t, "bad", 0, test.answer), fakeExporter(t, "good", 0, goodJob+lastLine))
		gaps := h.Gaps(filter.Period)
		if h.Complete() || len(jobs) != 1 || jobs[0].Host != "good" ||
			len(gaps) != 1 || gaps[0].Host != "bad" || !strings.Contains(gaps[0].Reason, test.reason) {
			t.Errorf("%.80q: %d jobs, and the gaps %v", test.answer, len(jobs), gaps)
		}
	}
}

func TestAHostSpeaksOnlyForItself(t *testing.T) {
	answer := strings.Replace(goodJob, `"id"`, `"command":"\u001bc","parts":[{"host":"other"}],"id"`, 1) +
		`{"gap":{"host":"other","to":"2027-01-02T03:00:00Z"}}` + "\n" + lastLine
	h, jobs := askForJobs(t, history.Filter{}, fakeExporter(t, "a", 0, answer))
	gaps := h.Gaps(history.Period{})
	if len(jobs) != 1 || jobs[0].Host != "a" || jobs[0].Parts != nil || jobs[0].Command != "?c" || gaps[0].Host != "a" {
		t.Errorf("got %+v and %v", jobs, gaps)
	}
}

func TestEachHostHasANameOfItsOwn(t *testing.T) {
	// Each host is written as the name by which it is asked, the name that it gives itself, and its id.
	for hosts, want := range map[string]string{
		"10.0.0.1=a=1 b.example=B=2": "a,B",
		"a=b=1 b=b=2":                "b at a,b",
		"a=b=1 b==":                  "b at a,b",
		"x:1=a=1 x:2=a=2":            "a at x:1,a at x:2",
		"x:1=x=1 x:2=x=2":            "x at x:1,x at x:2",
		"a=x:2=1 x:2==":              "x:2 at a,x:2",
		"10.0.0.1=a=1 a=a=1":         "a",
	} {
		var members []*member
		for text := range strings.FieldsSeq(hosts) {
			parts := strings.Split(text, "=")
			host, err := ParseHost(parts[0], false)
			if err != nil {
				t.Fatal(err)
			}
			members = append(members, &member{Host: host, greeting: Greeting{Host: parts[1], ID: parts[2]}})
		}
		h := &Histories{}
		h.addDistinct(members)
		h.giveNames()
		if got := strings.Join(h.Names(), ","); got != want {
			t.Errorf("%s: got %s, want %s", hosts, got, want)
		}
	}
}

func TestAWrongClockHidesAnEdgeOfThePeriod(t *testing.T) {
	period := history.Period{From: time.Now().Add(-10 * time.Hour), To: time.Now().Add(-5 * time.Hour)}
	h, _ := askForJobs(t, history.Filter{Period: period}, fakeExporter(t, "slow", -time.Hour, lastLine),
		fakeExporter(t, "right", time.Second, lastLine), fakeExporter(t, "fast", 2*time.Hour, lastLine))
	var got []string
	for _, gap := range h.Gaps(period) {
		got = append(got, fmt.Sprint(gap.Host, " ", gap.From.Sub(period.From).Round(time.Hour), gap.To.Sub(period.From).Round(time.Hour)))
	}
	if !slices.Equal(got, []string{"slow 0s 1h0m0s", "fast 3h0m0s 5h0m0s"}) || len(h.Notes) != 2 || !h.Complete() {
		t.Errorf("got %q and the notes %q", got, h.Notes)
	}
}
