package telemetry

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
)

const maxPIDs = 64

// JobProgress is the tracker's state for a record that is still open.
type JobProgress struct {
	Time     time.Time `json:"time"`      // of the last snapshot
	LastSeen time.Time `json:"last_seen"` // the last snapshot that showed the job
	// Seconds is the time since the record began, and IdleSeconds the time since the job ended. They are sums of
	// intervals, so that a step of the clock does not change them.
	Seconds     float64 `json:"seconds"`
	IdleSeconds float64 `json:"idle_seconds,omitempty"`
	// UnseenSeconds is the part of UnobservedSeconds that has passed since LastSeen.
	UnseenSeconds float64     `json:"unseen_seconds,omitempty"`
	Uses          []DeviceUse `json:"uses"`
}

// DeviceUse is the tracker's state for one IPU that a job holds, or has just released.
type DeviceUse struct {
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

// newJob returns the record of a job that is seen for the first time, with nothing charged yet.
func newJob(step *interval, seen *sighting) *Job {
	holder := seen.holder
	key := JobOf(holder)
	job := &Job{
		Host: step.after.HostName, Simulated: step.after.Simulated, Kind: key.Kind,
		SlurmJob: Text(holder.SlurmJob), Container: Text(holder.Container), PodUID: Text(holder.PodUID),
		Command: Text(holder.Command), PIDs: []int{}, Findings: []JobFinding{}, Resets: []JobReset{},
		Progress: &JobProgress{},
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%s %v %d", job.Host, key, step.after.Time.UnixNano()))
	job.ID = hex.EncodeToString(id[:8])

	secondsAgo, attachSeen := step.sawAttach(&seen.devices[0])
	job.Started = step.ago(secondsAgo)
	job.Progress.Seconds = secondsAgo - step.seconds
	if attachSeen {
		return job
	}
	job.CountedFrom = job.Started
	if earliest := cmp.Or(holder.Since, holder.Started); !earliest.IsZero() && earliest.Before(job.Started) {
		job.Started = earliest.Round(time.Millisecond).UTC()
	}
	if !step.observed && job.Started.Before(step.start) && step.start.Before(job.CountedFrom) {
		job.Started = step.ago(step.seconds) // it was not there before the gap
	}
	job.UnobservedSeconds = job.UncountedSeconds()
	return job
}

// continuedBy reports whether a holder with the job's key belongs to it, and is not a new process with its pid.
// A step of the clock shifts the start time of every process, so another start time alone does not prove that.
func (j *Job) continuedBy(holder *driver.Holder, now time.Time) bool {
	const startPrecision = 2 * time.Second
	if j.Kind != Process || holder.Started.IsZero() || j.ProcessStarted.IsZero() {
		return true
	}
	if holder.Started.Sub(j.ProcessStarted).Abs() <= startPrecision {
		return true
	}
	if holder.Command != string(j.Command) {
		return false
	}
	olderBy := now.Sub(holder.Started) - j.Progress.LastSeen.Sub(j.ProcessStarted)
	startedSinceLastSeen := holder.Started.After(j.Progress.LastSeen.Add(-startPrecision))
	return !startedSinceLastSeen || olderBy >= 0 && olderBy <= devicemgr.MaxAge
}

// next returns the record as it is at the end of an interval, and leaves j as it was. If the snapshot does not show
// the job, seen is nil.
func (j *Job) next(step *interval, seen *sighting) *Job {
	job := new(*j)
	progress := new(*j.Progress)
	job.Progress = progress
	progress.Time = step.after.Time.Round(0)
	progress.Seconds += step.seconds
	progress.Uses = slices.Clone(progress.Uses)

	charge := charge{job: job, step: step}
	held := map[driver.Address]bool{}
	if seen != nil {
		job.identify(seen)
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

// identify notes the job's processes, and the names that may become known only after it was first seen.
func (j *Job) identify(seen *sighting) {
	holder := seen.holder
	for _, pid := range seen.pids {
		if len(j.PIDs) < maxPIDs && !slices.Contains(j.PIDs, pid) {
			j.PIDs = append(slices.Clip(j.PIDs), pid)
		}
	}
	if holder.User != "" && (j.User == "" || isUID(string(j.User))) {
		j.User = Text(holder.User)
	}
	j.PodNamespace = cmp.Or(j.PodNamespace, Text(holder.PodNamespace))
	j.PodName = cmp.Or(j.PodName, Text(holder.PodName))
	if j.Kind == Process && !holder.Started.IsZero() {
		j.ProcessStarted = holder.Started.UTC()
	}
}

// isUID reports whether a user is shown by number, as it is until the user directory has answered.
func isUID(user string) bool {
	return !slices.ContainsFunc([]byte(user), func(c byte) bool { return c < '0' || c > '9' })
}

// end marks the job as ended, unless it is already. It never ends before it started, even if the clock was set back.
func (j *Job) end(at time.Time, unobserved bool) {
	if j.Ended != nil {
		return
	}
	if unobserved {
		at = j.Progress.LastSeen
	}
	if at.Before(j.Started) {
		at = j.Started.Add(time.Duration(j.HeldSeconds * float64(time.Second)))
	}
	j.Ended = new(at.Round(time.Millisecond).UTC())
	j.EndUnobserved = unobserved
	j.UnobservedSeconds = max(j.UnobservedSeconds-j.Progress.UnseenSeconds, 0)
	j.Progress.UnseenSeconds = 0
}

// finish returns the record as it is stored and shown: without the tracker's state, and with its figures rounded.
func (j *Job) finish() Job {
	job := *j
	job.Progress = nil
	round := func(value float64) float64 { return math.Round(value*1000) / 1000 }
	for _, value := range []*float64{
		&job.HeldSeconds, &job.IPUSeconds, &job.UnobservedSeconds, &job.MeasuredSeconds, &job.MeasuredIPUSeconds,
		&job.UtilizationIPUSeconds,
	} {
		*value = round(*value)
	}
	for _, value := range []**float64{&job.EnergyJoules, &job.PeakWatts, &job.PeakDieCelsius, &job.MeanUtilization} {
		if *value != nil {
			*value = new(round(**value))
		}
	}
	return job
}
