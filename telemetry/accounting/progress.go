package accounting

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

const maxPIDs = 64

// progress is the tracker's state for a record that is still open.
type progress struct {
	telemetry.Moment           // of the last snapshot
	LastSeen         time.Time `json:"last_seen"` // the last snapshot that showed the job
	// Seconds is the time since the record began, and IdleSeconds the time since the job ended. They are sums of
	// intervals, so that a step of the clock does not change them.
	Seconds     float64 `json:"seconds"`
	IdleSeconds float64 `json:"idle_seconds,omitempty"`
	// UnseenSeconds is the part of UnobservedSeconds that has passed since LastSeen.
	UnseenSeconds float64      `json:"unseen_seconds,omitempty"`
	Uses          []deviceUse  `json:"uses"`
	Note          noteProgress `json:"note,omitzero"` // set only in the record of an allocation
}

// deviceUse is the tracker's state for one IPU that a job holds, or has just released.
type deviceUse struct {
	Address driver.Address   `json:"address"`
	Share   float64          `json:"share"`
	Codes   []devicemgr.Code `json:"codes,omitempty"` // the findings in the last snapshot
	// Watts is the last reading of the job's share of the power, which is UnmeasuredSeconds old. Before the first
	// reading, UnmeasuredSeconds counts from the attach.
	Watts             *float64 `json:"watts,omitempty"`
	UnmeasuredSeconds float64  `json:"unmeasured_seconds,omitempty"`
	// LastSeen is the last snapshot in which the job held the IPU, and UnseenSeconds is how long the IPU's use has
	// been unknown since.
	LastSeen      time.Time `json:"last_seen"`
	UnseenSeconds float64   `json:"unseen_seconds,omitempty"`
	// Released is set once the job has let go of the IPU, which was ReleasedSeconds ago.
	Released        bool    `json:"released,omitempty"`
	ReleasedSeconds float64 `json:"released_seconds,omitempty"`
}

// emptyJob returns an open record, whose ID is made from a text that no other record of the host has.
func emptyJob(step *interval, unique string) *Job {
	id := sha256.Sum256([]byte(step.after.HostName + " " + unique))
	return &Job{
		ID: hex.EncodeToString(id[:8]), Host: step.after.HostName, Simulated: step.after.Simulated,
		PIDs: []int{}, Findings: []JobFinding{}, Resets: []JobReset{}, progress: &progress{},
	}
}

// newJob returns the record of a job that is seen for the first time, with nothing charged yet.
func newJob(step *interval, seen *sighting) *Job {
	holder := seen.holder
	first := seen.devices[0].hold
	key := first.Job()
	job := emptyJob(step, fmt.Sprintf("%v %v %d", key, step.after.Boot, step.after.Time.UnixNano()))
	job.Kind = key.Kind
	job.Foreign = first.foreign
	job.AttachedFrom = Text(first.attachedFrom)
	job.SlurmJob = Text(holder.SlurmJob)
	job.Container = Text(holder.Container)
	job.PodUID = Text(holder.PodUID)
	job.Command = Text(holder.Command)

	secondsAgo, attachSeen := step.sawAttach(&seen.devices[0])
	job.Started = step.ago(secondsAgo)
	job.progress.Seconds = secondsAgo - step.seconds
	if boot := step.after.Boot; boot.ID != "" {
		job.Boot = telemetry.Boot{ID: boot.ID, Seconds: boot.Seconds - secondsAgo}
	}
	if attachSeen {
		return job
	}
	job.CountedFrom = job.Started
	if age, known := step.ageOf(holder); known && age > 0 {
		job.Started = step.ago(age)
	}
	if holder.Since.After(job.Started) && holder.Since.Before(job.CountedFrom) {
		job.Started = holder.Since.Round(time.Millisecond).UTC()
	}
	if !step.observed && step.seconds > 0 && job.UncountedSeconds() > step.seconds {
		job.Started = step.ago(step.seconds) // it was not there before the gap
	}
	job.UnobservedSeconds = job.UncountedSeconds()
	return job
}

// next returns the record as it is at the end of an interval, and leaves j as it was. If the snapshot does not show
// the job, seen is nil.
func (j *Job) next(step *interval, seen *sighting) *Job {
	job := j.advanced(step)
	progress := job.progress
	charge := charge{job: job, step: step}
	held := map[driver.Address]bool{}
	if seen != nil {
		job.identify(seen)
		if note := step.after.OwnerOf(seen.holder, seen.devices[0].Address); note != nil {
			job.takeNames(note)
		}
		for i := range seen.devices {
			held[seen.devices[i].Address] = true
			charge.hold(&seen.devices[i])
		}
	}
	for i := range progress.Uses {
		if use := &progress.Uses[i]; !held[use.Address] {
			charge.absent(use)
		}
	}
	charge.settle(seen != nil)
	job.addFindings(step)
	job.addResets(step)
	return job
}

