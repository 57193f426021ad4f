package accounting_test

import (
	"encoding/json"
	"math"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

var (
	free   = driver.Usage{Use: driver.Idle}
	hidden = driver.Usage{Use: driver.Unknown}
	python = driver.Holder{PID: 7, User: "ada", Command: "python3", Started: time.Unix(-100, 0)}
)

func heldBy(holders ...driver.Holder) driver.Usage {
	return driver.Usage{Use: driver.Busy, Holders: holders}
}

// A watcher feeds a tracker with a snapshot every 2 s of a card with two IPUs, each of which draws 50 W.
type watcher struct {
	t        *testing.T
	tracker  accounting.Tracker
	finished []accounting.Job
	second   int
	clockOff time.Duration
	change   func(*telemetry.Snapshot)
}

func (w *watcher) watch(seconds int, first, second driver.Usage) {
	for range seconds / 2 {
		w.second += 2
		s := cardAt(w.second, first, second)
		s.Time = s.Time.Add(w.clockOff)
		s.Cards[0].Watts = new(100.0)
		if w.change != nil {
			w.change(s)
		}
		w.finished = append(w.finished, w.tracker.Observe(s)...)
	}
}

// restart replaces the tracker with one that resumes from its saved records, some seconds later.
func (w *watcher) restart(seconds int) {
	saved, err := json.Marshal(w.tracker.Running())
	if err != nil {
		w.t.Fatal(err)
	}
	var running accounting.OpenRecords
	if err := json.Unmarshal(saved, &running); err != nil {
		w.t.Fatal(err)
	}
	w.tracker = accounting.Tracker{}
	w.tracker.Resume(running)
	w.second += seconds
}

func (w *watcher) records() []accounting.Job { return slices.Concat(w.finished, w.tracker.Running()) }

func (w *watcher) onlyJob() accounting.Job {
	w.t.Helper()
	jobs := accounting.MergeJobs(w.records())
	if len(jobs) != 1 {
		w.t.Fatalf("got %d jobs, want one: %+v", len(jobs), jobs)
	}
	return jobs[0]
}

func wantFigures(t *testing.T, job accounting.Job, ipuSeconds, joules, unobserved float64) {
	t.Helper()
	if job.IPUSeconds != ipuSeconds || *job.EnergyJoules != joules || job.UnobservedSeconds != unobserved {
		t.Errorf("got %v IPU-seconds, %v J and %v s unobserved; want %v, %v and %v",
			job.IPUSeconds, *job.EnergyJoules, job.UnobservedSeconds, ipuSeconds, joules, unobserved)
	}
}

func TestOnAnIPUPODAJobEndsWithItsProcess(t *testing.T) {
	ended := driver.Usage{Use: driver.Unknown, HolderEnded: true}
	w := watcher{t: t}
	w.watch(10, free, free)
	w.watch(100, heldBy(python), heldBy(python))
	w.watch(4, ended, ended)
	w.watch(100, free, free)
	wantFigures(t, w.onlyJob(), 200, 10000, 0)
	events := telemetry.Events(cardAt(0, heldBy(python), free), cardAt(2, ended, free), telemetry.BusPeriod)
	if w.onlyJob().EndUnobserved || len(events) != 1 || events[0].Kind != telemetry.Detached {
		t.Errorf("the job is %+v, and the events are %+v", w.onlyJob(), events)
	}
}

func TestOnAnIPUPODAJobStartsBetweenTwoAnswersOfTheSDK(t *testing.T) {
	w := watcher{t: t, change: func(s *telemetry.Snapshot) {
		s.Sources.SDK = &devicemgr.Source{Seconds: 1}
		s.Devices[0].Address = "192.0.2.1:0"
	}}
	w.watch(10, free, free)
	w.watch(100, heldBy(python), free)
	w.watch(100, free, free)
	if got := w.onlyJob().IPUSeconds; got != 103.5 {
		t.Errorf("got %v IPU-seconds, want 103.5", got)
	}
}

func TestAJobStartsAndEndsBetweenTwoSamples(t *testing.T) {
	w := watcher{t: t}
	w.watch(10, free, free)
	w.watch(100, heldBy(python), heldBy(python))
	w.watch(100, free, free)
	job := w.onlyJob()
	wantFigures(t, job, 200, 10_000, 0)
	if job.Started.Unix() != 11 || job.Ended.Unix() != 111 || job.Coverage() != 1 || *job.PeakWatts != 100 {
		t.Errorf("got %+v", job)
	}
	if len(w.tracker.Running()) > 0 {
		t.Error("the record is still open")
	}
	text, err := json.Marshal(job)
	for _, want := range []string{`"slurm_job":null`, `"peak_die_celsius":null`, `"findings":[]`, `"devices":["a","b"]`} {
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("want %s in %s, %v", want, text, err)
		}
	}
}

