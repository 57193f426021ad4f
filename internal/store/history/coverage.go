package history

import (
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// A coverage follows which time the exporter has observed, and which it has missed.
type coverage struct {
	watching span   // up to the last look; zero before the first
	closed   []span // those that have not been written yet

	// blind is the time for which the use of some IPU has been unknown, and zero while all are known. It is a lack
	// only once blindLong is set, since a holder that has just left makes an IPU's use unknown for a moment.
	blind     span
	blindLong bool
}

// observe takes the next look. The earlier one may be zero, or that of another exporter.
func (c *coverage) observe(earlier telemetry.Moment, s *telemetry.Snapshot) {
	now := s.Time.Round(0)
	passage := s.Moment().Since(earlier)
	gap := c.gapBefore(s, earlier)
	switch {
	case earlier.Time.IsZero():
		c.restart(now)
	case passage.Rebooted:
		c.restart(now)
		booted := now.Add(-time.Duration(s.Boot.Seconds * float64(time.Second)))
		c.closed = append(c.closed,
			inferred(earliest(earlier.Time, booted), booted, gap.Reason), lacking("", booted, now, gap.Reason))
	case gap != nil:
		c.restart(now)
		c.closed = append(c.closed, lacking("", gap.Start(), now, gap.Reason))
	case passage.ClockStep != 0 || c.watching.To.IsZero():
		c.restart(now.Add(-passage.Elapsed))
	case !dateOf(now).Equal(dateOf(c.watching.From)): // so that running.json never has more than a day
		c.closed = append(c.closed, c.watching)
		c.watching.From = c.watching.To
	}
	if passage.ClockStep > 0 {
		c.closed = append(c.closed, inferred(earlier.Time, earlier.Time.Add(passage.ClockStep), whyClock))
	}
	c.watching = newSpan(c.watching.From, now)
	c.observeUse(s, now.Add(-min(passage.Elapsed, telemetry.HoldersPeriod)))
}

// gapBefore returns the time that was missed between an earlier look and a snapshot, or nil if none was.
func (c *coverage) gapBefore(s *telemetry.Snapshot, earlier telemetry.Moment) *telemetry.Gap {
	if c.watching.To.IsZero() { // The earlier look was another exporter's last, so no next one was due.
		return telemetry.GapBefore(s, earlier, 0, whyStopped)
	}
	return telemetry.GapBefore(s, earlier, telemetry.HoldersPeriod, whyStalled)
}

// restart closes the open spans, and starts to watch anew.
func (c *coverage) restart(from time.Time) {
	*c = coverage{closed: c.all(), watching: newSpan(from, from)}
}

func (c *coverage) observeUse(s *telemetry.Snapshot, lastLook time.Time) {
	// A partition that cannot be listed or asked may have no rows at all.
	isBlind := slices.ContainsFunc(s.Devices, mayHideAJob) || s.AllPartitions && s.SDKError() != ""
	if c.blind.To.IsZero() && !isBlind {
		return
	}
	if c.blind.To.IsZero() {
		c.blind = lacking("", lastLook, lastLook, whyUseUnknown)
	}
	c.blind.To = c.watching.To
	c.blindLong = c.blindLong || s.Sources.Holders.Error != "" || c.blind.To.Sub(c.blind.From) > devicemgr.MaxAge
	if isBlind {
		return
	}
	if c.blindLong {
		c.closed = append(c.closed, c.blind)
	}
	c.blind = span{}
	c.blindLong = false
}

// mayHideAJob reports whether a job could hold the device without being seen.
func mayHideAJob(d devicemgr.Device) bool {
	return d.Use == driver.Unknown && !d.NoDriver && !d.Has(devicemgr.Lost)
}

// addLack adds a lack, or widens an earlier one with the same cause that has not been written yet.
func (c *coverage) addLack(lack span) {
	for i := range c.closed {
		if s := &c.closed[i]; s.Lacks == lack.Lacks && s.Of == lack.Of && s.File == lack.File {
			s.From = earliest(s.From, lack.From)
			s.To = latest(s.To, lack.To)
			return
		}
	}
	c.closed = append(c.closed, lack)
}

// all returns the spans that have not been written, with the open ones last.
func (c *coverage) all() []span {
	spans := slices.Clone(c.closed)
	if c.blindLong {
		spans = append(spans, c.blind)
	}
	if !c.watching.To.IsZero() {
		spans = append(spans, c.watching)
	}
	return spans
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
