package telemetry

import (
	"cmp"
	"slices"
	"time"
)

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

	type hostKey struct {
		host string
		JobKey
	}
	merged := jobs[:0]
	latest := make(map[hostKey]int, len(jobs))
	for _, job := range jobs {
		key := hostKey{job.Host, job.key()}
		if i, found := latest[key]; found && merged[i].SameJob(&job) {
			merged[i].extend(&job)
			continue
		}
		latest[key] = len(merged)
		merged = append(merged, job)
	}
	for i := range merged {
		merged[i] = merged[i].finish()
	}
	return merged
}

// SameJob reports whether two records are of one job.
func (j *Job) SameJob(other *Job) bool {
	if j.Host != other.Host || j.key() != other.key() {
		return false
	}
	if j.Kind != Process {
		return j.Kind != SlurmJob || j.User == other.User || isUID(string(j.User)) || isUID(string(other.User))
	}
	return j.ID == other.ID || !j.ProcessStarted.IsZero() && j.ProcessStarted.Sub(other.ProcessStarted).Abs() <= time.Second
}

// extend adds a later record of the same job.
func (j *Job) extend(later *Job) {
	j.Chart = j.Chart.followedBy(later.Chart, later.FirstCounted().Sub(j.FirstCounted()).Seconds())
	j.Ended = later.Ended
	j.EndUnobserved = later.EndUnobserved
	j.PodNamespace = cmp.Or(j.PodNamespace, later.PodNamespace)
	j.PodName = cmp.Or(j.PodName, later.PodName)
	for _, pid := range later.PIDs {
		if len(j.PIDs) < maxPIDs && !slices.Contains(j.PIDs, pid) {
			j.PIDs = append(slices.Clip(j.PIDs), pid)
		}
	}
	for i, address := range later.Devices {
		if !slices.Contains(j.Devices, address) && i < len(later.DeviceIDs) {
			j.Devices = append(slices.Clip(j.Devices), address)
			j.DeviceIDs = append(slices.Clip(j.DeviceIDs), later.DeviceIDs[i])
		}
	}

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
