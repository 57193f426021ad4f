package dashboard

import (
	"cmp"
	"math"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

// historyLength is five minutes at the default interval. At a shorter interval, about one point a second is kept.
const historyLength = 301

// A metric is one of the values that have a history.
type metric int

const (
	utilisation metric = iota // in per cent
	temperature
	power
	clock // in MHz
	metricCount
)

// A point holds each metric at one time, or NaN for one that was not known.
type point [metricCount]float32

// A history is a series of points that ends at the last of its host's times. It is shorter than the list of times if
// its device was found later.
type history []point

// A deviceHistory is what is remembered of one device.
type deviceHistory struct {
	points history
	readAt time.Time // when its last values were read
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

// raise makes each metric at least as high as that of another point.
func (p *point) raise(other point) {
	for m := range metricCount {
		if cmp.Less(p[m], other[m]) { // cmp.Less treats NaN as less than any number
			p[m] = other[m]
		}
	}
}

func scaled(value *float64, factor float64) float64 {
	if value == nil {
		return unknown
	}
	return *value * factor
}

func pointOf(d *devicemgr.Device) point {
	return newPoint(scaled(d.Utilization, 100), scaled(d.DieCelsius, 1), scaled(d.BoardWatts, 1), scaled(d.ClockHertz, 1e-6))
}

// summaryOf returns a host's mean utilisation, hottest die and total power as one point.
func summaryOf(s *telemetry.Snapshot) point {
	var percent, celsius, watts stats
	for i := range s.Devices {
		percent.add(scaled(s.Devices[i].Utilization, 100))
		celsius.add(scaled(s.Devices[i].DieCelsius, 1))
	}
	for i := range s.Cards {
		watts.add(scaled(s.Cards[i].Watts, 1))
	}
	return newPoint(percent.mean(), celsius.highest(), watts.total(), unknown)
}

// extendHistory adds a snapshot's points. If snapshots are missing before it, it first adds an empty point, so that
// charts show a gap.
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
			h.summary = nil
			for _, t := range h.histories {
				t.points = nil
			}
		case gap < 750*time.Millisecond:
			return
		case gap > 2*usual+slowAfter:
			h.times = push(h.times, last.Add(gap/2))
			h.summary = push(h.summary, noPoint)
			for _, t := range h.histories {
				t.points = push(t.points, noPoint)
			}
		}
	}
	h.times = push(h.times, s.Time)
	h.summary = push(h.summary, summaryOf(s))
	for i := range s.Devices {
		t := h.histories[s.Devices[i].Address]
		p := pointOf(&s.Devices[i])
		t.points = push(t.points, p)
		h.peaks.raise(p)
	}
}

func push[T point | time.Time](list []T, item T) []T {
	if len(list) == historyLength {
		list = list[:copy(list, list[1:])]
	}
	return append(list, item)
}

func (h history) stats(m metric) (t stats) {
	for _, p := range h {
		t.add(p.get(m))
	}
	return t
}

func (h history) has(m metric) bool {
	return slices.ContainsFunc(h, func(p point) bool { return known(p.get(m)) })
}

// stats summarises a series of values, and skips the unknown ones. If none is known, every result is unknown.
type stats struct {
	count, missing        int
	sum, minimum, maximum float64
}

func (t *stats) add(value float64) {
	if !known(value) {
		t.missing++
		return
	}
	if t.count == 0 {
		t.minimum = value
		t.maximum = value
	}
	t.count++
	t.sum += value
	t.minimum = min(t.minimum, value)
	t.maximum = max(t.maximum, value)
}

func (t stats) unlessEmpty(value float64) float64 {
	if t.count == 0 {
		return unknown
	}
	return value
}

func (t stats) total() float64   { return t.unlessEmpty(t.sum) }
func (t stats) mean() float64    { return t.unlessEmpty(t.sum / float64(t.count)) }
func (t stats) lowest() float64  { return t.unlessEmpty(t.minimum) }
func (t stats) highest() float64 { return t.unlessEmpty(t.maximum) }