func TestTimeThatWasNotObservedIsShown(t *testing.T) {
	w := watcher{t: t}
	w.watch(10, free, free)
	w.watch(20, heldBy(python), free)
	w.restart(300)
	w.watch(20, heldBy(python), free)
	w.watch(30, hidden, free)
	w.watch(20, heldBy(python), free)
	w.watch(2, free, free)
	wantFigures(t, w.onlyJob(), 390, 58*50, 302+30)
}

func TestAJobThatEndedInAGapEndsWhenItWasLastSeen(t *testing.T) {
	w := watcher{t: t}
	w.watch(10, free, free)
	w.watch(20, heldBy(python), free)
	w.restart(3600)
	w.watch(2, free, free)
	job := w.onlyJob()
	wantFigures(t, job, 19, 19*50, 0)
	if job.Ended.Unix() != 30 || !job.EndUnobserved {
		t.Errorf("got %+v", job)
	}
}

func TestAJobThatWasThereAtFirstIsCountedFromThen(t *testing.T) {
	w := watcher{t: t}
	w.watch(104, heldBy(python), free)
	job := w.onlyJob()
	wantFigures(t, job, 102, 102*50, 102)
	if !job.Started.Equal(python.Started) || job.Ended != nil || job.Coverage() != 0.5 {
		t.Errorf("got %+v", job)
	}
}

func TestTheStepsOfASlurmJobAreOneJob(t *testing.T) {
	step := func(pid int) driver.Usage { return heldBy(driver.Holder{PID: pid, User: "ada", SlurmJob: "42"}) }
	w := watcher{t: t}
	w.watch(10, free, free)
	w.watch(20, step(1), free)
	w.watch(20, free, step(2))
	w.watch(20, free, free)
	w.watch(20, step(3), free)
	w.watch(3600, free, free)
	w.watch(20, step(4), free)
	w.watch(2, free, free)
	job := w.onlyJob()
	wantFigures(t, job, 80, 80*50, 0)
	if len(w.records()) != 2 || job.HeldSeconds != 80 || *job.MeanWatts() != 50 || len(job.PIDs) != 4 {
		t.Errorf("got %d records for %+v", len(w.records()), job)
	}
	if watts := job.Chart.Watts; watts[0] != 50 || watts[10] != accounting.NoLevel || watts[len(watts)-1] != 50 {
		t.Errorf("got the chart %v", job.Chart)
	}
}

func TestAProcessThatReusesAPIDIsAnotherJob(t *testing.T) {
	w := watcher{t: t}
	w.watch(20, heldBy(python), free)
	next := python
	next.Started = time.Unix(21, 0)
	w.watch(20, heldBy(next), free)
	if jobs := accounting.MergeJobs(w.records()); len(jobs) != 2 || jobs[0].Ended == nil || jobs[1].Ended != nil {
		t.Errorf("got %+v", jobs)
	}
}

func TestJobsThatShareAnIPUShareItsTimeAndEnergy(t *testing.T) {
	w := watcher{t: t}
	w.watch(2, free, free)
	w.watch(20, heldBy(python, driver.Holder{PID: 8}), free)
	w.watch(2, free, free)
	for _, job := range w.records() {
		wantFigures(t, job, 10, 500, 0)
	}
}

