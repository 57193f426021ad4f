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

// NameHash is equal, within one process, for any records that MergeJobs and JoinHosts might join. So a caller with many
// records can merge those of each hash by themselves.
func (j *Job) NameHash() uint64 {
	key := j.hostKey()
	if j.Kind == SlurmJob {
		key.host = ""
	}
	return maphash.Comparable(nameSeed, key)
}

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
	for _, pid := range later.PIDs {
		if len(j.PIDs) < maxPIDs && !slices.Contains(j.PIDs, pid) {
			j.PIDs = append(slices.Clip(j.PIDs), pid)
		}
	}
	j.addEventsOf(later)
	j.addDevicesOf(later)
	for _, address := range later.AllocatedDevices {
		if !slices.Contains(j.AllocatedDevices, address) {
			j.AllocatedDevices = append(slices.Clip(j.AllocatedDevices), address)
		}
	}
	j.Container = cmp.Or(j.Container, later.Container)
	j.HeldSeconds += later.HeldSeconds
	j.MeasuredSeconds += later.MeasuredSeconds
	j.PeakWatts = higherOf(j.PeakWatts, later.PeakWatts)
	j.addFigures(later, offset)
}

// addEventsOf adds the events of a later record. An allocation has seen the findings of its holders already.
func (j *Job) addEventsOf(later *Job) {
	earlier := j.Findings
	for _, finding := range later.Findings {
		watched := j.IsAllocation() && !later.IsAllocation() && (j.Ended == nil || finding.Time.Before(*j.Ended))
		isSame := func(seen JobFinding) bool {
			return seen.Address == finding.Address && seen.Code == finding.Code && (watched || seen.Time.Equal(finding.Time))
		}
		if !slices.ContainsFunc(earlier, isSame) {
			j.Findings = appendEvent(j.Findings, finding, &j.EventsOmitted)
		}
	}
	for _, reset := range later.Resets {
		i := slices.IndexFunc(j.Resets, func(seen JobReset) bool {
			return seen.Unheld != reset.Unheld && seen.Address == reset.Address && seen.Time.Equal(reset.Time)
		})
		if i < 0 {
			j.Resets = appendEvent(j.Resets, reset, &j.EventsOmitted)
		} else if !reset.Unheld {
			j.Resets = slices.Replace(slices.Clone(j.Resets), i, i+1, reset)
		}
	}
	j.sortEvents()
}

func (j *Job) sortEvents() {
	j.Findings = slices.Clone(j.Findings)
	slices.SortStableFunc(j.Findings, func(a, b JobFinding) int { return a.Time.Compare(b.Time) })
	j.Resets = slices.Clone(j.Resets)
	slices.SortStableFunc(j.Resets, func(a, b JobReset) int { return a.Time.Compare(b.Time) })
}

// addFigures adds what is added in the same way whether the later record is of the same host or of another.
func (j *Job) addFigures(later *Job, offset time.Duration) {
	j.Chart = j.Chart.followedBy(later.Chart, offset.Seconds())
	if j.isRestartedBy(later) {
		j.Restarted = later.Started
	}
	if later.Restarted.After(j.Restarted) {
		j.Restarted = later.Restarted
	}
	overlaps := j.Ended == nil || later.Started.Before(*j.Ended)
	if overlaps {
		j.UnobservedSeconds = max(j.UnobservedSeconds, later.UnobservedSeconds)
	} else {
		j.UnobservedSeconds += later.UnobservedSeconds
	}
	if j.Ended != nil && (later.Ended == nil || !later.Ended.Before(*j.Ended)) {
		j.Ended = later.Ended
		j.EndUnobserved = later.EndUnobserved
		j.SDKFailing = later.SDKFailing
	}

	j.nameUser(string(later.User), string(later.UID))
	j.Command = cmp.Or(j.Command, later.Command)
	j.Partition = cmp.Or(j.Partition, later.Partition)
	j.AttachedFrom = cmp.Or(j.AttachedFrom, later.AttachedFrom)
	j.PodNamespace = cmp.Or(j.PodNamespace, later.PodNamespace)
	j.PodName = cmp.Or(j.PodName, later.PodName)
	j.SlurmAccount = cmp.Or(j.SlurmAccount, later.SlurmAccount)
	j.SlurmArray = cmp.Or(j.SlurmArray, later.SlurmArray)
	j.SlurmName = cmp.Or(j.SlurmName, later.SlurmName)
	j.SlurmNodes = cmp.Or(later.SlurmNodes, j.SlurmNodes)

	j.AllocatedIPUSeconds = sumOf(j.AllocatedIPUSeconds, later.AllocatedIPUSeconds)
	j.HeldByOthers = j.HeldByOthers || later.HeldByOthers
	j.IPUSeconds += later.IPUSeconds
	j.EnergyJoules = sumOf(j.EnergyJoules, later.EnergyJoules)
	j.MeasuredIPUSeconds += later.MeasuredIPUSeconds
	j.PeakDieCelsius = higherOf(j.PeakDieCelsius, later.PeakDieCelsius)
	j.addUtilization(later.MeanUtilization, later.UtilizationIPUSeconds)
	j.EventsOmitted += later.EventsOmitted
}

// isRestartedBy reports whether a record is that of another run. Two hosts' clocks may differ by some seconds.
func (j *Job) isRestartedBy(later *Job) bool {
	const clockError = 10 * time.Second
	if !j.IsAllocation() || !later.IsAllocation() || j.Ended == nil {
		return false
	}
	pause := later.Started.Sub(*j.Ended)
	return pause > clockError || pause >= 0 && later.Host == j.Host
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
	end = cmp.Or(end, j.FirstCounted().Add(telemetry.DurationOf(max(j.HeldSeconds, j.AllocatedSeconds()))))
	if end.Before(j.Started) { // the clock was set back
		return j.Started
	}
	return end
}
