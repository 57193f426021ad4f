package remote

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
)

// podExporter serves one record, by the filter of each question.
func podExporter(t *testing.T, name string, job accounting.Job) Host {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines := json.NewEncoder(w)
		var question Question
		if json.NewDecoder(r.Body).Decode(&question) != nil {
			_ = lines.Encode(Greeting{Version: HistoryVersion, Host: name, ID: name, Time: time.Now(), MayShareIPUs: true})
			return
		}
		if question.SlurmJobs == nil && question.Filter.Matches(&job) {
			_ = lines.Encode(Line{Job: &job})
		}
		_ = lines.Encode(Line{End: true})
	}))
	t.Cleanup(server.Close)
	host, err := ParseHost(server.URL, false)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func TestNoFilterBringsBackAnEcho(t *testing.T) {
	start := time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
	own := accounting.Job{
		ID: "1", Kind: accounting.SlurmJob, SlurmJob: "7", User: "ada", PIDs: []int{42}, IPUSeconds: 600,
		Started: start, Ended: new(start.Add(10 * time.Minute)), Devices: []driver.Address{"192.0.2.1:0"}, DeviceIDs: []int{0},
	}
	echo := own
	echo.Kind = accounting.Process
	echo.SlurmJob = ""
	echo.User = "root"
	echo.Foreign = true
	echo.Ended = new(own.Ended.Add(40 * time.Second))
	hosts := []Host{podExporter(t, "a", echo), podExporter(t, "b", own)}
	for _, test := range []struct {
		filter history.Filter
		jobs   int
	}{
		{history.Filter{}, 1},
		{history.Filter{Name: "42"}, 1},
		{history.Filter{Name: "7"}, 1},
		{history.Filter{Users: []string{"ada"}}, 1},
		{history.Filter{Users: []string{"root"}}, 0},
		{history.Filter{Period: history.Period{From: own.Ended.Add(time.Second)}}, 0},
	} {
		h, jobs := askForJobs(t, test.filter, hosts...)
		tally, err := h.Tally(t.Context(), test.filter, history.ByHost)
		if err != nil || !h.Complete() {
			t.Fatal(err, h.Gaps(history.Period{}))
		}
		rows := tally.Result()
		if len(jobs) != test.jobs || len(rows) != test.jobs || test.jobs > 0 && (jobs[0].Host != "b" || rows[0].IPUSeconds != 600) {
			t.Errorf("%+v: got %+v and %+v", test.filter, jobs, rows)
		}
	}
}
