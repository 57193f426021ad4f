package history

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

var ada = driver.Holder{PID: 7, User: "ada", Command: "python3", SlurmJob: "42427"}

// snapshotAt returns a host with one IPU, whose card draws 100 W.
func snapshotAt(second int, holders ...driver.Holder) *telemetry.Snapshot {
	d := devicemgr.Device{Card: "card", Health: devicemgr.OK}
	d.Address = "0000:24:00.0"
	d.Use = driver.Idle
	if len(holders) > 0 {
		d.Usage = driver.Usage{Use: driver.Busy, Holders: holders}
	}
	s := &telemetry.Snapshot{Version: telemetry.Version, Time: at(second), HostName: "ipu-07", Backend: "pcie"}
	s.Devices = []devicemgr.Device{d}
	s.Cards = []telemetry.Card{{
		Name: "card", Devices: []int{0}, Watts: new(100.0),
		EnergyJoules: new(100 * float64(second)), MeasuredSeconds: float64(second),
	}}
	return s
}

// A testRecorder is fed snapshots by the test, in place of a sampler.
type testRecorder struct {
	*Recorder
	t *testing.T
}

func startRecorder(t *testing.T, options Options) testRecorder {
	r := testRecorder{&Recorder{options: options}, t}
	check(t, r.ensureStore())
	t.Cleanup(r.crash)
	return r
}

func (r testRecorder) crash() { r.store.Close() }

func (r testRecorder) record(from, to int, holders ...driver.Holder) {
	r.t.Helper()
	for second := from; second <= to; second += 5 {
		r.observe(snapshotAt(second, holders...))
		check(r.t, r.ensureStore())
		check(r.t, r.save(false))
	}
}

func oneJob(t *testing.T, options Options) accounting.Job {
	t.Helper()
	jobs := collect(t, openReader(t, options).Jobs(Filter{}))
	if len(jobs) != 1 {
		t.Fatalf("the records are %+v", jobs)
	}
	return jobs[0]
}

func expectEvents(t *testing.T, options Options, want ...telemetry.EventKind) {
	t.Helper()
	var got []telemetry.EventKind
	for _, event := range collect(t, openReader(t, options).Events(Period{})) {
		got = append(got, event.Kind)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the events are %v, want %v", got, want)
	}
}

func TestACrashLeavesAGapInOneJob(t *testing.T) {
	options := testOptions(t)
	first := startRecorder(t, options)
	first.record(0, 0)
	first.record(5, 20, ada)
	first.crash()
	if job := oneJob(t, options); job.Ended != nil {
		t.Errorf("the job ended at %v", job.Ended)
	}
	second := startRecorder(t, options)
	second.record(320, 330, ada)
	second.record(335, 405)
	job := oneJob(t, options)
	if job.IsOpen() || job.HeldSeconds != 330 || job.UnobservedSeconds != 300 {
		t.Errorf("got %+v", job)
	}
	expectEvents(t, options, telemetry.Attached, GapEnded, telemetry.Detached)
	if got := collect(t, openReader(t, options).Samples(Period{at(10), at(325)})); len(got) != 5 {
		t.Errorf("the period has %d samples", len(got))
	}
}

func TestACrashBetweenTheJobAndTheStateDoublesNothing(t *testing.T) {
	options := testOptions(t)
	first := startRecorder(t, options)
	first.record(0, 10, ada)
	statePath := filepath.Join(Dir(options.StateDir), stateName)
	stale, err := os.ReadFile(statePath)
	check(t, err)
	first.record(15, 85)
	first.crash()
	check(t, os.WriteFile(statePath, stale, 0o644))
	before := oneJob(t, options)
	startRecorder(t, options).record(100, 170)
	if after := oneJob(t, options); before.Ended == nil || !after.Ended.Equal(*before.Ended) {
		t.Errorf("the job ended at %v, and then at %v", before.Ended, after.Ended)
	}
}

func TestWhatCannotBeWrittenWaits(t *testing.T) {
	options := testOptions(t)
	r := startRecorder(t, options)
	r.record(0, 0)
	// A closed folder fails every write, as a full disk does, and does so for root too.
	working := r.store.folder
	broken, err := os.OpenRoot(options.StateDir)
	check(t, err)
	check(t, broken.Close())
	r.store.closeSamples()
	r.store.folder = folder{broken}
	for second := 5; second < 100; second += 5 {
		snapshot := snapshotAt(second)
		if second < 20 {
			snapshot = snapshotAt(second, ada)
		}
		r.observe(snapshot)
		if r.save(false) == nil {
			t.Fatal("the failure was not reported")
		}
	}
	r.store.folder = working
	r.record(100, 105)
	if job := oneJob(t, options); job.HeldSeconds != 15 || job.UnobservedSeconds != 0 {
		t.Errorf("got %+v", job)
	}
	expectEvents(t, options, telemetry.Attached, telemetry.Detached, GapEnded)
	expectGaps(t, options, OfJobs, Period{at(0), at(105)})
}

