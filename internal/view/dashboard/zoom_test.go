package dashboard

import (
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/gctools/telemetry"
)

// storedPast has a sample every 5 s for the last day, apart from a gap from 4 to 3 hours ago. IPU 0's die was at
// 91 °C in one sample half an hour ago, and at 97 °C in one 20 hours ago.
func storedPast(t *testing.T) Past {
	usual := snapshotAt(t, 0, 2)
	spikes := map[int]float64{-1800: 91, -20 * 3600: 97}
	return func(from time.Time) iter.Seq2[*telemetry.Snapshot, error] {
		return func(yield func(*telemetry.Snapshot, error) bool) {
			for second := int(from.Sub(start).Seconds()) / 5 * 5; second < 0; second += 5 {
				s := *usual
				s.Time = at(second)
				if celsius, ok := spikes[second]; ok {
					s.Devices = slices.Clone(s.Devices)
					s.Devices[0].DieCelsius = &celsius
				}
				if (second < -4*3600 || second > -3*3600) && !yield(&s, nil) {
					return
				}
			}
		}
	}
}

func TestChartsZoomFromAMinuteToADay(t *testing.T) {
	r := liveRig(t, 120, 40)
	r.past = storedPast(t)
	r.deliver(snapshotAt(t, 0, 2))
	r.keys("Enter Space")
	for _, want := range [][]string{
		{"-15m", "min 54", "max 54"}, {"-1h", "max 91", "!min"}, {"-6h", "max 91"}, {"-1d", "max 97"}, {"-1d"},
	} {
		r.finish(r.keys("z"))
		r.shows(append(want, "!reading the past")...)
	}
	r.keys("Space")
	r.shows("max 97")
	if gaps := gapsIn(r.host().past.of[wholeHost]); len(gaps) != 1 || !gaps[0].Equal(at(-3*3600+5)) {
		t.Errorf("gaps end at %v, and not after the hour that was not observed", gaps)
	}
	r.keys("+ Z Z Z Z Z")
	r.shows("-1m", "!max 9")
}

func TestAReplayZoomsOutIntoItsRecording(t *testing.T) {
	r := replayRig(t, 120, 40)
	r.finish(r.keys(">"))
	r.shows("-1m")
	for range 3 {
		r.finish(r.keys("z"))
	}
	r.shows("-1h", "!reading the past")
	if s := r.host().past.of[wholeHost]; len(s) != 33 || !slices.EqualFunc(gapsIn(s), []time.Time{at(3600)}, time.Time.Equal) {
		t.Errorf("there are %d samples, and gaps end at %v", len(s), gapsIn(s))
	}
}

func gapsIn(s series) (ends []time.Time) {
	for _, one := range s[1:] {
		if one.afterGap {
			ends = append(ends, time.UnixMilli(one.millis))
		}
	}
	return ends
}

func TestALongIntervalLeavesNoGaps(t *testing.T) {
	var past seriesSet
	for second := -120; second <= 3600; second += 60 {
		past.add(snapshotAt(t, second, 1))
	}
	if gaps := gapsIn(past.of[wholeHost]); gaps != nil {
		t.Errorf("gaps end at %v", gaps)
	}
}

func TestASeriesKeepsADayAndItsPeaksInFewSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const day = 24 * 3600
	var s series
	highest := 0.0
	for second := range 2 * day {
		watts := float64(random.IntN(1_000_000))
		if second < day+300 {
			watts = 0
		}
		highest = max(highest, watts)
		s = s.with(sample{point: newPoint(0, 0, watts, 0), millis: at(second).UnixMilli()})
	}
	oldest := time.UnixMilli(s[0].millis)
	if got := s.stats(power).highest(); got != highest || len(s) > 1000 || oldest.Sub(at(day)).Abs() > 5*time.Minute {
		t.Errorf("%d samples from %v have a peak of %v W, not %v", len(s), oldest, got, highest)
	}
}
