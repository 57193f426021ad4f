package jobexec

import (
	"context"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const (
	// A command is watched closely at first, so that a short one is not missed.
	closePeriod = 100 * time.Millisecond
	closeFor    = 10 * time.Second
	usualPeriod = time.Second

	// explainLimit is how long the report on a failed command waits for the SDK, and for a reset to end.
	explainLimit = 10 * time.Second

	// ownJob stands in for the Slurm job of the command's processes, so that the tracker takes them as one job.
	// No real name has a control character.
	ownJob = "\x00gc-run exec"
)

// Follower works out what one command and its descendants use.
type Follower struct {
	Host Host
	// Owns reports whether a holder is the command or one of its descendants.
	Owns func(holder driver.Holder) bool
	// OnHeld, if set, is told after each look which IPUs the command holds.
	OnHeld func(held []driver.Address)
	// Gaps are the times in which the command was not observed.
	Gaps []telemetry.Gap

	tracker  accounting.Tracker
	finished []accounting.Job
	first    *driver.Holder // the first of the command's processes that held an IPU
	last     *telemetry.Snapshot
}

// Follow watches the host from a snapshot that was taken before the command started, until the command has ended.
func (f *Follower) Follow(ctx context.Context, before *telemetry.Snapshot, ended <-chan struct{}) {
	f.tracker.Pace = usualPeriod
	f.observe(before, nil)
	began := time.Now()
	for running := true; running; {
		period := usualPeriod
		if time.Since(began) < closeFor {
			period = closePeriod
		}
		select {
		case <-time.After(period):
		case <-ended:
			running = false
		}
		f.observe(f.Host.Look(ctx, driver.Changes))
	}
}

// LookForCause is called after a command has failed. The fault that ended it may show only in the SDK's next answer,
// and a reset that killed it is logged only when it is over.
func (f *Follower) LookForCause(ctx context.Context) {
	const resetStart = 300 * time.Millisecond // from killing a holder to showing the IPU as being reset
	ctx, cancel := context.WithTimeout(ctx, explainLimit)
	defer cancel()
	if f.first == nil {
		return
	}
	deadline.Sleep(ctx, resetStart)
	f.observe(f.Host.Survey(ctx))
	own := f.Job().Devices
	resetting := func(d devicemgr.Device) bool { return d.Resetting && slices.Contains(own, d.Address) }
	for slices.ContainsFunc(f.last.Devices, resetting) && deadline.Sleep(ctx, closePeriod) {
		f.observe(f.Host.Look(ctx, driver.Changes))
	}
}

// observe passes a snapshot to the tracker. A snapshot that failed leaves a gap, which the tracker accounts for.
func (f *Follower) observe(s *telemetry.Snapshot, err error) {
	if err != nil {
		return
	}
	if f.last != nil {
		if gap := telemetry.GapBefore(s, f.last.Moment(), usualPeriod, "gc-run was stopped, or could not look"); gap != nil {
			f.Gaps = append(f.Gaps, *gap)
		}
	}
	f.last = s
	var held []driver.Address
	marked := *s
	marked.Allocations = nil // The report is of the command, and not of the job around it.
	marked.Devices = slices.Clone(s.Devices)
	for i := range marked.Devices {
		d := &marked.Devices[i]
		if !slices.ContainsFunc(d.Holders, f.Owns) {
			continue
		}
		held = append(held, d.Address)
		d.Holders = slices.Clone(d.Holders)
		for h, holder := range d.Holders {
			if !f.Owns(holder) {
				continue
			}
			if f.first == nil {
				f.first = &holder
			}
			// A command is one job, even if some of its processes run as another user.
			d.Holders[h].SlurmJob = ownJob
			d.Holders[h].UID = f.first.UID
			if holder.UID != f.first.UID {
				d.Holders[h].User = f.first.User
			}
		}
	}
	if f.OnHeld != nil {
		f.OnHeld(held)
	}
	for _, job := range f.tracker.Observe(&marked) {
		// Until the command attaches, the other jobs may explain why it could not.
		if job.SlurmJob == ownJob || f.first == nil && len(f.finished) < 100 {
			f.finished = append(f.finished, job)
		}
	}
}

func (f *Follower) jobs() []accounting.Job {
	return accounting.MergeJobs(slices.Concat(f.finished, f.tracker.Running()))
}

// Job returns the command's record, or nil if it was not seen to hold an IPU.
func (f *Follower) Job() *accounting.Job {
	for _, job := range f.jobs() {
		if job.SlurmJob == ownJob {
			job.SlurmJob = accounting.Text(f.first.SlurmJob)
			job.Kind = accounting.JobOf(f.first).Kind
			return &job
		}
	}
	return nil
}

// EndedJobs returns other jobs that held IPUs while the command ran, and no longer do.
func (f *Follower) EndedJobs() []accounting.Job {
	return slices.DeleteFunc(f.jobs(), func(job accounting.Job) bool { return job.SlurmJob == ownJob || job.Ended == nil })
}

// Last returns the last snapshot.
func (f *Follower) Last() *telemetry.Snapshot { return f.last }
