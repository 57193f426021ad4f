package accounting

import (
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// A charge adds what a job used in one interval to its record, IPU by IPU.
//
// Energy comes from the cards' meters. They cannot count from the attach to the first power reading, or from the last
// reading to the release, and on a real host each of those takes several seconds. The nearest reading stands for those
// seconds, if it is no further away than devicemgr.MaxAge, or longer if the SDK is paced.
type charge struct {
	job  *Job
	step *interval

	held, measured       span
	celsius, utilization *float64 // the highest among the job's IPUs

	watts      *float64 // of all the IPUs
	releaseAgo float64  // how many seconds ago an IPU was released, if that was seen
	sawRelease bool
	unknown    bool // the use of an IPU that the job held is unknown
}

// A span is a part of an interval. When one step of a job follows another on other IPUs, it has two pieces.
type span struct {
	first float64 // the seconds until an IPU was released
	last  float64 // the seconds up to the interval's end
}

// seconds returns the span's length. One piece can be longer than the interval, if earlier time is charged late.
func (s span) seconds(step *interval) float64 {
	return max(s.first, s.last, min(s.first+s.last, step.seconds))
}

func (s *span) cover(use *deviceUse, seconds float64) {
	if use.Released {
		s.first = max(s.first, seconds)
	} else {
		s.last = max(s.last, seconds)
	}
}

// hold charges for an IPU that the job holds now.
func (c *charge) hold(part *deviceShare) {
	use, isNew := c.useOf(part)
	seconds := c.step.seconds
	observed := c.step.observed
	if isNew {
		seconds, observed = c.step.sawAttach(part)
	}
	c.addTime(use, use.UnseenSeconds+seconds)
	use.UnseenSeconds = 0
	use.LastSeen = c.job.progress.Time

	use.UnmeasuredSeconds += seconds
	if used := part.used; !isNew && used.Seconds > 0 {
		c.addEnergy(use, used)
		use.UnmeasuredSeconds = max(use.UnmeasuredSeconds-used.Seconds, 0)
	}
	if part.watts != nil {
		isFirstReading := use.Watts == nil
		use.Watts = part.watts
		if isFirstReading && observed {
			c.extendReading(use)
		}
		use.UnmeasuredSeconds = 0
	}

	c.watts = sumOf(c.watts, part.watts)
	c.celsius = higherOf(c.celsius, part.reading(driver.DieCelsius))
	c.utilization = higherOf(c.utilization, part.reading(driver.Utilization))
	if observed {
		c.job.addUtilization(part.reading(driver.Utilization), seconds*use.Share)
	}
}

// useOf returns the job's use of an IPU that it holds, which is new if it did not hold the IPU before.
func (c *charge) useOf(part *deviceShare) (use *deviceUse, isNew bool) {
	job := c.job
	job.addDevice(part.Address, part.ID)
	job.SetCard(part.Address, c.step.after.SerialOf(part.Device), part.BoardIndex)
	progress := job.progress
	i := slices.IndexFunc(progress.Uses, func(use deviceUse) bool { return use.Address == part.Address })
	if i < 0 {
		i = len(progress.Uses)
		progress.Uses = append(progress.Uses, deviceUse{Released: true})
	}
	use = &progress.Uses[i]
	isNew = use.Released || c.startedUnseen(use, &part.hold.Holder)
	if isNew {
		*use = deviceUse{Address: part.Address, Codes: use.Codes}
	}
	use.Share = part.share
	return use, isNew
}

// startedUnseen reports whether the job's process started while the IPU was out of sight. The job may then have been
// without the IPU for any part of that time.
func (c *charge) startedUnseen(use *deviceUse, holder *driver.Holder) bool {
	if c.step.observed && use.UnseenSeconds == 0 {
		return false
	}
	age, known := c.step.ageOf(holder)
	return known && holder.StartSeconds > 0 && age < use.UnseenSeconds+c.step.seconds
}

// absent charges for an IPU that the job held earlier, and is not seen to hold now.
func (c *charge) absent(use *deviceUse) {
	if use.Released {
		use.ReleasedSeconds += c.step.seconds
		return
	}
	if d := c.step.devices[use.Address]; d != nil && !d.HoldersKnown() && !d.Has(devicemgr.Lost) {
		use.UnseenSeconds += c.step.seconds
		use.UnmeasuredSeconds += c.step.seconds
		c.unknown = true
		return
	}
	use.Released = true
	if !c.step.observed || use.UnseenSeconds > 0 {
		use.ReleasedSeconds = c.step.seconds
		return
	}
	c.sawRelease = true
	c.releaseAgo = min(c.step.sinceChange, c.step.seconds)
	seconds := c.step.seconds - c.releaseAgo
	c.addTime(use, seconds)
	use.UnmeasuredSeconds += seconds
	c.extendReading(use)
}

// extendReading charges the unmeasured time at the power of the nearest reading, unless that time is too long.
func (c *charge) extendReading(use *deviceUse) {
	if seconds := use.UnmeasuredSeconds; use.Watts != nil && seconds > 0 && seconds <= c.step.readingLasts() {
		c.addEnergy(use, Energy{Joules: *use.Watts * seconds, Seconds: seconds})
	}
}

func (c *charge) addTime(use *deviceUse, seconds float64) {
	c.job.IPUSeconds += seconds * use.Share
	c.held.cover(use, seconds)
}

func (c *charge) addEnergy(use *deviceUse, used Energy) {
	c.job.EnergyJoules = sumOf(c.job.EnergyJoules, &used.Joules)
	c.job.MeasuredIPUSeconds += used.Seconds * use.Share
	c.measured.cover(use, used.Seconds)
}

// settle adds what concerns the job as a whole, and decides whether it has ended.
func (c *charge) settle(seen bool) {
	job := c.job
	progress := job.progress
	wasRunning := job.Ended == nil && !progress.LastSeen.IsZero()
	job.HeldSeconds += c.held.seconds(c.step)
	job.MeasuredSeconds = min(job.MeasuredSeconds+c.measured.seconds(c.step), job.HeldSeconds)
	job.MeasuredIPUSeconds = min(job.MeasuredIPUSeconds, job.IPUSeconds)
	if wasRunning && (!c.step.observed || c.unknown && !seen) {
		job.UnobservedSeconds += c.step.seconds
		progress.UnseenSeconds += c.step.seconds
	}

	switch {
	case seen:
		job.Ended = nil
		job.EndUnobserved = false
		progress.LastSeen = progress.Time
		progress.IdleSeconds = 0
		progress.UnseenSeconds = 0
		c.addReadings()
	case c.unknown:
		// A holder that cannot be seen has not ended.
	case wasRunning:
		job.end(c.step.ago(c.releaseAgo), !c.sawRelease)
	default:
		progress.IdleSeconds += c.step.seconds
	}
}

// addReadings adds the readings of this snapshot to the job's peaks and its chart.
func (c *charge) addReadings() {
	job := c.job
	job.PeakWatts = higherOf(job.PeakWatts, c.watts)
	job.PeakDieCelsius = higherOf(job.PeakDieCelsius, c.celsius)
	now := job.progress.Seconds
	from := now
	if c.step.observed {
		from -= min(c.held.last, c.step.seconds)
	}
	job.Chart = job.Chart.with(from, now, point{levelOf(c.watts, 1), levelOf(c.celsius, 1), levelOf(c.utilization, 100)})
}

// addUtilization adds a value that lasted for some IPU-seconds to the job's mean.
func (j *Job) addUtilization(value *float64, ipuSeconds float64) {
	if value == nil || ipuSeconds <= 0 {
		return
	}
	sum := *value * ipuSeconds
	if j.MeanUtilization != nil {
		sum += *j.MeanUtilization * j.UtilizationIPUSeconds
	}
	j.UtilizationIPUSeconds += ipuSeconds
	j.MeanUtilization = new(sum / j.UtilizationIPUSeconds)
}
