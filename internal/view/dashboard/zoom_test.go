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
	return func(from time.Time) iter.Seq[*telemetry.Snapshot] {
		return func(yield func(*telemetry.Snapshot) bool) {
			for second := int(from.Sub(start).Seconds()) / 5 * 5; second < 0; second += 5 {
				s := *usual
				s.Time = at(second)
				if celsius, ok := spikes[second]; ok {
					s.Devices = slices.Clone(s.Devices)
					s.Devices[0].DieCelsius = &celsius
				}
				if (second < -4*3600 || second > -3*3600) && !yield(&s) {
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
		{"-5m", "min 54"}, {"-15m", "max 54", "!min"}, {"-1h", "max 91"}, {"-6h", "max 91"}, {"-1d", "max 97"}, {"-1d"},
	} {
		r.finish(r.keys("z"))
		r.shows(append(want, "!reading the past")...)
	}
	r.keys("Space")
	r.shows("max 97")
	if gap := r.host().series(wholeHost, 24*time.Hour).points.stats(power).missing; gap < 11 || gap > 13 {
		t.Errorf("an hour that was not observed has %d empty points", gap)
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
	if watts := r.host().series(wholeHost, time.Hour).points.stats(power); watts.count != 7 {
		t.Errorf("the first minute and the last have %d points", watts.count)
	}
}

func TestALongIntervalLeavesNoGapsInTrends(t *testing.T) {
	var past trends
	for second := -120; second <= 3600; second += 60 {
		past.add(snapshotAt(t, second, 1))
	}
	if watts := past.of(wholeHost)[0].points.stats(power); watts.missing > 0 {
		t.Errorf("%d points are empty", watts.missing)
	}
}

func TestATrendKeepsTheHighestValueOfEachStepInAnyOrder(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var got trend
		highest := map[int64]float64{}
		for range 200 {
			step := random.Int64N(3 * historyLength)
			watts := float64(1 + random.IntN(100))
			got.raise(step, newPoint(0, 0, watts, 0))
			highest[step] = max(highest[step], watts)
		}
		for step := got.last - historyLength + 1; step <= got.last; step++ {
			watts := 0.0
			if step >= got.first() && known(got.points[step-got.first()].get(power)) {
				watts = got.points[step-got.first()].get(power)
			}
			if watts != highest[step] || len(got.points) > historyLength {
				t.Fatalf("seed %d: step %d of %d has %v W, not %v", seed, step, len(got.points), watts, highest[step])
			}
		}
	}
}
