package accounting

import (
	"cmp"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
)

// An allocation has a record of its own, beside those of the job's holders, and MergeJobs joins them. Its time comes
// from the scheduler's note, so it is right even if nothing watched. It lists the IPUs that the job opened, but is
// charged nothing for them. It has the findings of all its IPUs, since a job can fail for one that it could not open.

// noteProgress is the tracker's state for the record of an allocation.
type noteProgress struct {
	ID    string `json:"id"`
	Alias string `json:"alias,omitempty"`
	// Seconds is how long the allocation has lasted. Settled says that it is over, and that its note has no more to tell.
	Seconds float64 `json:"seconds"`
	Settled bool    `json:"settled,omitempty"`
	// LastHeld is what Seconds was when the job was last seen to hold one of the IPUs.
	LastHeld float64 `json:"last_held,omitempty"`
	// ListedSeconds is the time since a snapshot first had the note.
	ListedSeconds float64 `json:"listed_seconds,omitempty"`
}

// IsAllocation reports whether the record has the time for which a scheduler gave the job its IPUs.
func (j *Job) IsAllocation() bool { return j.AllocatedIPUSeconds != nil }

// AllocatedSeconds returns for how long the job had each of the IPUs that it was given, or 0 if that is not known.
func (j *Job) AllocatedSeconds() float64 {
	if !j.IsAllocation() || len(j.AllocatedDevices) == 0 {
		return 0
	}
	return *j.AllocatedIPUSeconds / float64(len(j.AllocatedDevices))
}

// SettledNotes returns the ids of the allocations whose notes are no longer needed, once these records are saved.
func (records OpenRecords) SettledNotes() (ids []string) {
	for i := range records {
		if state := records[i].progress; state != nil && state.Note.Settled {
			ids = append(ids, state.Note.ID)
		}
	}
	return ids
}

// observeAllocations returns the records that are now finished. One stays open for as long as its note is listed, so
// that no note makes two records.
func (t *Tracker) observeAllocations(step *interval) (finished []Job) {
	t.watchedSeconds += step.seconds
	if !step.observed {
		t.watchedSeconds = 0
	}
	notes := make(map[string]*allocation.Allocation, len(step.after.Allocations))
	for i := range step.after.Allocations {
		note := &step.after.Allocations[i]
		isAnonymous := note.Scheduler() == ""
		if !isAnonymous && (notes[note.ID] == nil || note.HasEnded()) {
			notes[note.ID] = note
		}
	}
	open := make(map[string]*Job, len(notes))
	for id, before := range t.allocated {
		job := before.nextOfAllocation(step, notes[id], t.watchedSeconds)
		if notes[id] == nil && job.progress.IdleSeconds > keepOpenSeconds {
			finished = append(finished, job.Finished())
			continue
		}
		open[id] = job
	}
	for id, note := range notes {
		if open[id] == nil {
			open[id] = newAllocationRecord(step, note).nextOfAllocation(step, note, t.watchedSeconds)
		}
	}
	t.allocated = open
	return finished
}

func newAllocationRecord(step *interval, note *allocation.Allocation) *Job {
	job := emptyJob(step, "allocation "+note.ID)
	job.Kind = KubernetesPod
	if note.SlurmJob != "" {
		job.Kind = SlurmJob
	}
	job.SlurmJob = Text(note.SlurmJob)
	job.Devices = []driver.Address{}
	job.DeviceIDs = []int{}
	job.progress.Note = noteProgress{ID: note.ID, Alias: note.SlurmAlias}
	job.Started = step.dateOf(note, note.Began)
	if note.Boot != "" {
		job.Boot = telemetry.Boot{ID: note.Boot, Seconds: note.Began.Seconds}
	}
	return job
}

// nextOfAllocation returns the record as it is at the end of an interval, and leaves j as it was. If the snapshot does
// not list the allocation, note is nil. A note can come late, as after a slow prolog, and the last watchedSeconds
// still count as observed.
func (j *Job) nextOfAllocation(step *interval, note *allocation.Allocation, watchedSeconds float64) *Job {
	job := j.advanced(step)
	state := job.progress
	secondsBefore := state.Note.Seconds
	if j.IsAllocation() { // A new record is none yet.
		state.Note.ListedSeconds += step.seconds
	}
	if note != nil {
		job.takeNames(note)
		job.takeTimes(step, note)
		job.addAllocatedResets(step)
	} else if job.Ended == nil {
		job.endUnlisted(step)
	}
	job.AllocatedIPUSeconds = new(state.Note.Seconds * float64(len(job.AllocatedDevices)))
	unobserved := state.Note.Seconds - secondsBefore
	if job.watchAllocated(step) {
		unobserved = max(unobserved-watchedSeconds-lookJitterSeconds, 0)
	}
	job.UnobservedSeconds = min(max(job.UnobservedSeconds+unobserved, j.UnobservedSeconds), state.Note.Seconds)
	if job.Ended == nil {
		job.addOpened(step, note)
		state.IdleSeconds = 0
	} else {
		state.IdleSeconds += min(step.seconds, keepOpenSeconds/2) // A note may still come after a long gap.
	}
	job.addFindings(step)
	return job
}

// lookJitterSeconds is how much earlier than the last look a note may be dated that only this look has found.
const lookJitterSeconds = 3

