package dashboard

import (
	"maps"
	"slices"
	"sort"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// recentPoints is how many of a series' latest samples are never merged. It is five minutes at the default interval.
const recentPoints = 301

// wholeHost stands in for an address, to name the series of a host's summary.
const wholeHost driver.Address = ""

// A sample is a point at a time. An old one has the highest values up to the next.
type sample struct {
	point
	millis   int64 // since 1970
	afterGap bool  // the time before it was not observed
}

// A series is the last day of a device or a host, oldest first.
type series []sample

// with adds the latest sample. At a short interval, about one a second is kept.
func (s series) with(next sample) series {
	const closest, thinEvery = 750, 64
	s = s.before(next.millis + 1) // there are later ones if the clock was set back
	if len(s) > 0 && next.millis-s[len(s)-1].millis < closest {
		s[len(s)-1].raise(next.point)
		return s
	}
	s = append(s, next)
	if len(s)%thinEvery == 0 {
		return s.thinned()
	}
	return s
}

// thinned merges old samples in place, so that about 300 cover the last hour, and 300 the last day.
func (s series) thinned() series {
	old := s[:max(len(s)-recentPoints, 0)]
	recent := s[len(old):]
	kept := s[:0]
	for _, next := range old {
		age := time.Duration(recent[len(recent)-1].millis-next.millis) * time.Millisecond
		step := int64(12_000)
		if age > time.Hour {
			step = 288_000
		}
		switch last := len(kept) - 1; {
		case age > 24*time.Hour:
		case last >= 0 && kept[last].millis/step == next.millis/step:
			kept[last].raise(next.point)
		default:
			kept = append(kept, next)
		}
	}
	return append(kept, recent...)
}

func (s series) before(millis int64) series {
	return s[:sort.Search(len(s), func(i int) bool { return s[i].millis >= millis })]
}

// last returns the samples of a length of time up to the latest.
func (s series) last(length time.Duration) series {
	if len(s) == 0 {
		return nil
	}
	return s[len(s.before(s[len(s)-1].millis-length.Milliseconds())):]
}

func (s series) stats(m metric) (t stats) {
	for i := range s {
		t.add(s[i].get(m))
	}
	return t
}

func (s series) has(m metric) bool {
	return slices.ContainsFunc(s, func(one sample) bool { return known(one.get(m)) })
}

// A seriesSet has the series of a host and of each of its devices. The zero value is ready to use.
type seriesSet struct {
	of          map[driver.Address]series
	peaks       point // the highest values of any device so far; all sparklines use them as their scale
	first, last telemetry.Moment
	pace        telemetry.Pace
}

// add adds the host's next snapshot, and returns the pace that held for it.
func (set *seriesSet) add(s *telemetry.Snapshot) (pace time.Duration) {
	afterGap := true
	if set.of == nil {
		set.of = map[driver.Address]series{}
		set.peaks = noPoint
		set.first = s.Moment()
	} else {
		passage := s.Moment().Since(set.last)
		pace = set.pace.Next(passage.Elapsed)
		afterGap = !passage.Observed(pace) || passage.ClockStep > 0
	}
	set.last = s.Moment()

	millis := s.Time.UnixMilli()
	set.of[wholeHost] = set.of[wholeHost].with(sample{summaryOf(s), millis, afterGap})
	for i := range s.Devices {
		d := &s.Devices[i]
		p := pointOf(d)
		set.of[d.Address] = set.of[d.Address].with(sample{p, millis, afterGap})
		set.peaks.raise(p)
	}
	if len(set.of) > len(s.Devices)+1 {
		maps.DeleteFunc(set.of, func(address driver.Address, _ series) bool {
			return address != wholeHost && deviceAt(s, address) == nil
		})
	}
	return pace
}

// prepend adds earlier series of the same host, for the devices that it still has.
func (set *seriesSet) prepend(earlier seriesSet) {
	between := set.first.Since(earlier.last)
	afterGap := !between.Observed(earlier.pace.Next(between.Elapsed))
	for address, own := range set.of {
		older := earlier.of[address].before(own[0].millis)
		joined := slices.Concat(older, own)
		joined[len(older)].afterGap = afterGap
		set.of[address] = joined.thinned()
	}
	set.first = earlier.first
	set.peaks.raise(earlier.peaks)
}

func (set seriesSet) clone() seriesSet {
	set.of = maps.Clone(set.of)
	for address, s := range set.of {
		set.of[address] = slices.Clone(s)
	}
	return set
}
