package telemetry

import (
	"cmp"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

const (
	// maxSampleGap is the longest time between two snapshots that counts as observed.
	maxSampleGap = time.Minute
	// keepOpenSeconds is how long a record stays open after its job has released its last IPU. In that time the job's
	// next step can continue it, and the finding or the reset that ended the job can still be added.
	keepOpenSeconds = 60
)

// JobTracker works out what each job on one host has used, from a series of that host's snapshots. It reads no
// clock, so a recording gives the same result as a live host. The zero value is ready to use.
type JobTracker struct {
	last *Snapshot
	// resumedAt is when the resumed records were saved. It counts until the first snapshot.
	resumedAt time.Time

	// Observe replaces these maps and never changes them or their values, so a copy of a tracker keeps its values.
	holds map[driver.Address][]Hold
	open  map[JobKey]*Job
}

// Running returns the records that Observe has not yet returned as finished, oldest first. They include the jobs that
// ended within the last minute, which have Ended set. Save them as JSON to Resume from them.
func (t *JobTracker) Running() []Job {
	jobs := make([]Job, 0, len(t.open))
	for _, job := range t.open {
		jobs = append(jobs, *job)
	}
	SortJobs(jobs)
	return jobs
}

// Resume continues from what Running returned in an earlier process. Call it before the first Observe, and leave out
// any record whose ID has been stored as finished. The time until the next snapshot counts as unobserved.
func (t *JobTracker) Resume(running []Job) {
	t.open = make(map[JobKey]*Job, len(running))
	for _, job := range running {
		if job.Progress == nil || len(job.Devices) != len(job.DeviceIDs) {
			continue
		}
		t.open[job.key()] = &job
		t.resumedAt = job.Progress.Time
	}
}

// Record returns the open record of a job, or nil if it has none. The caller must not change it.
func (t *JobTracker) Record(key JobKey) *Job { return t.open[key.stable()] }

// Energy returns what a job has used on all of its devices, including those that it has released.
func (t *JobTracker) Energy(key JobKey) Energy {
	job := t.Record(key)
	if job == nil || job.EnergyJoules == nil {
		return Energy{}
	}
	return Energy{Joules: *job.EnergyJoules, Seconds: job.MeasuredSeconds}
}

// Observe takes the host's next snapshot, and charges each job with what it has used since the last one. It returns
// the records that are now finished, each of them once. The more often it is called, the more exact are the times at
// which jobs start and end.
func (t *JobTracker) Observe(s *Snapshot) (finished []Job) {
	step := t.intervalTo(s)
	seen := t.observeDevices(s)
	open := make(map[JobKey]*Job, len(seen))
	for key, before := range t.open {
		sighting := seen[key]
		if sighting != nil && !before.continuedBy(sighting.holder, s.Time) {
			job := before.next(step, nil)
			job.end(s.Time, true)
			finished = append(finished, job.finish())
			continue
		}
		job := before.next(step, sighting)
		if job.Progress.IdleSeconds > keepOpenSeconds {
			finished = append(finished, job.finish())
			continue
		}
		open[key] = job
	}
	for key, sighting := range seen {
		if open[key] == nil {
			open[key] = newJob(step, sighting).next(step, sighting)
		}
	}
	t.last = s
	t.open = open
	SortJobs(finished)
	return finished
}

// SortJobs sorts records by their start.
func SortJobs(jobs []Job) {
	slices.SortFunc(jobs, func(a, b Job) int {
		return cmp.Or(a.Started.Compare(b.Started), slices.Compare(a.DeviceIDs, b.DeviceIDs), cmp.Compare(a.ID, b.ID))
	})
}

// A sighting is what one snapshot shows of one job.
type sighting struct {
	holder  *driver.Holder // the first
	pids    []int
	devices []deviceShare
}

// A deviceShare is a job's part of one device in one snapshot.
type deviceShare struct {
	*devicemgr.Device
	holder *driver.Holder // the job's first on this device
	share  float64        // below 1 if other jobs hold the device too
	watts  *float64
	used   Energy // since the last snapshot, by the card's meter
}

// observeDevices updates the holds, and returns the jobs that the snapshot shows.
func (t *JobTracker) observeDevices(s *Snapshot) map[JobKey]*sighting {
	previous := map[string]Card{}
	if t.last != nil {
		for _, card := range t.last.Cards {
			previous[card.Name] = card
		}
	}
	holds := make(map[driver.Address][]Hold, len(t.holds))
	seen := make(map[JobKey]*sighting, len(t.open))
	for _, card := range s.Cards {
		used := energyBetween(previous[card.Name], card)
		for _, id := range card.Devices {
			d := s.Device(id)
			switch d.Use {
			case driver.Busy:
				holds[d.Address] = t.nextHolds(d, s)
				share := 1 / float64(len(holds[d.Address]))
				cardShare := shareOfCard(d, card, s) * share
				for i := range holds[d.Address] {
					hold := &holds[d.Address][i]
					hold.charge(card, used, cardShare, s.Time)
					key := JobOf(&hold.Holder).stable()
					if seen[key] == nil {
						seen[key] = &sighting{holder: &hold.Holder}
					}
					seen[key].add(d, hold, share, Energy{Joules: used.Joules * cardShare, Seconds: used.Seconds})
				}
			case driver.Unknown:
				holds[d.Address] = t.holds[d.Address] // a holder that cannot be seen has not ended
			}
		}
	}
	t.holds = holds
	return seen
}

// add adds one hold. The holds of one device must be added together.
func (s *sighting) add(d *devicemgr.Device, hold *Hold, share float64, used Energy) {
	if len(s.devices) == 0 || s.devices[len(s.devices)-1].Device != d {
		s.devices = append(s.devices, deviceShare{Device: d, holder: &hold.Holder})
	}
	part := &s.devices[len(s.devices)-1]
	part.share += share
	part.watts = sumOf(part.watts, hold.Watts)
	part.used = part.used.Alongside(used)
	if hold.PID != 0 {
		s.pids = append(s.pids, hold.PID)
	}
}

// An interval is the time between two snapshots.
type interval struct {
	before, after *Snapshot // before is nil for a tracker's first snapshot
	devices       map[driver.Address]*devicemgr.Device
	start         time.Time // zero if nothing is known of the time before
	seconds       float64
	observed      bool
	// sinceChange is the best guess at how many seconds ago a holder came or went, if one did: half-way between the
	// two searches for holders.
	sinceChange float64
}

func (t *JobTracker) intervalTo(s *Snapshot) *interval {
	step := &interval{before: t.last, after: s, start: t.resumedAt}
	step.devices = make(map[driver.Address]*devicemgr.Device, len(s.Devices))
	for i := range s.Devices {
		step.devices[s.Devices[i].Address] = &s.Devices[i]
	}
	if t.last != nil {
		step.start = t.last.Time
	}
	if !step.start.IsZero() {
		// Live snapshots have monotonic times. In a recording, a clock that was set back costs one interval.
		step.seconds = max(s.Time.Sub(step.start).Seconds(), 0)
	}
	if t.last != nil && step.seconds <= maxSampleGap.Seconds() {
		step.observed = true
		step.sinceChange = (step.seconds + searchAge(t.last) + searchAge(s)) / 2
	}
	return step
}

// searchAge returns how many seconds old a snapshot's holders are.
func searchAge(s *Snapshot) float64 {
	age := s.Time.Sub(s.Sources.Holders.Time)
	if age < 0 || age > devicemgr.MaxAge {
		return 0
	}
	return age.Seconds()
}

// sawAttach reports whether a holder that is new on the device must have attached during the interval, and if so how
// many seconds ago.
func (i *interval) sawAttach(part *deviceShare) (secondsAgo float64, seen bool) {
	if !i.observed {
		return 0, false
	}
	before := i.before.Device(part.ID)
	if before == nil || before.Address != part.Address || before.Use == driver.Unknown {
		return 0, false
	}
	if age := i.after.Time.Sub(part.holder.Started).Seconds(); age >= 0 && age < i.sinceChange {
		return age, true
	}
	return i.sinceChange, true
}

// ago returns the wall time some seconds before the interval's end.
func (i *interval) ago(seconds float64) time.Time {
	return i.after.Time.Add(-time.Duration(seconds * float64(time.Second))).Round(time.Millisecond).UTC()
}

// sumOf adds two values, of which either may be missing.
func sumOf(a, b *float64) *float64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

// higherOf returns the higher of two values, of which either may be missing.
func higherOf(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}
