package dashboard

import (
	"maps"
	"slices"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// trendSteps are the resolutions at which the longer past is kept. historyLength points cover an hour and a day.
var trendSteps = [...]time.Duration{12 * time.Second, 288 * time.Second}

// wholeHost stands in for an address, to name the series of a host's summary.
const wholeHost driver.Address = ""

// A trend has the highest values in each step of time, for the latest historyLength steps.
type trend struct {
	last   int64 // the number of the last point's step, counted from 1970
	points history
}

func stepNumber(t time.Time, step time.Duration) int64 { return t.Unix() / int64(step/time.Second) }

func (t *trend) first() int64 { return t.last - int64(len(t.points)) + 1 }

// raise adds a point to a step, unless that step is too old to keep.
func (t *trend) raise(step int64, p point) {
	if len(t.points) == 0 || step-t.last >= historyLength {
		*t = trend{last: step, points: history{p}}
	}
	if t.last-step >= historyLength {
		return
	}
	for ; t.last < step; t.last++ {
		t.points = push(t.points, noPoint)
	}
	if missing := t.first() - step; missing > 0 {
		t.points = append(slices.Repeat(history{noPoint}, int(missing)), t.points...)
	}
	t.points[step-t.first()].raise(p)
}

// dropAfter forgets the points after a step.
func (t *trend) dropAfter(step int64) {
	if step < t.last {
		t.points = t.points[:max(step-t.first()+1, 0)]
		t.last = step
	}
}

// A trendSet has a trend for each of trendSteps.
type trendSet [len(trendSteps)]trend

// trends is the last day of a host and its devices. The zero value is ready to use.
type trends struct {
	byAddress map[driver.Address]*trendSet
	lastTime  time.Time
	lastGap   time.Duration // between the last two snapshots
}

func (t *trends) of(address driver.Address) *trendSet {
	if t.byAddress == nil {
		t.byAddress = map[driver.Address]*trendSet{}
	}
	if t.byAddress[address] == nil {
		t.byAddress[address] = &trendSet{}
	}
	return t.byAddress[address]
}

// add adds the host's next snapshot. It also fills any steps since the last one, unless that was unusually long ago.
func (t *trends) add(s *telemetry.Snapshot) {
	gap := s.Time.Sub(t.lastTime)
	since := s.Time
	if gap > 0 && gap <= max(sampleLife, t.lastGap+t.lastGap/2) {
		since = t.lastTime
	}
	if !t.lastTime.IsZero() {
		t.lastGap = min(gap, time.Hour)
	}
	t.lastTime = s.Time

	addPoint := func(address driver.Address, p point) {
		series := t.of(address)
		for i, step := range trendSteps {
			last := stepNumber(s.Time, step)
			series[i].dropAfter(last) // there are such points if the clock was set back
			for n := min(stepNumber(since, step)+1, last); n <= last; n++ {
				series[i].raise(n, p)
			}
		}
	}
	addPoint(wholeHost, summaryOf(s))
	for i := range s.Devices {
		addPoint(s.Devices[i].Address, pointOf(&s.Devices[i]))
	}
}

// merge adds earlier trends of the same host, for the devices that it still has.
func (t *trends) merge(earlier *trends) {
	for address, series := range earlier.byAddress {
		into := t.byAddress[address]
		for i := 0; into != nil && i < len(series); i++ {
			for n, p := range series[i].points {
				if step := series[i].first() + int64(n); step <= into[i].last {
					into[i].raise(step, p)
				}
			}
		}
	}
}

func (t *trends) keepOnly(devices map[driver.Address]*deviceHistory) {
	maps.DeleteFunc(t.byAddress, func(address driver.Address, _ *trendSet) bool {
		return address != wholeHost && devices[address] == nil
	})
}

func (t *trends) clone() trends {
	var c trends
	for address, series := range t.byAddress {
		for i := range series {
			c.of(address)[i] = trend{series[i].last, slices.Clone(series[i].points)}
		}
	}
	return c
}
