package jobreport_test

import (
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry/accounting"
)

func at(second int) time.Time { return time.Date(2027, 1, 2, 3, 0, second, 0, time.Local) }

func killedJob() *accounting.Job {
	const address = "0000:24:00.0"
	return &accounting.Job{
		Host: "ipu-07", Kind: accounting.SlurmJob, SlurmJob: "42427", User: "ada", Command: "python3",
		Started: at(0), Ended: new(at(604)), Devices: []driver.Address{address}, DeviceIDs: []int{3},
		HeldSeconds: 604, IPUSeconds: 604, UnobservedSeconds: 4,
		EnergyJoules: new(98250.0), MeasuredSeconds: 600, MeasuredIPUSeconds: 600,
		PeakWatts: new(181.2), PeakDieCelsius: new(99.0), MeanUtilization: new(0.91), UtilizationIPUSeconds: 604,
		Findings: []accounting.JobFinding{
			{Time: at(500), Address: address, Code: "hot", Message: "too hot"},
			{Time: at(598), Address: address, Code: "hot", Message: "too hot"},
		},
		Resets: []accounting.JobReset{{Time: at(606), Address: address, Result: resetlog.OK, User: "root", Killed: true}},
		Chart:  accounting.Chart{StepSeconds: 160, Watts: []accounting.Level{0, 90, accounting.NoLevel, 181}},
	}
}

func TestReport(t *testing.T) {
	const want = `User root reset IPU 3 at 03:10:06, which killed the job.

Slurm job 42427: python3, user ada, on ipu-07
  When         2027-01-02 03:00:00 to 03:10:04 (10m04s)
  Not observed 4s of the run
  IPUs         3 (0000:24:00.0), 0.17 IPU-hours
  Energy       27.29 Wh (98250 J), over 99% of the time
  Power        mean 164 W, peak 181 W
  Temperature  peak 99.0 °C
  Utilisation  mean 91%
  Busy         0.15 IPU-hours

Highest in each 2m40s
  Power        ▁▄·█

Findings and resets
  03:08:20  IPU 3  hot: too hot (2 times, last at 03:09:58)
  03:10:06  IPU 3  reset by root: ok; it killed this job
`
	if got := jobreport.Report(killedJob()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSummary(t *testing.T) {
	const want = "IPU 3 for 10m04s, 27.29 Wh over 99% of the time, mean 164 W, peak 181 W, 99 °C, 91% utilisation; " +
		"findings: hot, reset"
	if got := jobreport.Summary(killedJob()); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherPeoplesTextStaysText(t *testing.T) {
	job := killedJob()
	job.Command = "\x1b[2J"
	job.Resets[0].Message = "\x1b[2J"
	if report := jobreport.Report(job); strings.Contains(report, "\x1b") {
		t.Errorf("got %q", report)
	}
}