func TestARecordHasWhatEndedTheJobAndNothingLater(t *testing.T) {
	w := watcher{t: t}
	w.watch(2, free, free)
	w.watch(20, heldBy(python), free)
	w.watch(4, free, free)
	w.change = func(s *telemetry.Snapshot) {
		s.Devices[0].Findings = []devicemgr.Finding{{Code: devicemgr.Hot}}
		s.Devices[1].Findings = []devicemgr.Finding{{Code: devicemgr.Lost}}
		s.Resets.Recent = []resetlog.Entry{
			{Run: "before", Time: time.Unix(1, 0), Address: "a"},
			{Run: "forced", Time: time.Unix(27, 0), Address: "a", Killed: []driver.Holder{python}},
			{Run: "other", Time: time.Unix(20, 0), Address: "b"},
			{Run: "epilog", Time: time.Unix(28, 0), Address: "a", Seconds: 1},
		}
	}
	w.watch(4, free, free)
	w.restart(2)
	w.watch(4, free, free)
	job := w.onlyJob()
	if len(job.Findings) != 1 || job.Findings[0].Code != devicemgr.Hot || len(job.Resets) != 1 || !job.Resets[0].Killed {
		t.Errorf("got %+v and %+v", job.Findings, job.Resets)
	}
}

func TestNothingSplitsOrDoublesAJob(t *testing.T) {
	staysOneJob := func(troubles []uint8) bool {
		holder := python
		w := watcher{t: t}
		w.watch(2, free, free)
		w.watch(4, heldBy(holder), free)
		for _, trouble := range troubles {
			size := int(trouble) * 20
			switch trouble % 5 {
			case 0:
				w.restart(size)
			case 1:
				w.second += size
			case 2:
				w.watch(size/10, hidden, hidden)
			case 3:
				w.clockOff += time.Duration(size-2500) * time.Second
			case 4: // a new exporter reads the process's start by the clock as it is now
				w.restart(0)
				holder.Started = python.Started.Add(w.clockOff)
			}
			w.watch(4, heldBy(holder), free)
		}
		w.watch(100, free, free)
		job := w.onlyJob()
		return len(w.finished) == 1 && !job.Ended.Before(job.Started) &&
			*job.EnergyJoules <= 50*float64(w.second) && !math.IsNaN(job.Coverage()) && len(job.Chart.Watts) <= 60
	}
	if err := quick.Check(staysOneJob, &quick.Config{Rand: rand.New(rand.NewSource(1)), MaxCount: 30}); err != nil {
		t.Error(err)
	}
}

// inBoot makes a watcher's snapshots say which boot they are of. It began at that second of the watcher's time.
func (w *watcher) inBoot(id string, began int) {
	w.change = func(s *telemetry.Snapshot) { s.Boot = telemetry.Boot{ID: id, Seconds: float64(w.second - began)} }
}

func TestTimeOutOfSightIsBilledOnlyIfTheJobHeldOn(t *testing.T) {
	first := driver.Holder{PID: 7, UID: "1000", SlurmJob: "42", StartSeconds: 1003}
	next := driver.Holder{PID: 8, UID: "1000", SlurmJob: "42", StartSeconds: 1200}
	for name, test := range map[string]struct {
		meanwhile func(*watcher)
		holder    driver.Holder
		want      []float64
	}{
		"nothing happens":       {func(*watcher) {}, first, []float64{339}},
		"the clock is set on":   {func(w *watcher) { w.clockOff = 3 * time.Hour }, first, []float64{339}},
		"the clock is set back": {func(w *watcher) { w.clockOff = -3 * time.Hour }, first, []float64{339}},
		"another step begins":   {func(*watcher) {}, next, []float64{37}},
		"the host reboots":      {func(w *watcher) { w.inBoot("second", -2000) }, first, []float64{18, 19}},
	} {
		w := &watcher{t: t}
		w.inBoot("first", -1000)
		w.watch(2, free, free)
		w.watch(20, heldBy(first), free)
		w.restart(300)
		test.meanwhile(w)
		w.watch(20, heldBy(test.holder), free)
		var got []float64
		jobs := accounting.MergeJobs(w.records())
		for _, job := range jobs {
			got = append(got, job.IPUSeconds)
		}
		slices.Sort(got)
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the jobs have %v IPU-seconds, want %v", name, got, test.want)
		}
		if age := time.Unix(int64(w.second), 0).Add(w.clockOff).Sub(jobs[0].Started); len(jobs) == 1 && age != 339*time.Second {
			t.Errorf("%s: the job started %v ago", name, age)
		}
	}
}

