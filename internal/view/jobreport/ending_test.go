package jobreport_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/joblog"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const slot = "0000:24:00.0"

// hourOn returns a job that ran from 03:00 to 04:00, with one IPU.
func hourOn(host string, id int) accounting.Job {
	return accounting.Job{
		ID: host, Host: host, Kind: accounting.SlurmJob, SlurmJob: "7", User: "ada",
		Started: at(0), Ended: new(at(3600)), Devices: []driver.Address{slot}, DeviceIDs: []int{id},
	}
}

// A change is something that happened to a job.
type change func(*accounting.Job)

func finding(second int, code devicemgr.Code) change {
	return func(j *accounting.Job) {
		j.Findings = append(j.Findings, accounting.JobFinding{Time: at(second), Address: slot, Code: code})
	}
}

func reset(second int, result resetlog.Result, killed bool) change {
	return func(j *accounting.Job) {
		j.Resets = append(j.Resets, accounting.JobReset{Time: at(second), Address: slot, Result: result, User: "bo", Killed: killed})
	}
}

func endsAt(second int) change      { return func(j *accounting.Job) { j.Ended = new(at(second)) } }
func runs(j *accounting.Job)        { j.Ended = nil }
func endsUnseen(j *accounting.Job)  { j.EndUnobserved = true }
func goesUnseen(j *accounting.Job)  { j.UnobservedSeconds = 30 }
func opensNoIPUs(j *accounting.Job) { j.AllocatedDevices, j.Devices = j.Devices, j.AllocatedDevices }

func TestEnding(t *testing.T) {
	const fine = "hardware-fine: The hardware was fine, as far as we know, until the job ended at 04:00:00."
	for _, c := range []struct {
		changes []change
		want    string
	}{
		{nil, fine},
		{[]change{reset(3599, resetlog.Refused, false), finding(3590, devicemgr.Drained)}, fine},
		{[]change{finding(3605, devicemgr.DeviceError)}, "card-failed: A card failed at 04:00:05 (IPU 3, device-error)."},
		{
			[]change{finding(3300, devicemgr.Lost), reset(3601, resetlog.Failed, true)},
			"card-failed: A card failed at 03:55:00 (IPU 3, lost); then user bo tried to reset IPU 3 at 04:00:01, which killed the job.",
		},
		{
			[]change{reset(3590, resetlog.OK, false), finding(3589, devicemgr.Resetting), finding(3595, devicemgr.Lost)},
			"reset: User bo reset IPU 3 at 03:59:50.",
		},
		{
			[]change{finding(1, devicemgr.DeviceError), endsAt(20)},
			"card-failed: A card had already failed when the job was first seen (IPU 3, device-error).",
		},
		{
			[]change{finding(1, devicemgr.DeviceError)},
			"troubled: A card had already failed when the job was first seen (IPU 3, device-error), " +
				"but the job went on or hung for another 59m59s.",
		},
		{
			[]change{finding(600, devicemgr.PCIeFatal), finding(3590, devicemgr.Hot)},
			"troubled: A card failed at 03:10:00 (IPU 3, pcie-fatal), but the job went on or hung for another 50m00s.",
		},
		{
			[]change{finding(3590, devicemgr.Hot)},
			"troubled: The hardware worked until the job ended at 04:00:00, but IPU 3 had a finding at 03:59:50 (hot).",
		},
		{[]change{runs}, "running: The job is still running."},
		{
			[]change{runs, finding(60, devicemgr.Lost)},
			"running: The job is still running, but a card failed at 03:01:00 (IPU 3, lost).",
		},
		{[]change{endsUnseen}, "unobserved: We cannot say how the job ended, since its end was not observed."},
		{[]change{goesUnseen}, "unobserved: We cannot say how the job ended, since part of its time was not observed."},
		{[]change{opensNoIPUs}, "unopened: The job ended at 04:00:00, and was not seen to open an IPU."},
	} {
		job := hourOn("a", 3)
		for _, change := range c.changes {
			change(&job)
		}
		if got := jobreport.EndingOf(&job, nil); string(got.Outcome)+": "+got.Message != c.want {
			t.Errorf("got %v\nwant %s", got, c.want)
		}
	}
}

