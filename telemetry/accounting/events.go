package accounting

import (
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

const maxJobEvents = 100

// addFindings adds the findings that are new on the job's IPUs. A fault that kills a job often shows only in the
// SDK's next answer, so an IPU is watched for devicemgr.MaxAge after its release, unless another job has taken it.
func (j *Job) addFindings(step *interval) {
	for i := range j.progress.Uses {
		use := &j.progress.Uses[i]
		d := step.devices[use.Address]
		if d == nil || use.ReleasedSeconds > devicemgr.MaxAge.Seconds() || j.heldOtherCard(d.Address, d.Serial) {
			continue
		}
		j.SDKFailing = step.after.Has(devicemgr.SDKUnavailable) && !d.InSDK
		if use.ReleasedSeconds > 0 && (d.Use == driver.Busy || d.Resetting) {
			continue
		}
		var codes []devicemgr.Code
		for _, finding := range d.Findings {
			codes = append(codes, finding.Code)
			if !slices.Contains(use.Codes, finding.Code) {
				event := JobFinding{Time: step.ago(0), Address: d.Address, Code: finding.Code, Message: finding.Message}
				j.Findings = appendEvent(j.Findings, event, &j.EventsOmitted)
			}
		}
		use.Codes = codes
	}
}

// addResets adds the resets that began while the job held the IPU, or that killed one of its processes.
func (j *Job) addResets(step *interval) {
	for i := range step.resets {
		entry := &step.resets[i]
		u := slices.IndexFunc(j.progress.Uses, func(use deviceUse) bool { return use.Address == entry.Address })
		if u < 0 || j.heldOtherCard(entry.Address, entry.Serial) {
			continue
		}
		killed := slices.ContainsFunc(entry.Killed, func(holder driver.Holder) bool {
			age, known := step.ageOf(&holder)
			use := &j.progress.Uses[u]
			hasOnlyThePID := known && use.Released && step.ago(age).After(use.LastSeen)
			return slices.Contains(j.PIDs, holder.PID) && !hasOnlyThePID ||
				j.Kind != Process && JobOf(&holder).stable() == j.key().stable()
		})
		if killed || entry.Time.After(j.Started) && j.progress.Uses[u].heldDuring(entry, step) {
			event := newJobReset(entry)
			event.Killed = killed
			j.Resets = appendEvent(j.Resets, event, &j.EventsOmitted)
		}
	}
}

// addAllocatedResets adds the resets of an allocation's IPUs, except for those of Slurm's prolog and epilog. The prolog
// resets before it writes the note, and the epilog after it has ended it.
func (j *Job) addAllocatedResets(step *interval) {
	listed := step.ago(j.progress.Note.ListedSeconds)
	for i := range step.resets {
		entry := &step.resets[i]
		began := entry.Time.Add(-telemetry.DurationOf(entry.Seconds))
		isWithin := began.After(listed) && (j.Ended == nil || began.Before(*j.Ended))
		if isWithin && entry.Result != resetlog.Refused && slices.Contains(j.AllocatedDevices, entry.Address) {
			event := newJobReset(entry)
			event.Unheld = true // If it was held, the holder's record has the reset too, and that counts.
			j.Resets = appendEvent(j.Resets, event, &j.EventsOmitted)
		}
	}
}

func newJobReset(entry *resetlog.Entry) JobReset {
	return JobReset{
		Time: entry.Time.Round(time.Millisecond).UTC(), Address: entry.Address, Result: entry.Result, User: entry.Who(),
		Message: Text(entry.Message),
	}
}

// heldDuring reports whether the job held the IPU when a reset began. A refusal in the interval in which the job left
// shows that it was still there, unless another job has taken the IPU.
func (u *deviceUse) heldDuring(entry *resetlog.Entry, step *interval) bool {
	began := entry.Time.Add(-telemetry.DurationOf(entry.Seconds))
	if !u.Released || !began.After(u.LastSeen) {
		return true
	}
	d := step.devices[u.Address]
	return entry.Result == resetlog.Refused && u.ReleasedSeconds == 0 && d != nil && d.Use != driver.Busy
}

// appendEvent returns a copy of the list with the event added. A full list loses its middle event.
func appendEvent[E any](events []E, event E, omitted *int) []E {
	if len(events) < maxJobEvents {
		return append(slices.Clip(events), event)
	}
	*omitted++
	return slices.Concat(events[:maxJobEvents/2], events[maxJobEvents/2+1:], []E{event})
}