// advanced returns a copy of an open record, with its times moved on to the end of an interval.
func (j *Job) advanced(step *interval) *Job {
	job := new(*j)
	progress := new(*j.progress)
	job.progress = progress
	progress.Moment = telemetry.Moment{Time: step.after.Time.Round(0), Boot: step.after.Boot}
	progress.Seconds += step.seconds
	progress.Uses = slices.Clone(progress.Uses)
	if step.clockStep != 0 && !progress.LastSeen.IsZero() && !j.isOfOtherBoot(step) {
		job.moveTimes(step.clockStep)
	}
	return job
}

// moveTimes dates a record by a clock that has been set. The newer clock is the likelier to be right, and the time
// from the record's start to its end stays true.
func (j *Job) moveTimes(step time.Duration) {
	times := []*time.Time{&j.Started, &j.Restarted, &j.CountedFrom}
	if j.Ended != nil {
		j.Ended = new(*j.Ended)
		times = append(times, j.Ended)
	}
	j.Findings = slices.Clone(j.Findings)
	for i := range j.Findings {
		times = append(times, &j.Findings[i].Time)
	}
	j.Resets = slices.Clone(j.Resets)
	for i := range j.Resets {
		times = append(times, &j.Resets[i].Time)
	}
	if j.progress != nil {
		times = append(times, &j.progress.LastSeen)
		for i := range j.progress.Uses {
			times = append(times, &j.progress.Uses[i].LastSeen)
		}
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(step).Round(time.Millisecond)
		}
	}
}

// identify notes the job's processes, and the names that may become known only after it was first seen.
func (j *Job) identify(seen *sighting) {
	holder := seen.holder
	for _, pid := range seen.pids {
		if len(j.PIDs) < maxPIDs && !slices.Contains(j.PIDs, pid) {
			j.PIDs = append(slices.Clip(j.PIDs), pid)
		}
	}
	j.nameUser(holder.User, holder.UID)
	j.Partition = cmp.Or(j.Partition, Text(seen.devices[0].Partition))
	j.PodNamespace = cmp.Or(j.PodNamespace, Text(holder.PodNamespace))
	j.PodName = cmp.Or(j.PodName, Text(holder.PodName))
	if j.Kind == Process && !holder.Started.IsZero() {
		j.ProcessStarted = holder.Started.UTC()
		j.ProcessStartSeconds = holder.StartSeconds
	}
}

// nameUser fills in the user, whose name may become known only after the uid.
func (j *Job) nameUser(user, uid string) {
	if user != "" && isUID(string(j.User)) {
		j.User = Text(user)
	}
	j.UID = cmp.Or(j.UID, Text(uid))
}

// end marks the job as ended, unless it is already. It never ends before it started, even if the clock was set back.
func (j *Job) end(at time.Time, unobserved bool) {
	if j.Ended != nil {
		return
	}
	if unobserved {
		at = j.progress.LastSeen
	}
	if at.Before(j.Started) {
		at = j.Started.Add(time.Duration(j.HeldSeconds * float64(time.Second)))
	}
	j.Ended = new(at.Round(time.Millisecond).UTC())
	j.EndUnobserved = unobserved
	j.UnobservedSeconds = max(j.UnobservedSeconds-j.progress.UnseenSeconds, 0)
	j.progress.UnseenSeconds = 0
}

// cutOff returns the finished record of a job that ended some time after it was last seen.
func (j *Job) cutOff() Job {
	job := *j
	job.progress = new(*j.progress)
	job.end(time.Time{}, true)
	return job.Finished()
}

// Finished returns the record as it is stored and shown: without the tracker's state, and with its figures rounded.
func (j *Job) Finished() Job {
	job := *j
	job.progress = nil
	if len(job.Parts) == 0 {
		job.Hosts = []string{job.Host}
	}
	round := func(value float64) float64 { return math.Round(value*1000) / 1000 }
	for _, value := range []*float64{
		&job.HeldSeconds, &job.IPUSeconds, &job.UnobservedSeconds, &job.MeasuredSeconds, &job.MeasuredIPUSeconds,
		&job.UtilizationIPUSeconds, &job.Boot.Seconds,
	} {
		*value = round(*value)
	}
	for _, value := range []**float64{
		&job.EnergyJoules, &job.PeakWatts, &job.PeakDieCelsius, &job.MeanUtilization, &job.AllocatedIPUSeconds,
	} {
		if *value != nil {
			*value = new(round(**value))
		}
	}
	if busy := job.Busy(); busy != nil {
		job.BusyIPUSeconds = new(round(*busy))
	}
	return job
}
