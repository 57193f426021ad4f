package diag

import (
	"cmp"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

const (
	// idleHertz is above the clock of an idle C600, and far below that of any card under load.
	idleHertz = 100e6
	// maxLatePart is the longest that the late part of a load is. It leaves a slow SDK time for an answer.
	maxLatePart = time.Minute
)

// A loadRecord is the evidence from the test that keeps an IPU at full power. It takes only readings that were both
// asked for and answered under that load. With the zero value there was no load, and it takes none.
//
// A card heats up and throttles over time, so a pass needs a reading from the late part of the load. That is its
// second half, or the last minute of a long one.
type loadRecord struct {
	from, lateFrom, until time.Time
	passed                bool

	peakCelsius       *float64
	askedSDK, sampled bool // the SDK has answered; any answer had a clock, a temperature or a power
	busyEarly         bool // its clock had left idle before the late part

	lateCelsius bool
	lateHertz   float64 // the highest, or 0 if none was read
	lateLink    driver.Link
}

func newLoadRecord(from time.Time, duration time.Duration) loadRecord {
	until := from.Add(duration)
	return loadRecord{from: from, lateFrom: until.Add(-min(duration/2, maxLatePart)), until: until}
}

func (l *loadRecord) end(now time.Time, passed bool) {
	l.passed = passed
	if now.Before(l.until) {
		l.until = now
	}
}

func (l *loadRecord) add(r devicemgr.TimedReading) {
	if r.Asked.Before(l.from) || r.Answered.After(l.until) {
		return
	}
	midpoint := r.Asked.Add(r.Answered.Sub(r.Asked) / 2)
	isLate := !midpoint.Before(l.lateFrom)
	hertz, hasClock := valueOf(driver.ClockHertz, r.ClockHertz)
	l.askedSDK = l.askedSDK || r.FromSDK
	l.sampled = l.sampled || hasClock || cmp.Or(r.DieCelsius, r.BoardWatts, r.Watts) != nil
	if isLate && hasClock {
		l.lateHertz = max(l.lateHertz, hertz)
	}
	if hasClock && hertz <= idleHertz {
		return // The tool runs, but it is not loading the IPU.
	}
	l.busyEarly = l.busyEarly || hasClock && !isLate

	celsius, hasCelsius := valueOf(driver.DieCelsius, r.DieCelsius)
	if hasCelsius && (l.peakCelsius == nil || celsius > *l.peakCelsius) {
		l.peakCelsius = &celsius
	}
	l.lateCelsius = l.lateCelsius || hasCelsius && isLate
	if isLate && !r.Suspended {
		l.lateLink.LinkSpeed = cmp.Or(r.LinkSpeed, l.lateLink.LinkSpeed)
		l.lateLink.LinkWidth = cmp.Or(r.LinkWidth, l.lateLink.LinkWidth)
	}
}

// valueOf returns a sensor's value, unless it has none or an impossible one.
func valueOf(quantity driver.Quantity, value *float64) (float64, bool) {
	if value == nil || !quantity.Possible(*value) {
		return 0, false
	}
	return *value, true
}

// stayedIdle reports whether the IPU's clock was read in the late part, and always showed it idle.
func (l *loadRecord) stayedIdle() bool { return l.lateHertz > 0 && l.lateHertz <= idleHertz }

// neverSampled reports whether the SDK answered under the load, and never had a reading. It gets its readings from the
// program that has the IPU, so nothing then shows that the tool attached.
func (l *loadRecord) neverSampled() bool { return l.askedSDK && !l.sampled }
