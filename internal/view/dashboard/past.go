package dashboard

import (
	"context"
	"iter"
	"slices"
	"time"

	"example.com/gctools/internal/deadline"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const (
	// pastTimeout is how long the first answer may be held back while the charts are filled, and again while the jobs
	// are read.
	pastTimeout = 500 * time.Millisecond
	// longestPast limits the work of filling the charts when the interval is long.
	longestPast = 30 * time.Minute
	// sampleLife is how long a stored sample stands for the host. After that, the charts show a gap.
	sampleLife = 9 * time.Second
)

// Past returns the stored snapshots of a host from a time on, in order.
type Past func(from time.Time) iter.Seq[*telemetry.Snapshot]

// pastCharts is a message with a host that has charts, and no snapshot yet.
type pastCharts struct{ host *host }

// loadPast returns a host whose charts are filled up to a time, or false if that takes too long.
func loadPast(ctx context.Context, past Past, interval time.Duration, end time.Time) (pastCharts, bool) {
	ctx, cancel := context.WithTimeout(ctx, pastTimeout)
	defer cancel()
	h := &host{receivedAt: end, interval: interval}
	err := deadline.Do(ctx, 0, func() error {
		h.fillCharts(ctx, past, end)
		return ctx.Err()
	})
	return pastCharts{h}, err == nil
}

// fillCharts adds a point for each interval before the end, as if the dashboard had been running. A sample is
// repeated until the next, so that a cell of a sparkline stands for the same time before and after the start.
func (h *host) fillCharts(ctx context.Context, past Past, end time.Time) {
	step := max(h.interval, time.Second)
	next := end.Add(-min((historyLength-1)*step, longestPast))
	var sample *telemetry.Snapshot
	fillUntil := func(limit time.Time) {
		for ; next.Before(limit); next = next.Add(step) {
			if sample != nil && !next.Before(sample.Time) && next.Sub(sample.Time) <= sampleLife {
				repeated := *sample
				repeated.Time = next
				h.trackDevices(&repeated)
				h.extendHistory(&repeated)
			}
		}
	}
	for s := range past(next.Add(-sampleLife)) {
		if ctx.Err() != nil {
			return
		}
		if s.Time.Before(end) { // a later one was stored before the clock was set back
			fillUntil(s.Time)
			sample = s
		}
	}
	fillUntil(end)
}

// pastJobs is a message with the local host's job records. It comes before the first snapshot.
type pastJobs struct {
	open, finished []accounting.Job // the latest first
}

// loadJobs returns the records of the last day, or false if that takes too long.
func (l *Live) loadJobs(ctx context.Context) (pastJobs, bool) {
	ctx, cancel := context.WithTimeout(ctx, pastTimeout)
	defer cancel()
	jobs, err := deadline.Call(ctx, 0, func() (jobs pastJobs, err error) {
		for record := range l.PastJobs(ctx, l.began.Add(-24*time.Hour)) {
			if record.IsOpen() {
				jobs.open = append(jobs.open, record)
			} else {
				jobs.finished = append(jobs.finished, record)
			}
			if len(jobs.finished) == maxRecords || ctx.Err() != nil {
				break
			}
		}
		return jobs, nil
	})
	return jobs, err == nil
}

// resumeJobs continues the history's records, so that a job's figures include the time before the dashboard started.
func (f *fleet) resumeJobs(jobs pastJobs) {
	f.hosts[0].jobs.Resume(jobs.open)
	f.finished = jobs.finished
	slices.Reverse(f.finished)
}