func TestAClockThatIsSetBackHidesNoSample(t *testing.T) {
	options := testOptions(t)
	r := startRecorder(t, options)
	r.record(100, 110, ada)
	r.record(0, 10, ada)
	oneJob(t, options)
	for _, period := range []Period{{at(0), at(50)}, {at(50), at(150)}} {
		if got := collect(t, openReader(t, options).Samples(period)); len(got) != 3 {
			t.Errorf("%v has %d samples", period, len(got))
		}
	}
}

func TestAJobOutlivesTheRemovalOfTheHistory(t *testing.T) {
	options := testOptions(t)
	r := startRecorder(t, options)
	r.record(0, 10, ada)
	check(t, os.RemoveAll(Dir(options.StateDir)))
	r.record(15, 20, ada)
	if job := oneJob(t, options); job.HeldSeconds != 20 {
		t.Errorf("got %+v", job)
	}
}

// expectGaps wants each gap as "FROM-TO REASON", in seconds since the epoch. It first reads what the period has.
func expectGaps(t *testing.T, options Options, of Subject, period Period, want ...string) {
	t.Helper()
	reader := openReader(t, options)
	collect(t, reader.Jobs(Filter{Period: period}))
	collect(t, reader.Events(period))
	gaps, err := reader.Gaps("ipu-07", of, period)
	check(t, err)
	var got []string
	for _, gap := range gaps {
		from := ""
		if gap.From != nil {
			from = fmt.Sprint(gap.From.Sub(epoch).Seconds())
		}
		got = append(got, fmt.Sprintf("%s-%v %s", from, gap.To.Sub(epoch).Seconds(), gap.Reason))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the gaps are %q, want %q", got, want)
	}
}

func TestGapsAreTheTimeThatWasNotObserved(t *testing.T) {
	options := testOptions(t)
	first := startRecorder(t, options)
	first.record(0, 20)
	first.record(50, 60)
	for second := 65; second <= 100; second += 5 {
		blind := snapshotAt(second)
		blind.Devices[0].Use = driver.Unknown
		first.observe(blind)
	}
	first.record(105, 120)
	first.crash()
	startRecorder(t, options).record(300, 310)

	stalled := "20-50 " + whyStalled
	blind := "63-105 " + whyUseUnknown
	expectGaps(t, options, OfJobs, Period{To: at(310)}, stalled, blind, "120-300 "+whyStopped)
	expectGaps(t, options, OfEvents, Period{at(-60), at(30)}, "-60-0 "+whyNotBegun, "20-30 "+whyStalled)
	expectGaps(t, options, OfJobs, Period{at(300), at(400)}, "310-400 "+whyStopped)
	expectGaps(t, options, OfJobs, Period{at(0), at(20)})

	// A hole in the samples has the history's reason where it was not observed, and is a loss elsewhere.
	reader, err := Open(t.Context(), options.StateDir)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	hole := telemetry.NewGap("", at(0), at(30), "")
	known, err := reader.Gaps("", OfEvents, Period{at(0), at(30)})
	gaps := SampleGaps("", known, []telemetry.Gap{hole})
	if err != nil || len(gaps) != 2 || gaps[0].Reason != whyStalled || !gaps[1].Lost || !gaps[1].To.Equal(at(20)) {
		t.Errorf("the samples lack %v (%v)", gaps, err)
	}
}

func TestAnyDamagedByteOfTheStateCostsAtMostOneSave(t *testing.T) {
	options := testOptions(t)
	r := startRecorder(t, options)
	r.record(0, 100, ada)
	path := filepath.Join(Dir(options.StateDir), stateName)
	whole, err := os.ReadFile(path)
	check(t, err)
	for i := range whole {
		damaged := slices.Clone(whole)
		damaged[i] ^= 1
		check(t, os.WriteFile(path, damaged, 0o644))
		saved, err := r.store.folder.readState()
		check(t, err)
		if len(saved.Running) != 1 {
			t.Fatalf("with byte %d damaged, the state is %+v", i, saved)
		}
		if seconds := saved.Running[0].IPUSeconds; seconds != 100 && (seconds != 95 || saved.damage == nil) {
			t.Fatalf("with byte %d damaged, the job has %v s, and the warning is %v", i, seconds, saved.damage)
		}
	}
}

