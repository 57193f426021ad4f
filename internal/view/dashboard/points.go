package dashboard

import (
	"cmp"
	"math"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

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
