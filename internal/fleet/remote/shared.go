package remote

import (
	"context"
	"slices"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// The hosts of an IPU-POD all record the same jobs, so they can neither add up nor choose among them by themselves.
// Their records are fetched, and that is done here.

// markSharing finds the hosts whose records may echo another's.
func (h *Histories) markSharing() {
	sharing := slices.DeleteFunc(slices.Clone(h.members), func(m *member) bool { return !m.greeting.MayShareIPUs })
	for _, m := range sharing {
		m.shares = len(sharing) > 1
	}
}

// sharedJobs returns the records of the sharing hosts that a filter chooses, without echoes. An echo may have another
// user and name than its job, so those choose only afterwards. Each record passes through prepare as it arrives.
func (h *Histories) sharedJobs(
	ctx context.Context, filter history.Filter, prepare func(*accounting.Job, *member),
) ([]accounting.Job, error) {
	around := history.Filter{Period: filter.Period, Devices: filter.Devices}
	if filter.Name != "" {
		named, err := h.askSharing(ctx, filter, func(*accounting.Job, *member) {})
		if len(named) == 0 {
			return nil, err
		}
		around.Period = periodOf(named)
	}
	if !around.From.IsZero() {
		around.From = around.From.Add(-telemetry.MaxLag)
	}
	if !around.To.IsZero() {
		around.To = around.To.Add(telemetry.MaxLag)
	}
	records, err := h.askSharing(ctx, around, prepare)
	filter.Devices = history.Devices{} // Each host has chosen by its own.
	isUnwanted := func(job accounting.Job) bool { return !filter.Matches(&job) }
	return slices.DeleteFunc(accounting.WithoutEchoes(records), isUnwanted), err
}

func (h *Histories) askSharing(
	ctx context.Context, filter history.Filter, prepare func(*accounting.Job, *member),
) (records []accounting.Job, err error) {
	err = h.each(ctx, func(m *member) error {
		if !m.shares {
			return nil
		}
		return h.askForJobs(ctx, m, AboutJobs, Question{Filter: filter}, func(job *accounting.Job) {
			prepare(job, m)
			records = append(records, *job)
		})
	})
	return records, err
}

// periodOf returns the time from the first start of some records to their last end. It has no end if one is running.
func periodOf(records []accounting.Job) history.Period {
	first := slices.MinFunc(records, func(a, b accounting.Job) int { return a.Started.Compare(b.Started) })
	if slices.ContainsFunc(records, func(job accounting.Job) bool { return job.Ended == nil }) {
		return history.Period{From: first.Started}
	}
	last := slices.MaxFunc(records, func(a, b accounting.Job) int { return a.Ended.Compare(*b.Ended) })
	return history.Period{From: first.Started, To: *last.Ended}
}

// addSharedTallies adds up the records of each sharing host.
func (h *Histories) addSharedTallies(ctx context.Context, total *history.Tally, filter history.Filter) error {
	records, err := h.sharedJobs(ctx, filter, func(job *accounting.Job, _ *member) {
		job.Chart = accounting.Chart{} // It takes most of the memory.
	})
	total.AddRecords(records, history.Filter{Period: filter.Period})
	return err
}