// takeNames fills in what the scheduler knows of a job.
func (j *Job) takeNames(note *allocation.Allocation) {
	j.SlurmAccount = Text(note.SlurmAccount)
	j.SlurmArray = Text(note.SlurmArray)
	j.SlurmName = Text(note.SlurmName)
	j.SlurmNodes = note.SlurmNodes
	j.PodNamespace = cmp.Or(j.PodNamespace, Text(note.PodNamespace))
	j.PodName = cmp.Or(j.PodName, Text(note.PodName))
	j.AllocatedDevices = note.Devices
	if j.progress.Note.ID != "" {
		j.nameUser(note.User, note.UID)
	}
}

// takeTimes makes the record last as long as its note says.
func (j *Job) takeTimes(step *interval, note *allocation.Allocation) {
	state := &j.progress.Note
	if !note.HasEnded() {
		if !state.Settled {
			now := allocation.Moment{Time: step.after.Time, Seconds: step.after.Boot.Seconds}
			state.Seconds = secondsBetween(note.Began, now)
			j.progress.LastSeen = j.progress.Time
			j.Ended = nil
			j.EndUnobserved = false
		}
		return
	}
	seconds := secondsBetween(note.Began, note.Ended)
	if note.EndUnobserved {
		seconds = max(seconds, state.LastHeld)
	}
	if note.EndUnobserved && note.Boot != step.after.Boot.ID {
		seconds = max(seconds, state.Seconds) // We may have seen it later than the scheduler did.
	}
	state.Settled = true
	j.endAllocation(seconds, note.EndUnobserved)
}

// endUnlisted ends an allocation whose end no note has told, as in a recording or after a reboot.
func (j *Job) endUnlisted(step *interval) {
	seconds := j.progress.Note.Seconds
	if step.observed {
		seconds += step.seconds / 2
	}
	j.progress.Note.Settled = step.rebooted
	j.endAllocation(seconds, !step.observed)
}

func (j *Job) endAllocation(seconds float64, unobserved bool) {
	j.progress.Note.Seconds = seconds
	j.Ended = new(j.Started.Add(telemetry.DurationOf(seconds)).Round(time.Millisecond))
	j.EndUnobserved = unobserved
}

// watchAllocated chooses the IPUs whose findings are the job's. It reports whether their use was observed.
func (j *Job) watchAllocated(step *interval) (observed bool) {
	state := j.progress
	observed = step.observed
	for _, address := range j.AllocatedDevices {
		if d := step.devices[address]; d != nil && !d.HoldersKnown() && !d.Has(devicemgr.Lost) {
			observed = false
		}
		if !slices.ContainsFunc(state.Uses, func(use deviceUse) bool { return use.Address == address }) {
			state.Uses = append(state.Uses, deviceUse{Address: address})
		}
	}
	for i := range state.Uses {
		use := &state.Uses[i]
		use.ReleasedSeconds = 0
		if j.Ended != nil {
			use.ReleasedSeconds = step.after.Time.Sub(*j.Ended).Abs().Seconds()
		}
		// What is found after a reboot, or under the next job, says nothing of this one.
		other := step.after.AllocationOf(use.Address)
		if j.Ended != nil && (j.isOfOtherBoot(step) || other != nil && !other.HasEnded()) {
			use.ReleasedSeconds += keepOpenSeconds
		}
	}
	return observed
}

func (j *Job) isOfOtherBoot(step *interval) bool {
	return j.Boot.ID != "" && j.Boot.ID != step.after.Boot.ID
}

// addOpened lists the IPUs that the job's processes hold. Only they show a Kubernetes pod's user.
func (j *Job) addOpened(step *interval, note *allocation.Allocation) {
	for _, address := range note.Devices {
		d := step.devices[address]
		if d == nil {
			continue
		}
		i := slices.IndexFunc(d.Holders, func(holder driver.Holder) bool { return note.Owns(&holder, address) })
		if i < 0 {
			// The last job's processes may still be leaving when this one begins.
			isSettled := j.progress.Note.ListedSeconds > devicemgr.MaxAge.Seconds()
			j.HeldByOthers = j.HeldByOthers || len(d.Holders) > 0 && isSettled
			continue
		}
		holder := &d.Holders[i]
		j.progress.Note.LastHeld = j.progress.Note.Seconds
		j.addDevice(address, d.ID)
		j.SetCard(address, step.after.SerialOf(d), d.BoardIndex)
		j.PodUID = cmp.Or(j.PodUID, Text(holder.PodUID))
		j.Command = cmp.Or(j.Command, Text(holder.Command))
		if j.UID == "" || string(j.UID) == holder.UID {
			j.nameUser(holder.User, holder.UID)
		} else if holder.UID != "" {
			j.HeldByOthers = true
		}
	}
}

// slurmNumberOf returns the number of a Slurm job whose cgroup may be named by an opaque id.
func (t *Tracker) slurmNumberOf(name string) string {
	if isUID(name) {
		return name
	}
	for _, job := range t.allocated {
		if job.progress.Note.Alias == name {
			return string(job.SlurmJob)
		}
	}
	return name
}

// dateOf dates a moment of an allocation by the clock as it is now, if that can be done.
func (i *interval) dateOf(note *allocation.Allocation, moment allocation.Moment) time.Time {
	boot := i.after.Boot
	if note.Boot == boot.ID && moment.Seconds > 0 && boot.Seconds > 0 {
		return i.ago(boot.Seconds - moment.Seconds)
	}
	return moment.Time.Round(time.Millisecond).UTC()
}

func secondsBetween(from, to allocation.Moment) float64 {
	if from.Seconds > 0 && to.Seconds > 0 {
		return max(to.Seconds-from.Seconds, 0)
	}
	return max(to.Time.Sub(from.Time).Seconds(), 0)
}
