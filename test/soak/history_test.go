//go:build soak && linux

package soak

import (
	"context"
	"math/rand"
	"strconv"
	"time"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

func (s *soak) expectInHistory(ended job) {
	if ended.attached.IsZero() || ended.ended.Sub(ended.attached) < 2*holderDelay {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.longJobs = append(s.longJobs, ended)
}

// readHistory asks about jobs while they come and go, and while the disk is broken.
func (s *soak) readHistory(ctx context.Context, _ *rand.Rand) {
	s.require("gc-jobs", "--json")
	s.require("gc-jobs", "--by", "user")
	pause(ctx, 3*time.Second)
}

// checkHistory checks that the history has each job once, and samples to the end.
func (s *soak) checkHistory(live bool) {
	reader, err := history.Open(s.Context(), s.state)
	must(err)
	defer reader.Close()
	if reader.Live != live {
		s.Errorf("the exporter answered: %v, want %v", reader.Live, live)
	}
	for _, real := range s.longJobs {
		var records []accounting.Job
		// A pid may come round again in a long run.
		period := history.Period{From: real.attached, To: real.ended}
		for record, err := range reader.Jobs(history.Filter{Name: strconv.Itoa(real.pid), Period: period}) {
			must(err)
			records = append(records, record)
		}
		if len(records) != 1 || records[0].Started.Sub(real.attached).Abs() > holderDelay {
			s.Errorf("pid %d attached at %v, and has these records: %+v", real.pid, real.attached, records)
		}
	}

	samples := 0
	last := s.began
	var longestGap time.Duration
	for sample, err := range reader.Samples(history.Period{}) {
		must(err)
		samples++
		longestGap = max(longestGap, sample.Time.Sub(last))
		last = sample.Time
	}
	longestGap = max(longestGap, s.began.Add(*length).Sub(last))
	if fullDisk := *length / 20; longestGap > fullDisk+3*history.SamplePeriod {
		s.Errorf("the history has no sample for %v", longestGap)
	}
	events := map[telemetry.EventKind]int{}
	for event, err := range reader.Events(history.Period{}) {
		must(err)
		events[event.Kind]++
	}
	for _, kind := range []telemetry.EventKind{telemetry.Attached, telemetry.HealthChanged, telemetry.Reset} {
		if events[kind] == 0 {
			s.Errorf("the history has no event of kind %s", kind)
		}
	}
	s.Logf("the history has all %d long jobs, %d samples and these events: %v", len(s.longJobs), samples, events)
}
