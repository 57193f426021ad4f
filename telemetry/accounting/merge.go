package accounting

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"example.com/gctools/telemetry"
)

// maxNamesakes is how many jobs of one name can go on side by side, as the users of one container do.
const maxNamesakes = 256

// MergeJobs returns one record for each job, oldest first and without the tracker's state. It joins the records of a
// job that released its IPUs and attached again later. Of records with one ID, it takes the last.
func MergeJobs(records []Job) []Job {
	last := make(map[string]int, len(records))
	for i := range records {
		last[records[i].ID] = i
	}
	jobs := make([]Job, 0, len(last))
	for i := range records {
		if records[i].ID == "" || last[records[i].ID] == i {
			jobs = append(jobs, records[i])
		}
	}
	SortJobs(jobs)
	// The records of one job are joined in their true order, which their times do not give if the clock was set back.
	slices.SortStableFunc(jobs, func(a, b Job) int {
		return cmp.Or(cmp.Compare(a.Boot.ID, b.Boot.ID), cmp.Compare(a.Boot.Seconds, b.Boot.Seconds))
	})

	merged := jobs[:0]
	latest := make(map[hostKey][]int, len(jobs)) // for each name, the positions in merged of its last few jobs
	for _, job := range jobs {
		key := job.hostKey()
		candidates := latest[key]
		if n := slices.IndexFunc(candidates, func(i int) bool { return merged[i].SameJob(&job) }); n >= 0 {
			merged[candidates[n]].extend(&job)
			continue
		}
		latest[key] = append(candidates[max(len(candidates)-maxNamesakes, 0):], len(merged))
		merged = append(merged, job)
	}
	for i := range merged {
		merged[i] = merged[i].Finished()
	}
	SortJobs(merged)
	return merged
}

// A hostKey is the same for all the records of one job, but also for other jobs of that name.
type hostKey struct {
	host string
	JobKey
}

func (j *Job) hostKey() hostKey { return hostKey{j.Host, j.key().stable().withoutUser()} }

var nameSeed = maphash.MakeSeed()

// NameHash is equal, within one process, for any records that MergeJobs might join. So a caller with many records can
// merge those of each hash by themselves.
func (j *Job) NameHash() uint64 { return maphash.Comparable(nameSeed, j.hostKey()) }

// A Position is the part of a record by which records are sorted.
type Position struct {
	started   time.Time
	deviceIDs []int
	id        string
}

// Position returns the record's place among others.
func (j *Job) Position() Position { return Position{j.Started, j.DeviceIDs, j.ID} }

// Compare puts the earlier start first.
func (p Position) Compare(other Position) int {
	return cmp.Or(p.started.Compare(other.started), slices.Compare(p.deviceIDs, other.deviceIDs), cmp.Compare(p.id, other.id))
}

// extend adds a later record of the same job. If the clock was set between the two, the later one's clock counts.
func (j *Job) extend(later *Job) {
	offset := j.offsetOf(later)
	j.progress = nil // It is shared with the tracker, and a merged record has none.
	if step := later.FirstCounted().Sub(j.FirstCounted()) - offset; step.Abs() >= telemetry.MinClockStep {
		j.moveTimes(step)
	}
	if j.Boot.ID == "" && later.Boot.ID != "" {
		j.Boot = telemetry.Boot{ID: later.Boot.ID, Seconds: later.Boot.Seconds - offset.Seconds()}
	}
	j.Chart = j.Chart.followedBy(later.Chart, offset.Seconds())
	j.Ended = later.Ended
	j.EndUnobserved = later.EndUnobserved
	j.UID = cmp.Or(j.UID, later.UID)
	if isUID(string(j.User)) {
		j.User = cmp.Or(later.User, j.User)
	}
	j.PodNamespace = cmp.Or(j.PodNamespace, later.PodNamespace)
	j.PodName = cmp.Or(j.PodName, later.PodName)
	for _, pid := range later.PIDs {
		if len(j.PIDs) < maxPIDs && !slices.Contains(j.PIDs, pid) {
			j.PIDs = append(slices.Clip(j.PIDs), pid)
		}
	}
	j.addDevicesOf(later)

	j.HeldSeconds += later.HeldSeconds
	j.IPUSeconds += later.IPUSeconds
	j.UnobservedSeconds += later.UnobservedSeconds
	j.EnergyJoules = sumOf(j.EnergyJoules, later.EnergyJoules)
	j.MeasuredSeconds += later.MeasuredSeconds
	j.MeasuredIPUSeconds += later.MeasuredIPUSeconds
	j.PeakWatts = higherOf(j.PeakWatts, later.PeakWatts)
	j.PeakDieCelsius = higherOf(j.PeakDieCelsius, later.PeakDieCelsius)
	j.addUtilization(later.MeanUtilization, later.UtilizationIPUSeconds)

	j.EventsOmitted += later.EventsOmitted
	for _, finding := range later.Findings {
		j.Findings = appendEvent(j.Findings, finding, &j.EventsOmitted)
	}
	for _, reset := range later.Resets {
		j.Resets = appendEvent(j.Resets, reset, &j.EventsOmitted)
	}
}

// FirstCounted returns the time at which the job's figures and its chart begin.
func (j *Job) FirstCounted() time.Time {
	return cmp.Or(j.CountedFrom, j.Started)
}

// LastCounted returns when the job ended or, if it is running, the time up to which its figures count.
func (j *Job) LastCounted() time.Time {
	var end time.Time
	switch {
	case j.Ended != nil:
		end = *j.Ended
	case j.progress != nil:
		end = j.progress.Time
	}
	end = cmp.Or(end, j.Started.Add(telemetry.DurationOf(j.HeldSeconds)))
	if end.Before(j.Started) { // the clock was set back
		return j.Started
	}
	return end
}
