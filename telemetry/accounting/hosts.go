package accounting

import (
	"cmp"
	"slices"
	"time"
)

// JoinHosts makes one job of the parts that a Slurm job has on several hosts. It takes what MergeJobs has returned,
// and returns the jobs oldest first.
func JoinHosts(jobs []Job) []Job {
	var joined []Job
	var chains []*chain
	latest := map[Text][]*chain{}
	for _, job := range slices.SortedFunc(slices.Values(jobs), byPosition) {
		if job.Kind != SlurmJob {
			joined = append(joined, job)
			continue
		}
		namesakes := latest[job.SlurmJob]
		n := slices.IndexFunc(namesakes, func(c *chain) bool { return c.isContinuedBy(&job) })
		if n < 0 {
			namesakes = append(namesakes[max(len(namesakes)-maxNamesakes, 0):], &chain{})
			n = len(namesakes) - 1
			latest[job.SlurmJob] = namesakes
			chains = append(chains, namesakes[n])
		}
		namesakes[n].add(job)
	}
	for _, c := range chains {
		joined = append(joined, c.jobs()...)
	}
	SortJobs(joined)
	return joined
}

// A chain is one user's jobs of one number, with no long pause between them.
type chain struct {
	parts   []Job
	end     time.Time
	running bool // on any host
}

func (c *chain) isContinuedBy(job *Job) bool {
	first := &c.parts[0]
	sameUser := first.User == job.User || first.key().sameUser(job.key())
	return sameUser && (c.running || job.FirstCounted().Sub(c.end) <= MaxSlurmPause)
}

func (c *chain) add(job Job) {
	c.parts = append(c.parts, job)
	c.running = c.running || job.Ended == nil
	if job.LastCounted().After(c.end) {
		c.end = job.LastCounted()
	}
}

// jobs returns one job if the chain has several hosts. Otherwise MergeJobs has had a reason to keep its parts apart.
func (c *chain) jobs() []Job {
	var hosts []string
	for i := range c.parts {
		hosts = append(hosts, c.parts[i].Host)
	}
	hosts = slices.Compact(slices.Sorted(slices.Values(hosts)))
	if len(hosts) == 1 {
		return c.parts
	}
	whole := c.parts[0].withHostInEvents()
	for _, part := range c.parts[1:] {
		whole.addPart(new(part.withHostInEvents()))
	}
	whole.Host = hosts[0]
	whole.Hosts = hosts
	whole.Parts = c.parts
	slices.SortStableFunc(whole.Parts, func(a, b Job) int { return cmp.Compare(a.Host, b.Host) })
	whole.listDevicesOfParts()
	return []Job{whole.Finished()}
}

func (j *Job) withHostInEvents() Job {
	job := *j
	job.Findings = slices.Clone(j.Findings)
	for i := range job.Findings {
		job.Findings[i].Host = j.Host
	}
	job.Resets = slices.Clone(j.Resets)
	for i := range job.Resets {
		job.Resets[i].Host = j.Host
	}
	return job
}

// addPart adds the record of another host, which did not start earlier. It keeps every event.
func (j *Job) addPart(later *Job) {
	offset := later.FirstCounted().Sub(j.FirstCounted())
	if j.Ended == nil || later.Started.Before(*j.Ended) {
		j.HeldSeconds = max(j.HeldSeconds, later.HeldSeconds)
		j.MeasuredSeconds = max(j.MeasuredSeconds, later.MeasuredSeconds)
		j.PeakWatts = sumOf(j.PeakWatts, later.PeakWatts)
	} else {
		j.HeldSeconds += later.HeldSeconds
		j.MeasuredSeconds += later.MeasuredSeconds
		j.PeakWatts = higherOf(j.PeakWatts, later.PeakWatts)
	}
	j.addFigures(later, offset)
	j.Simulated = j.Simulated || later.Simulated
	j.Findings = append(j.Findings, later.Findings...)
	j.Resets = append(j.Resets, later.Resets...)
	j.sortEvents()
}

// listDevicesOfParts lists the IPUs of one host after another, so an address or an id can occur several times.
func (j *Job) listDevicesOfParts() {
	j.Devices = j.Devices[:0:0]
	j.DeviceIDs = j.DeviceIDs[:0:0]
	j.AllocatedDevices = nil
	j.Serials = nil
	j.BoardIndexes = nil
	for i := range j.Parts {
		part := &j.Parts[i]
		j.Devices = append(j.Devices, part.Devices...)
		j.DeviceIDs = append(j.DeviceIDs, resized(part.DeviceIDs, len(part.Devices))...)
		j.Serials = append(j.Serials, resized(part.Serials, len(part.Devices))...)
		j.BoardIndexes = append(j.BoardIndexes, resized(part.BoardIndexes, len(part.Devices))...)
		j.AllocatedDevices = append(j.AllocatedDevices, part.AllocatedDevices...)
	}
}

// OnEachHost returns the job's parts, or the job itself if it has one host.
func (j *Job) OnEachHost() []Job {
	if len(j.Parts) > 0 {
		return j.Parts
	}
	return []Job{*j}
}
