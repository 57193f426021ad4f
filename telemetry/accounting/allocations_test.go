package accounting_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/telemetry/allocation"
)

var task = driver.Holder{PID: 7, User: "ada", UID: "1000", Command: "python3", SlurmJob: "42"}

func momentAt(second int) allocation.Moment {
	return allocation.Moment{Time: time.Unix(int64(second), 0), Seconds: float64(second)}
}

// give makes the snapshots list a note of both IPUs from now on. The caller may change the note.
func (w *watcher) give() *allocation.Allocation {
	note := &allocation.Allocation{
		ID: "n", Devices: []driver.Address{"a", "b"}, User: "ada", UID: "1000", SlurmJob: "42", SlurmAccount: "lab",
		SlurmAlias: "sOPAQUE", Boot: "first", Began: momentAt(w.second),
	}
	w.list("first", note)
	return note
}

func (w *watcher) list(boot string, notes ...*allocation.Allocation) {
	w.change = func(s *telemetry.Snapshot) {
		s.Boot = telemetry.Boot{ID: boot, Seconds: float64(w.second)}
		for _, note := range notes {
			s.Allocations = append(s.Allocations, *note)
		}
	}
}

func watching(t *testing.T) *watcher {
	w := &watcher{t: t}
	w.list("first")
	w.watch(10, free, free)
	return w
}

func wantTimes(t *testing.T, job accounting.Job, allocated, held, unobserved float64) {
	t.Helper()
	if !job.IsAllocation() || *job.AllocatedIPUSeconds != allocated || job.IPUSeconds != held ||
		job.UnobservedSeconds != unobserved {
		t.Errorf("got %v s allocated of each IPU, %v held and %v unobserved; want %v in all, %v and %v",
			job.AllocatedSeconds(), job.IPUSeconds, job.UnobservedSeconds, allocated, held, unobserved)
	}
}

func TestAnAllocationAndItsStepsAreOneJob(t *testing.T) {
	opaque := task
	opaque.SlurmJob = "sOPAQUE"
	w := watching(t)
	note := w.give()
	w.watch(100, free, free)
	w.watch(20, heldBy(opaque), free)
	w.restart(0)
	w.watch(20, heldBy(opaque), free)
	w.watch(100, free, free)
	if job := w.onlyJob(); job.Ended != nil {
		t.Errorf("it has ended at %v, though it still has its IPUs", job.Ended)
	}
	note.Ended = momentAt(w.second + 1)
	w.watch(200, free, free) // The note stays, as it does if it cannot be removed.
	if settled := w.tracker.Running().SettledNotes(); !slices.Equal(settled, []string{"n"}) {
		t.Errorf("the settled notes are %q", settled)
	}
	w.list("first")
	w.watch(2, free, free)

	job := w.onlyJob()
	wantTimes(t, job, 2*241, 40, 2)
	if job.Started.Unix() != 10 || job.Ended.Unix() != 251 || len(job.Devices) != 1 || len(w.finished) != 2 {
		t.Errorf("got %+v from %d records", job, len(w.finished))
	}
	for _, record := range w.finished {
		if record.SlurmAccount != "lab" || record.SlurmJob != "42" {
			t.Errorf("a record is of job %q and account %q", record.SlurmJob, record.SlurmAccount)
		}
	}
}

func TestAnAllocationThatNothingWatchedHasItsTrueTime(t *testing.T) {
	w := watching(t)
	note := w.give()
	note.Ended = momentAt(500)
	w.restart(1000)
	w.clockOff = time.Hour
	w.watch(2, free, free)
	job := w.onlyJob()
	wantTimes(t, job, 2*490, 0, 490)
	if job.Started.Unix() != 3600+10 {
		t.Errorf("it started at %v, which is not by the clock as it is now", job.Started.Unix())
	}
}

func TestAnAllocationEndsWithItsBootAndIsRecordedOnce(t *testing.T) {
	w := watching(t)
	note := w.give()
	w.watch(100, free, free)
	w.restart(1000)
	w.list("second")
	w.watch(4, free, free)
	note.Ended = momentAt(50)
	note.EndUnobserved = true
	w.list("second", note)
	w.watch(4, free, free)
	w.list("second")
	w.watch(100, free, free)
	wantTimes(t, w.onlyJob(), 200, 0, 0)
	if !w.onlyJob().EndUnobserved || len(w.finished) != 1 {
		t.Errorf("got %+v", w.finished)
	}
}

func TestAJobHasOnceEachFindingOfAnIPUThatItWasGiven(t *testing.T) {
	w := watching(t)
	w.give()
	listNote := w.change
	w.change = func(s *telemetry.Snapshot) {
		listNote(s)
		for i := range s.Devices {
			s.Devices[i].Findings = []devicemgr.Finding{{Code: devicemgr.DeviceError}}
		}
	}
	w.watch(10, free, free)
	w.watch(10, heldBy(task), free)
	if findings := w.onlyJob().Findings; len(findings) != 2 || findings[0].Address == findings[1].Address {
		t.Errorf("got %+v", findings)
	}
}

