package dashboard

import (
	"iter"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/telemetry"
)

func TestChartsStartWithThePast(t *testing.T) {
	var samples []*telemetry.Snapshot
	for second := -400; second < 0; second += 5 {
		if second < -200 || second >= -100 {
			samples = append(samples, snapshotAt(t, second, 8))
		}
	}
	h := &host{interval: time.Second}
	h.fillCharts(t.Context(), func(time.Time) iter.Seq[*telemetry.Snapshot] { return slices.Values(samples) }, at(0))
	m := newModel(newFleet([]string{""}, time.Second, at(0)))
	m.update(pastCharts{h})
	m.update(newAnswers{at(0), []Answer{{Snapshot: snapshotAt(t, 0, 8)}}})

	watts := m.host().summary.stats(power)
	if !h.times[0].Equal(at(-300)) || watts.count != 206 || watts.missing != 1 {
		t.Errorf("the charts start at %v, with %d points and %d gaps", h.times[0], watts.count, watts.missing)
	}
}

func TestAHistoryThatHangsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		hung := func(time.Time) iter.Seq[*telemetry.Snapshot] {
			return func(func(*telemetry.Snapshot) bool) { <-release }
		}
		if _, ok := loadPast(t.Context(), hung, time.Second, at(0)); ok {
			t.Error("the charts were filled")
		}
	})
}