func TestTheLossOfBothStatesIsAGap(t *testing.T) {
	options := testOptions(t)
	holder := ada
	holder.Started = at(-5)
	first := startRecorder(t, options)
	first.record(0, 100, holder)
	first.crash()
	for _, path := range files(options, "running*") {
		check(t, os.Truncate(path, 10))
	}
	var warning error
	options.Warn = func(err error) { warning = err }
	startRecorder(t, options).record(110, 120, holder)
	expectGaps(t, options, OfJobs, Period{To: at(120)}, "-5-110 "+whyStateLost, "100-110 "+whyStopped)
	if warning == nil {
		t.Error("there was no warning")
	}
}

func TestAnyDamagedByteOfAJobIsAGapOrHarmless(t *testing.T) {
	options := testOptions(t)
	job := func(id string, from, to int) accounting.Job {
		return accounting.Job{ID: id, User: "ada", Started: at(from), Ended: new(at(to)), IPUSeconds: 10}
	}
	check(t, openStore(t, options).AddJobs(epoch, []accounting.Job{job("a", 0, 10), job("b", 5, 20), job("c", 20, 30)}))
	path := files(options, "jobs-*")[0]
	whole, err := os.ReadFile(path)
	check(t, err)
	lines := bytes.SplitAfter(whole, []byte("\n"))
	for i := len(lines[0]); i < len(lines[0])+len(lines[1]); i++ {
		damaged := slices.Clone(whole)
		damaged[i] ^= 1
		check(t, os.WriteFile(path, damaged, 0o644))
		reader, err := Open(t.Context(), options.StateDir)
		check(t, err)
		usage, err := usageOf(reader, Filter{}, ByUser)
		check(t, err)
		gaps, err := reader.Gaps("", OfJobs, Period{at(12), at(18)})
		check(t, errors.Join(err, reader.Close()))
		isRight := describeUsage(usage) == "ada: 3 jobs, 30.000 s, NaN J; "
		if !isRight && (len(gaps) != 1 || !strings.Contains(gaps[0].Reason, "damaged")) || usage[0].Jobs < 2 {
			t.Fatalf("with byte %d damaged, the usage is %s and the gaps are %v", i, describeUsage(usage), gaps)
		}
	}
}

func TestARemovedFileIsAGap(t *testing.T) {
	options := testOptions(t)
	r := startRecorder(t, options)
	for days := range 3 {
		r.record(days*86400, days*86400+10, ada)
		r.record(days*86400+15, days*86400+90)
	}
	jobs := files(options, "jobs-*.jsonl")
	check(t, os.Remove(jobs[0]))
	expectGaps(t, options, OfJobs, Period{at(0), at(90)}, "0-90 "+whyRemoved)
	expectGaps(t, options, OfEvents, Period{at(0), at(90)})
	expectGaps(t, options, OfJobs, Period{at(2 * 86400), at(2*86400 + 90)})
	check(t, os.Remove(jobs[2]))
	expectGaps(t, options, OfJobs, Period{at(2 * 86400), at(2*86400 + 90)}, "172800-172890 "+whyRemoved)
	check(t, os.Remove(files(options, "events-*")[2]))
	expectGaps(t, options, OfEvents, Period{at(2 * 86400), at(2*86400 + 90)}, "172800-172890 "+whyRemoved)
}

func TestACutFileIsAGapForGood(t *testing.T) {
	for of, kind := range filesOf {
		for _, restart := range []bool{false, true} {
			options := testOptions(t)
			r := startRecorder(t, options)
			r.record(0, 10, ada)
			r.record(15, 90)
			path := files(options, kind.prefix+"*.jsonl")[0]
			check(t, os.Truncate(path, 0))
			cut := "0-90 " + filepath.Base(path) + " has been cut"
			expectGaps(t, options, of, Period{at(0), at(90)}, cut)

			if restart {
				r.crash()
				r = startRecorder(t, options)
			}
			r.record(91, 111, ada)
			r.record(116, 201)
			expectGaps(t, options, of, Period{at(0), at(90)}, cut)
		}
	}
}

func TestAWrongClockMarksNoObservedTimeAsLacking(t *testing.T) {
	const years = 27 * 365 * day
	for _, off := range []time.Duration{-years, 5 * time.Hour, years} {
		options := testOptions(t)
		record := func(r testRecorder, from, to, booted int, off time.Duration) {
			for second := from; second <= to; second += 5 {
				s := snapshotAt(second)
				s.Time = s.Time.Add(off)
				s.Boot = telemetry.Boot{ID: fmt.Sprint(booted), Seconds: float64(second - booted)}
				r.observe(s)
				check(t, r.save(false))
			}
		}
		first := startRecorder(t, options)
		record(first, 0, 100, -50, 0)
		record(first, 105, 110, -50, off)
		record(first, 115, 300, -50, 0)
		first.crash()
		second := startRecorder(t, options)
		record(second, 1000, 1020, 990, off)
		record(second, 1025, 1100, 990, 0)

		expectGaps(t, options, OfJobs, Period{at(0), at(100)})
		expectGaps(t, options, OfJobs, Period{at(115), at(300)})
		expectGaps(t, options, OfJobs, Period{at(1025), at(1100)})
		why := telemetry.WhyRebooted
		if off < 0 {
			why = whyClock
		}
		expectGaps(t, options, OfJobs, Period{at(200), at(1010)}, "300-1010 "+why)
	}
}

