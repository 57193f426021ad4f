package accounting

import (
	"cmp"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

const (
	// keepOpenSeconds is how long a record stays open after its job has released its last IPU. In that time the job's
	// next step can continue it, and the finding or the reset that ended the job can still be added.
	keepOpenSeconds = 60
)

// Tracker works out what each job on one host has used, from a series of that host's snapshots. It reads no
// clock, so a recording gives the same result as a live host. The zero value is ready to use.
type Tracker struct {
	// Pace is how often the caller means to call Observe, which decides what time counts as observed. If it is 0, it is
	// telemetry.HoldersPeriod. It may be changed between calls.
	Pace time.Duration

	last *telemetry.Snapshot
	// resumedAt is when the resumed records were saved. It counts until the first snapshot.
	resumedAt telemetry.Moment
	// watchedSeconds is the time since the last gap.
	watchedSeconds float64

	// Observe replaces these maps and never changes them or their values, so a copy of a tracker keeps its values.
	holds     map[driver.Address][]Hold
	open      map[JobKey]*Job
	allocated map[string]*Job // by the allocation's id
}

// Running returns the records that Observe has not yet returned as finished, oldest first. They include the jobs that
// ended within the last minute, which have Ended set, and a record for each allocation.
// Save them as JSON to Resume from them.
func (t *Tracker) Running() OpenRecords {
	jobs := make([]Job, 0, len(t.open)+len(t.allocated))
	for _, job := range t.open {
		jobs = append(jobs, *job)
	}
	for _, job := range t.allocated {
		jobs = append(jobs, *job)
	}
	SortJobs(jobs)
	return jobs
}

// Resume continues from what Running returned in an earlier process. Call it before the first Observe, and leave out
// any record whose ID has been stored as finished. The time until the next snapshot counts as unobserved, and a reboot
// in that time ends every job.
func (t *Tracker) Resume(running OpenRecords) {
	t.open = make(map[JobKey]*Job, len(running))
	t.allocated = map[string]*Job{}
	for _, job := range running {
		if job.progress == nil || len(job.Devices) != len(job.DeviceIDs) {
			continue
		}
		if id := job.progress.Note.ID; id != "" {
			t.allocated[id] = &job
		} else {
			t.open[job.key().stable()] = &job
		}
		t.resumedAt = job.progress.Moment
	}
}

// Record returns the open record of a job, or nil if it has none. The caller must not change it.
func (t *Tracker) Record(key JobKey) *Job { return t.open[key.stable()] }

// Observe takes the host's next snapshot, and charges each job with what it has used since the last one. It returns
// the records that are now finished, each of them once. The more often it is called, the more exact are the times at
// which jobs start and end.
func (t *Tracker) Observe(s *telemetry.Snapshot) (finished []Job) {
	step := t.intervalTo(s)
	finished = t.observeAllocations(step)
	if step.rebooted {
		for _, job := range t.open {
			finished = append(finished, job.cutOff())
		}
		*t = Tracker{Pace: t.Pace, allocated: t.allocated}
		step = t.intervalTo(s)
	}
	seen := t.observeDevices(step)
	open := make(map[JobKey]*Job, len(seen))
	for key, before := range t.open {
		if other := t.sightingOf(key, before, seen); open[other] == nil {
			key = other
		}
		sighting := seen[key]
		if sighting != nil && !before.continuedBy(sighting.holder, s.Time) {
			finished = append(finished, before.next(step, nil).cutOff())
			continue
		}
		job := before.next(step, sighting)
		if job.progress.IdleSeconds > keepOpenSeconds {
			finished = append(finished, job.Finished())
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
func SortJobs(jobs []Job) { slices.SortFunc(jobs, byPosition) }

func byPosition(a, b Job) int { return a.Position().Compare(b.Position()) }

// A sighting is what one snapshot shows of one job.
type sighting struct {
	holder  *driver.Holder // the first
	pids    []int
	devices []deviceShare
}

// A deviceShare is a job's part of one device in one snapshot.
type deviceShare struct {
	*devicemgr.Device
	hold  *Hold   // the job's first on this device
	share float64 // below 1 if other jobs hold the device too
	watts *float64
	used  Energy // since the last snapshot, by the card's meter
}

// observeDevices updates the holds, and returns the jobs that the snapshot shows.
func (t *Tracker) observeDevices(step *interval) map[JobKey]*sighting {
	s := step.after
	previous := map[string]telemetry.Card{}
	if t.last != nil {
		for _, card := range t.last.Cards {
			previous[card.Name] = card
		}
	}
	holds := make(map[driver.Address][]Hold, len(t.holds))
	seen := make(map[JobKey]*sighting, len(t.open))
	for _, card := range s.Cards {
		for _, d := range s.DevicesOf(&card) {
			switch {
			case d.Use == driver.Busy:
				holds[d.Address] = t.nextHolds(d, step)
				watts, used := step.holdersPower(d, previous[card.Name], card)
				share := 1 / float64(len(holds[d.Address]))
				cardShare := shareOfCard(d, card, s) * share
				for i := range holds[d.Address] {
					hold := &holds[d.Address][i]
					hold.charge(watts, used, cardShare, s.Time)
					key := hold.Job().stable()
					if seen[key] == nil {
						seen[key] = &sighting{holder: &hold.Holder}
					}
					seen[key].add(d, hold, share, Energy{Joules: used.Joules * cardShare, Seconds: used.Seconds})
				}
			case !d.HoldersKnown():
				holds[d.Address] = t.holds[d.Address] // a holder that cannot be seen has not ended
			}
		}
	}
	t.holds = holds
	return seen
}

// holdersPower returns a card's power, and the energy that it used in the interval. It leaves out what rests on a
// reading from before the device's holders attached.
func (i *interval) holdersPower(d *devicemgr.Device, before, after telemetry.Card) (watts *float64, used Energy) {
	if slices.Contains(d.BeforeAttach, driver.BoardWatts) {
		return nil, Energy{}
	}
	if earlier := i.earlier(d); earlier != nil && slices.Contains(earlier.BeforeAttach, driver.BoardWatts) {
		return after.Watts, Energy{}
	}
	return after.Watts, energyBetween(before, after)
}

// reading returns a sensor's value, unless that is from before the job attached.
func (s *deviceShare) reading(sensor driver.Quantity) *float64 {
	if slices.Contains(s.BeforeAttach, sensor) {
		return nil
	}
	return *sensor.In(&s.Sensors)
}

// add adds one hold. The holds of one device must be added together.
func (s *sighting) add(d *devicemgr.Device, hold *Hold, share float64, used Energy) {
	if len(s.devices) == 0 || s.devices[len(s.devices)-1].Device != d {
		s.devices = append(s.devices, deviceShare{Device: d, hold: hold})
	}
	part := &s.devices[len(s.devices)-1]
	part.share += share
	part.watts = sumOf(part.watts, hold.Watts)
	part.used = part.used.Alongside(used)
	if hold.PID != 0 {
		s.pids = append(s.pids, hold.PID)
	}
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