func TestEndingOnSeveralHosts(t *testing.T) {
	for want, changes := range map[string][]change{
		// The other host hangs for long after this one has given up.
		"A card failed at 03:10:00 (IPU 5 on b, lost).":                         {finding(600, devicemgr.Lost), endsAt(610)},
		"User bo reset IPU 5 on b at 04:00:00, which killed the job.":           {reset(3600, resetlog.OK, true)},
		"We cannot say how the job ended, since its end on b was not observed.": {endsUnseen, endsAt(610)},
	} {
		b := hourOn("b", 5)
		for _, change := range changes {
			change(&b)
		}
		job := accounting.JoinHosts([]accounting.Job{hourOn("a", 3), b})[0]
		if got := jobreport.EndingOf(&job, nil).Message; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestGapsThatCouldHideAFault(t *testing.T) {
	for _, c := range []struct {
		gap  telemetry.Gap
		kind accounting.JobKind
		want jobreport.Outcome
	}{
		{telemetry.NewGap("a", at(100), at(200), "damaged"), accounting.SlurmJob, jobreport.Unobserved},
		{telemetry.NewGap("a", at(3700), at(3800), "stopped"), accounting.SlurmJob, jobreport.HardwareFine},
		{telemetry.NewGap("c", at(100), at(200), "stopped"), accounting.SlurmJob, jobreport.HardwareFine},
		{telemetry.NewGap("c", time.Time{}, at(9000), "no answer"), accounting.SlurmJob, jobreport.Unobserved},
		{telemetry.NewGap("c", time.Time{}, at(9000), "no answer"), accounting.Process, jobreport.HardwareFine},
	} {
		job := hourOn("a", 3)
		job.Kind = c.kind
		if got := jobreport.EndingOf(&job, []telemetry.Gap{c.gap}); got.Outcome != c.want {
			t.Errorf("%s job, %s %v: got %v, want %s", c.kind, c.gap.Host, c.gap, got, c.want)
		}
	}
}

func TestFineNeedsEvidenceFromEveryHost(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		second := random.IntN(3615)
		harmless := []change{reset(second, resetlog.Refused, false), finding(second, devicemgr.Drained)}
		harmful := []change{
			runs, endsUnseen, goesUnseen, reset(second, resetlog.OK, false), reset(second, resetlog.Refused, true),
			finding(second, devicemgr.Hot), finding(second, devicemgr.Lost), finding(second, devicemgr.Resetting),
			finding(second, "new\x1b[2J\ncode"),
		}
		parts := []accounting.Job{hourOn("a", 0), hourOn("b", 1), hourOn("c", 2)}[:1+random.IntN(3)]
		changes := slices.Concat(harmless, harmful)
		wantFine := true
		for range random.IntN(4) {
			n := random.IntN(len(changes))
			changes[n](&parts[random.IntN(len(parts))])
			wantFine = wantFine && n < len(harmless)
		}
		got := jobreport.EndingOf(&accounting.JoinHosts(parts)[0], nil)
		if (got.Outcome == jobreport.HardwareFine) != wantFine || driver.Printable(got.Message) != got.Message {
			t.Errorf("seed %d: got %q for %+v", seed, got, parts)
		}
	}
}

func TestLogBesideRecord(t *testing.T) {
	for _, c := range []struct {
		blame   joblog.Blame
		outcome jobreport.Outcome
		want    string
	}{
		{joblog.Hardware, jobreport.HardwareFine, "disagree: the log blames the hardware"},
		{joblog.Program, jobreport.CardFailed, "disagree: the log does not blame the hardware"},
		{joblog.Hardware, jobreport.WasReset, "disagree: the record shows a reset"},
		{joblog.Unknown, jobreport.CardFailed, "Go by the record"},
		{joblog.Hardware, jobreport.CardFailed, ""},
		{joblog.Hardware, jobreport.Unobserved, ""},
		{joblog.Program, jobreport.HardwareFine, ""},
	} {
		log := &joblog.Cause{Error: joblog.Error{Blame: c.blame}}
		cause := jobreport.CauseOf(log, &jobreport.Ending{Outcome: c.outcome})
		if (cause.Disagreement == nil) != (c.want == "") || !strings.Contains(cause.Report(), c.want) {
			t.Errorf("%s and %s: got %s", c.blame, c.outcome, cause.Report())
		}
	}
}

// given makes a job one that Slurm ran on so many nodes.
func given(job accounting.Job, nodes int) accounting.Job {
	job.SlurmNodes = nodes
	job.AllocatedDevices = []driver.Address{slot, "0000:ff:00.0"}
	job.AllocatedIPUSeconds = new(2 * job.Ended.Sub(job.Started).Seconds())
	return job
}

func TestAFailureBeforeARequeueDidNotEndTheJob(t *testing.T) {
	for _, host := range []string{"a", "b"} {
		first := given(hourOn("a", 3), 1)
		finding(3590, devicemgr.DeviceError)(&first)
		second := given(hourOn(host, 3), 1)
		second.ID = "second"
		second.Started = at(3720)
		second.Ended = new(at(3780))
		job := accounting.JoinHosts(accounting.MergeJobs([]accounting.Job{first, second}))[0]
		got := jobreport.EndingOf(&job, nil)
		if got.Outcome != jobreport.Troubled || !strings.Contains(got.Message, "ran again from 04:02:00 until 04:03:00") {
			t.Errorf("requeued to %s: got %v", host, got)
		}
		job.Findings = nil
		if report := jobreport.Report(&job); strings.Contains(report, "Ask for") || !strings.Contains(report, "Requeued") {
			t.Errorf("requeued to %s: got\n%s", host, report)
		}
	}
}

func TestSlurmsCountOfNodesSaysWhetherAHostIsLacking(t *testing.T) {
	silent := []telemetry.Gap{telemetry.NewGap("c", time.Time{}, at(9000), "no answer")}
	whole := given(hourOn("a", 3), 1)
	if got := jobreport.EndingOf(&whole, silent); got.Outcome != jobreport.HardwareFine {
		t.Errorf("with all of its hosts: got %v", got)
	}
	part := given(hourOn("a", 3), 2)
	if got := jobreport.EndingOf(&part, nil).Message; !strings.Contains(got, "on 2 hosts, and this answer has 1") {
		t.Errorf("with one of two hosts: got %q", got)
	}
}

func TestWhatLeavesAnEndingInDoubt(t *testing.T) {
	reboot := telemetry.NewGap("a", at(3600), at(3700), telemetry.WhyRebooted)
	restart := telemetry.NewGap("a", at(100), at(104), "stopped")
	for want, change := range map[string]change{
		"the host was restarted after it was last seen at 04:00:00": endsUnseen,
		"the SDK, which reports a card's errors, was failing":       func(j *accounting.Job) { j.SDKFailing = true },
		"The hardware was fine":                                     func(j *accounting.Job) { j.UnobservedSeconds = 4 },
	} {
		job := hourOn("a", 3)
		change(&job)
		if got := jobreport.EndingOf(&job, []telemetry.Gap{restart, reboot}).Message; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAdviceFitsWhatWasWasted(t *testing.T) {
	using := func(host string, share float64) accounting.Job {
		job := given(hourOn(host, 3), 0)
		job.IPUSeconds = 3600 * share
		if share == 0 {
			job.Devices = nil
			job.DeviceIDs = nil
		}
		return job
	}
	for want, parts := range map[string][]accounting.Job{
		"Ask for 1 IPU, not 2.":         {using("a", 1)},
		"for only 25% of their time":    {using("a", 0.25)},
		"Ask for 2 IPUs in all, not 4.": {using("a", 1), using("b", 1)},
		"Ask for fewer nodes":           {using("a", 1), using("b", 0)},
	} {
		if got := jobreport.Report(&accounting.JoinHosts(parts)[0]); !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
}