func TestAgeGoesByTheTimeThatWasObserved(t *testing.T) {
	options := testOptions(t)
	options.MaxAge = 2 * day
	r := startRecorder(t, options)
	r.record(0, 10, ada)
	r.record(15, 90)
	jobsAfter := func(second int) int {
		r.prunedAt = time.Time{}
		r.record(second, second+5)
		return len(files(options, "jobs-*.jsonl"))
	}
	r.openedAt = time.Time{} // long ago
	if jobsAfter(900*86400) != 1 {
		t.Fatal("a clock that is far ahead has removed the job")
	}
	r.journal.addLacks([]span{newSpan(at(100), at(5*86400))})
	r.openedAt = time.Now()
	if jobsAfter(5*86400) != 1 {
		t.Fatal("the job was removed just after the start")
	}
	r.openedAt = time.Time{}
	if jobsAfter(5*86400+10) != 0 {
		t.Fatal("the job is still there after five days")
	}
	expectGaps(t, options, OfJobs, Period{at(0), at(90)}, "0-90 "+whyPruned)
	expectGaps(t, options, OfJobs, Period{at(4 * 86400), at(4*86400 + 90)}, "345600-345690 "+whyStalled)
}

func TestAFullDiskCostsOnlyTheSamplesThatJobsNeed(t *testing.T) {
	options := testOptions(t)
	fullUntil := 0 // the disk is full while there are this many files of samples, or more
	options.Reserve = func(int) error {
		if fullUntil > 0 && len(files(options, "samples-*")) >= fullUntil {
			return syscall.ENOSPC
		}
		return nil
	}
	r := startRecorder(t, options)
	for days := range 4 {
		r.record(days*86400, days*86400)
	}
	samples := files(options, "samples-*")
	fullUntil = 4
	r.observe(snapshotAt(3*86400 + 5))
	if r.save(false) == nil || len(files(options, "samples-*")) != 4 {
		t.Fatal("samples were removed, though no job was waiting")
	}
	r.observe(snapshotAt(3*86400+10, ada))
	_ = r.save(false) // The sample of this look is lost.
	if got := files(options, "samples-*"); !slices.Equal(got, samples[1:]) {
		t.Errorf("the samples are %q", got)
	}
	oneJob(t, options)
}

func TestSamplesStayIfRemovingThemDoesNotHelp(t *testing.T) {
	options := testOptions(t)
	options.MaxSize = 1 << 30
	r := startRecorder(t, options)
	for days := range 4 {
		r.record(days*86400, days*86400)
	}
	check(t, os.Truncate(files(options, "samples-*")[0], 1<<20))
	r.store.options.Reserve = func(int) error { return syscall.ENOSPC }
	for second := range 10 {
		r.observe(snapshotAt(3*86400+5*second, ada))
		if !isDiskFull(r.save(false)) {
			t.Fatal("the failure was not reported")
		}
	}
	if got := files(options, "samples-*"); len(got) != 3 {
		t.Errorf("the samples are %q", got)
	}
}

func TestOnlyAFailingDiskLimitsEventsAndThatIsAGap(t *testing.T) {
	workers := make([]driver.Holder, maxUnwritten+100)
	for i := range workers {
		workers[i] = ada
		workers[i].PID = i + 1
	}
	options := testOptions(t)
	options.MaxSize = 1 << 30
	r := startRecorder(t, options)
	r.record(0, 0)
	r.record(5, 5, workers...)
	if events := collect(t, openReader(t, options).Events(Period{})); len(events) != len(workers) {
		t.Fatalf("%d of %d events were stored", len(events), len(workers))
	}
	expectGaps(t, options, OfEvents, Period{To: at(5)})

	r.store.options.Reserve = func(int) error { return syscall.EIO }
	r.observe(snapshotAt(10))
	if r.save(false) == nil {
		t.Fatal("the failure was not reported")
	}
	r.store.options.Reserve = func(int) error { return nil }
	r.record(15, 15)
	expectGaps(t, options, OfEvents, Period{To: at(15)}, "10-10 "+whyNotStored)
}
