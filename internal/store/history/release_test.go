package history

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// The exporter of release 0.2.0 wrote these files, and they must never be made again. It was stopped for 8 s. Slurm
// job 77 had finished, and 78 was running when it stopped for good.
const release020 = "testdata/release-0.2.0"

func TestTheHistoryOfRelease020OpensWholeAndGoesOn(t *testing.T) {
	options := testOptions(t)
	check(t, os.CopyFS(Dir(options.StateDir), os.DirFS(release020)))
	stopped := time.Date(2027, 1, 2, 19, 25, 39, 117035565, time.UTC)
	expect := func(wantUsage string, wantEvents int, wantGaps ...string) {
		t.Helper()
		reader := openReader(t, options)
		usage, err := usageOf(reader, Filter{}, ByUser)
		check(t, err)
		events := collect(t, reader.Events(Period{}))
		if got := describeUsage(usage); got != wantUsage || len(events) != wantEvents {
			t.Errorf("the usage is %s, and there are %d events", got, len(events))
		}
		spans, err := reader.spans(OfJobs)
		check(t, err)
		var gaps []string
		for _, lack := range joinLacks(slices.Concat(spans, uncovered(spans, Period{To: reader.Observed})), OfJobs) {
			gaps = append(gaps, fmt.Sprint(lack.From.Format(time.TimeOnly), "-", lack.To.Format(time.TimeOnly)))
		}
		if !slices.Equal(gaps, wantGaps) {
			t.Errorf("the gaps are %q, want %q", gaps, wantGaps)
		}
	}
	expect("root: 2 jobs, 14.499 s, 2433.0 J; ", 6, "19:24:28-19:24:36")
	samples := collect(t, openReader(t, options).Samples(Period{}))
	if len(samples) < 16 {
		t.Fatalf("there are %d samples", len(samples))
	}

	next := *samples[len(samples)-1]
	next.Time = stopped.Add(10 * time.Second)
	next.Boot = telemetry.Boot{ID: "the-same", Seconds: 5000}
	next.Devices = slices.Clone(next.Devices)
	holder := next.Devices[1].Holders[0]
	holder.UID = "0"
	next.Devices[1].Holders = []driver.Holder{holder}
	r := startRecorder(t, options)
	r.observe(&next)
	check(t, r.save(false))
	expect("root: 2 jobs, 24.499 s, 2433.0 J; ", 7, "19:24:28-19:24:36", "19:25:39-19:25:49")
}

func TestTheSamplesOfRelease020GiveItsJobsTheirCards(t *testing.T) {
	options := testOptions(t)
	check(t, os.CopyFS(Dir(options.StateDir), os.DirFS(release020)))
	reader := openReader(t, options)
	for serial, want := range map[string]string{"0001.0000.sim000": "77", "0002.0000.SIM000": "78"} {
		jobs := collect(t, reader.Jobs(Filter{Devices: Devices{Serials: []string{serial}}}))
		if len(jobs) != 1 || string(jobs[0].SlurmJob) != want || reader.UnplacedJobs().count > 0 {
			t.Errorf("%s has the jobs %+v, and lacks %+v", serial, jobs, reader.UnplacedJobs())
		}
	}
}

func TestAChangeOfCardIsAnEventEvenIfTheSDKAnswersOnlyAfterTwoRestarts(t *testing.T) {
	options := testOptions(t)
	check(t, os.CopyFS(Dir(options.StateDir), os.DirFS(release020)))
	samples := collect(t, openReader(t, options).Samples(Period{}))
	last := samples[len(samples)-1]
	for i, serial := range []string{"", "", "9.9.NEW"} {
		next := *last
		next.Time = last.Time.Add(time.Duration(i+1) * time.Minute)
		next.Devices = slices.Clone(last.Devices)
		next.Devices[0].Serial = serial
		r := startRecorder(t, options)
		r.observe(&next)
		check(t, r.save(true))
		r.store.Close()
	}
	var serials []string
	for _, event := range collect(t, openReader(t, options).Events(Period{})) {
		if event.Kind == telemetry.CardChanged {
			serials = append(serials, event.Serial)
		}
	}
	if want := []string{"0001.0000.SIM000", "9.9.NEW"}; !slices.Equal(serials, want) {
		t.Errorf("the events are of %q, want %q", serials, want)
	}
}