func TestKubernetesPodsThatOpenNothingAreJobsOfTheirOwn(t *testing.T) {
	pod := func(id string, address driver.Address) *allocation.Allocation {
		return &allocation.Allocation{
			ID: id, Devices: []driver.Address{address}, PodNamespace: "ml", PodName: id, Boot: "first", Began: momentAt(10),
		}
	}
	w := watching(t)
	w.list("first", pod("one", "a"), pod("two", "b"))
	w.watch(10, free, free)
	if jobs := accounting.MergeJobs(w.records()); len(jobs) != 2 {
		t.Errorf("got %+v", jobs)
	}
	w.watch(10, heldBy(driver.Holder{PID: 7, User: "root", UID: "0", PodUID: "u", PodNamespace: "ml", PodName: "one"}), free)
	jobs := accounting.MergeJobs(w.records())
	if len(jobs) != 2 || jobs[1].User != "root" {
		t.Fatalf("got %+v", jobs)
	}
	wantTimes(t, jobs[1], 20, 9, 0)
}

func TestAJobOnTwoHostsIsOneJob(t *testing.T) {
	part := func(host string, start, end int64, user accounting.Text) accounting.Job {
		return accounting.Job{
			ID: host + string(user), Host: host, Kind: accounting.SlurmJob, SlurmJob: "42", User: user,
			Started: time.Unix(start, 0), Ended: new(time.Unix(end, 0)), Devices: []driver.Address{"a"}, DeviceIDs: []int{0},
			HeldSeconds: 100, IPUSeconds: 100, MeasuredSeconds: 100, EnergyJoules: new(5000.0),
			Findings: []accounting.JobFinding{{Time: time.Unix(end, 0), Address: "a"}},
		}
	}
	const week = 7 * 24 * 3600
	jobs := accounting.JoinHosts([]accounting.Job{
		part("y", 0, 102, "ada"), part("x", 1, 101, "ada"), part("z", 2, 102, "bob"), part("z", week, week+100, "ada"),
	})
	job := jobs[0]
	if len(jobs) != 3 || !slices.Equal(job.Hosts, []string{"x", "y"}) || job.Ended.Unix() != 102 || len(job.Devices) != 2 {
		t.Fatalf("got %+v", jobs)
	}
	if job.IPUSeconds != 200 || job.HeldSeconds != 100 || *job.MeanWatts() != 100 || job.Findings[0].Host != "x" {
		t.Errorf("got %+v", job)
	}
}

func TestAJobThatRanLongBeforeItWasSeenIsOneJob(t *testing.T) {
	const month = 30 * 24 * 3600
	part := func(host string, firstSeen int64) accounting.Job {
		return accounting.Job{
			ID: host, Host: host, Kind: accounting.SlurmJob, SlurmJob: "42", User: "ada",
			Started: time.Unix(1, 0), CountedFrom: time.Unix(firstSeen, 0), HeldSeconds: 3,
		}
	}
	jobs := accounting.JoinHosts([]accounting.Job{part("x", month), part("y", 2*month)})
	if len(jobs) != 1 || jobs[0].Parts[0].LastCounted().Unix() != month+3 {
		t.Errorf("got %+v", jobs)
	}
}

func TestTheTimeOfASlowPrologIsObserved(t *testing.T) {
	w := watching(t)
	w.watch(30, free, free)
	w.give().Began = momentAt(10)
	w.watch(10, free, free)
	wantTimes(t, w.onlyJob(), 2*40, 0, 0)
}

func TestAnAllocationWhoseEpilogWasLostLastsWhileItHeldIPUs(t *testing.T) {
	w := watching(t)
	note := w.give()
	w.watch(100, heldBy(task), free)
	w.watch(40, free, free)
	note.Ended = note.Began
	note.EndUnobserved = true
	w.watch(2, free, free)
	if got := *w.onlyJob().AllocatedIPUSeconds; got != 2*100 {
		t.Errorf("it was allocated %v IPU-seconds, want 200", got)
	}
}

func TestAResetOfAnAllocatedIPUIsListedOnceUnlessItIsSlurmsOwn(t *testing.T) {
	w := watching(t)
	note := w.give()
	listNote := w.change
	var log []resetlog.Entry
	reset := func(address driver.Address) {
		at := time.Unix(int64(w.second+1), 0)
		log = append(log, resetlog.Entry{Time: at, Run: at.String(), Address: address, Result: resetlog.OK})
	}
	w.change = func(s *telemetry.Snapshot) {
		listNote(s)
		s.Resets.Recent = log
	}
	reset("b") // by the prolog
	w.watch(10, heldBy(task), free)
	reset("a")
	reset("b")
	w.watch(10, heldBy(task), free)
	w.watch(10, free, free)
	note.Ended = momentAt(w.second)
	reset("b") // by the epilog
	w.watch(10, free, free)
	var got []string
	for _, reset := range w.onlyJob().Resets {
		got = append(got, fmt.Sprint(reset.Address, " ", reset.Unheld))
	}
	if !slices.Equal(got, []string{"a false", "b true"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnAllocationNotesAHolderOutsideItsJobAndAFailingSDK(t *testing.T) {
	w := watching(t)
	w.give()
	w.watch(20, heldBy(task), free)
	if job := w.onlyJob(); job.HeldByOthers || job.SDKFailing {
		t.Errorf("got %+v", job)
	}
	listNote := w.change
	w.change = func(s *telemetry.Snapshot) {
		listNote(s)
		s.Findings = []devicemgr.Finding{{Code: devicemgr.SDKUnavailable}}
	}
	w.watch(10, free, heldBy(driver.Holder{PID: 9, User: "ada", UID: "1000", Container: "docker"}))
	if job := accounting.MergeJobs(w.records())[0]; !job.HeldByOthers || !job.SDKFailing {
		t.Errorf("got %+v", job)
	}
}
