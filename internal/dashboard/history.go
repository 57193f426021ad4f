package dashboard

import (
	"cmp"
	"math"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

// historyLength is five minutes at the usual interval. At a shorter one, only a point a second is kept.
const historyLength = 301

// A metric is one of the values that have a history.
type metric int

const (
	utilisation metric = iota // in per cent
	temperature
	power
	clock // in MHz
	metrics
)

// A point holds each metric at one time, or NaN for one that was not known.
type point [metrics]float32

// A history ends at the last of its host's times. It is shorter than those if its device was found later.
type history []point

// A track is what is remembered of one device.
type track struct {
	history  history
	answered time.Time // when its last values were read
}

var (
	unknown = math.NaN()
	noPoint = newPoint(unknown, unknown, unknown, unknown)
)

func known(value float64) bool { return !math.IsNaN(value) }

func newPoint(percent, celsius, watts, megahertz float64) point {
	return point{float32(percent), float32(celsius), float32(watts), float32(megahertz)}
}

func (p point) get(m metric) float64 { return float64(p[m]) }

func scaled(value *float64, factor float64) float64 {
	if value == nil {
		return unknown
	}
	return *value * factor
}

func pointOf(d *devicemgr.Device) point {
	return newPoint(scaled(d.Utilization, 100), scaled(d.DieCelsius, 1), scaled(d.BoardWatts, 1), scaled(d.ClockHertz, 1e-6))
}

// overallOf sums up a host as one point.
func overallOf(s *telemetry.Snapshot) point {
	var percent, celsius, watts tally
	for i := range s.Devices {
		percent.add(scaled(s.Devices[i].Utilization, 100))
		celsius.add(scaled(s.Devices[i].DieCelsius, 1))
	}
	for i := range s.Cards {
		watts.add(scaled(s.Cards[i].Watts, 1))
	}
	return newPoint(percent.mean(), celsius.highest(), watts.total(), unknown)
}

// extendHistory adds a snapshot, after an empty point if some are missing before it, so that no line is drawn there.
func (h *host) extendHistory(s *telemetry.Snapshot) {
	if n := len(h.times); n > 0 {
		last := h.times[n-1]
		gap := s.Time.Sub(last)
		usual := max(h.interval, time.Second)
		if n > 1 {
			usual = max(last.Sub(h.times[n-2]), time.Second)
		}
		switch {
		case gap < 0 || gap > historyLength*usual:
			h.times = nil
			h.overall = nil
			for _, t := range h.tracks {
				t.history = nil
			}
		case gap < 750*time.Millisecond:
			return
		case gap > 2*usual+slowAfter:
			h.times = push(h.times, last.Add(gap/2))
			h.overall = push(h.overall, noPoint)
			for _, t := range h.tracks {
				t.history = push(t.history, noPoint)
			}
		}
	}
	h.times = push(h.times, s.Time)
	h.overall = push(h.overall, overallOf(s))
	for i := range s.Devices {
		t := h.tracks[s.Devices[i].Address]
		p := pointOf(&s.Devices[i])
		t.history = push(t.history, p)
		for m := range metrics {
			if cmp.Less(h.peaks[m], p[m]) { // which NaN is of any number
				h.peaks[m] = p[m]
			}
		}
	}
}

func push[T point | time.Time](list []T, item T) []T {
	if len(list) == historyLength {
		list = list[:copy(list, list[1:])]
	}
	return append(list, item)
}

func (h history) tally(m metric) (t tally) {
	for _, p := range h {
		t.add(p.get(m))
	}
	return t
}

// A tally sums up the known ones of some values. All that it says of none is unknown.
type tally struct {
	count, missing   int
	sum, least, most float64
}

func (t *tally) add(value float64) {
	if !known(value) {
		t.missing++
		return
	}
	if t.count == 0 {
		t.least = value
		t.most = value
	}
	t.count = t.count + 1
	t.sum = t.sum + value
	t.least = min(t.least, value)
	t.most = max(t.most, value)
}

func (t tally) ifAny(value float64) float64 {
	if t.count == 0 {
		return unknown
	}
	return value
}

func (t tally) total() float64   { return t.ifAny(t.sum) }
func (t tally) mean() float64    { return t.ifAny(t.sum / float64(t.count)) }
func (t tally) lowest() float64  { return t.ifAny(t.least) }
func (t tally) highest() float64 { return t.ifAny(t.most) }
