package history

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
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
		r.journal.observe(snapshotAt(second, holders...))
		check(r.t, r.ensureStore())
		check(r.t, r.save(false))
	}
}

func oneJob(t *testing.T, options Options) telemetry.Job {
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
	if job.Progress != nil || job.HeldSeconds != 330 || job.UnobservedSeconds != 300 {
		t.Errorf("got %+v", job)
	}
	expectEvents(t, options, telemetry.Attached, Gap, telemetry.Detached)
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
		r.journal.observe(snapshot)
		if r.save(false) == nil {
			t.Fatal("the failure was not reported")
		}
	}
	r.store.folder = working
	r.record(100, 105)
	if job := oneJob(t, options); job.HeldSeconds != 15 || job.UnobservedSeconds != 0 {
		t.Errorf("got %+v", job)
	}
	expectEvents(t, options, telemetry.Attached, telemetry.Detached, Gap)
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