func TestWhichRecordsAreOneJob(t *testing.T) {
	earlier := accounting.Job{
		ID: "a", Kind: accounting.SlurmJob, SlurmJob: "42", User: "ada", UID: "1000",
		Started: time.Unix(1000, 0), Ended: new(time.Unix(1010, 0)), Boot: telemetry.Boot{ID: "first", Seconds: 500},
	}
	for name, test := range map[string]struct {
		change func(*accounting.Job)
		same   bool
	}{
		"the next step":             {func(*accounting.Job) {}, true},
		"while the name is unknown": {func(j *accounting.Job) { j.User = "1000" }, true},
		"by a clock that was set":   {func(j *accounting.Job) { j.Started = time.Unix(1e9, 0) }, true},
		"another user":              {func(j *accounting.Job) { j.UID = "1001" }, false},
		"another boot":              {func(j *accounting.Job) { j.Boot.ID = "second" }, false},
		"the number, two days on":   {func(j *accounting.Job) { j.Boot.Seconds += 2 * 86400 }, false},
	} {
		later := earlier
		later.ID = "b"
		later.Started = time.Unix(1100, 0)
		later.Boot.Seconds = 600
		test.change(&later)
		later.Ended = new(later.Started.Add(10 * time.Second))
		if jobs := accounting.MergeJobs([]accounting.Job{earlier, later}); len(jobs) == 1 != test.same {
			t.Errorf("%s: the jobs are %+v", name, jobs)
		}
	}
}

func TestARecordWithoutABootJoinsOnlyTheBootThatItWasIn(t *testing.T) {
	record := func(id string, start int64, boot telemetry.Boot) accounting.Job {
		return accounting.Job{
			ID: id, Kind: accounting.Container, Container: "4f3c", User: "ada", IPUSeconds: 10,
			Started: time.Unix(start, 0), Ended: new(time.Unix(start+10, 0)), Boot: boot,
		}
	}
	jobs := accounting.MergeJobs([]accounting.Job{
		record("a", 1000, telemetry.Boot{}),
		record("b", 1100, telemetry.Boot{ID: "ffff", Seconds: 600}),
		record("c", 2000, telemetry.Boot{ID: "0000", Seconds: 60}),
	})
	if len(jobs) != 2 || jobs[0].IPUSeconds != 20 || jobs[1].ID != "c" {
		t.Errorf("the jobs are %+v", jobs)
	}
}

func TestARecordWithoutAUIDGoesOnWhenItsHolderHasOne(t *testing.T) {
	holder := driver.Holder{PID: 7, User: "ada", Container: "4f3c2b1a"}
	other := driver.Holder{PID: 8, User: "bob", UID: "1001", Container: "4f3c2b1a"}
	w := watcher{t: t}
	w.watch(2, free, free)
	w.watch(20, heldBy(holder), free)
	w.restart(0)
	holder.UID = "1000"
	w.watch(20, heldBy(holder), heldBy(other))
	jobs := w.records()
	if len(jobs) != 2 || jobs[0].UID != "1000" || jobs[0].IPUSeconds != 39 || jobs[1].User != "bob" {
		t.Errorf("got %+v", jobs)
	}
}

func TestAStallBetweenTwoStepsIsNotBilled(t *testing.T) {
	first := driver.Holder{PID: 500, User: "ada", SlurmJob: "77", StartSeconds: 1000}
	second := driver.Holder{PID: 502, User: "ada", SlurmJob: "77", StartSeconds: 1046}
	w := watcher{t: t}
	w.change = func(s *telemetry.Snapshot) { s.Boot = telemetry.Boot{ID: "a", Seconds: float64(1000 + w.second)} }
	w.watch(2, free, free)
	w.watch(4, heldBy(first), free)
	w.second += 40
	w.watch(4, heldBy(second), free)
	w.watch(2, free, free)
	if job := w.onlyJob(); job.IPUSeconds != 6 || job.UnobservedSeconds != 42 {
		t.Errorf("got %v IPU-seconds and %v s unobserved, want 6 and 42", job.IPUSeconds, job.UnobservedSeconds)
	}
}
