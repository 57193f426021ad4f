package history

import (
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// A witness finds the card of what was stored without a serial, from the samples of that time. Samples that cannot be
// read are no evidence, so it returns no error.
type witness struct {
	folder folder
	files  []segment

	open     *recording.File // the last that was searched
	openName string

	// The last answer of around is kept, since the events of one snapshot all have its time.
	at            time.Time
	before, after *telemetry.Snapshot
}

// SerialAt returns the serial of the card that was at an address at some time, or "" unless the samples just before
// and just after agree on it.
func (r *Reader) SerialAt(address driver.Address, t time.Time) string {
	before, after := r.witness.around(t)
	if before == nil || after == nil {
		return ""
	}
	return telemetry.SerialBetween(before, after, address)
}

// findCards adds the serials that a record lacks, if the samples show them.
func (r *Reader) findCards(job *accounting.Job) {
	for _, t := range []time.Time{job.FirstCounted(), job.LastCounted()} {
		for _, address := range job.Devices {
			if job.SerialAt(address) == "" {
				job.SetCard(address, r.SerialAt(address, t), nil)
			}
		}
	}
}

// around returns the samples on each side of a time, if they are close to it. A sample of that very time is both.
func (w *witness) around(t time.Time) (before, after *telemetry.Snapshot) {
	if !t.Equal(w.at) {
		w.at = t
		w.before, w.after = w.search(t)
	}
	return w.before, w.after
}

func (w *witness) search(t time.Time) (before, after *telemetry.Snapshot) {
	const rounding = time.Millisecond // of a job's times
	from := t.Add(-rounding)
	to := t.Add(rounding)
	for _, s := range w.files {
		if !s.overlaps(Period{From: from, To: to}) || !w.use(s) {
			continue
		}
		if w.open.First.Time.After(to) || w.open.Last.Time.Before(from) {
			continue
		}
		earlier, later := w.open.Around(from)
		switch {
		case later == nil:
		case !later.Time.After(to):
			return later, later
		case earlier != nil && later.Moment().Since(earlier.Moment()).Observed(SamplePeriod):
			before = earlier
			after = later
		}
	}
	return before, after
}

// ends returns the history's last sample and its first.
func (w *witness) ends() (samples []*telemetry.Snapshot) {
	for i := len(w.files) - 1; i >= 0 && len(samples) == 0; i-- {
		if w.use(w.files[i]) {
			samples = append(samples, w.open.Last.Snapshot)
		}
	}
	for _, s := range w.files {
		if w.use(s) {
			return append(samples, w.open.First.Snapshot)
		}
	}
	return samples
}

// use makes a file the open one, and reports whether it could.
func (w *witness) use(s segment) bool {
	if w.openName != s.name() {
		w.close()
		w.openName = s.name()
		if file, err := w.folder.openSamples(s); err == nil {
			w.open = file
		}
	}
	return w.open != nil
}

func (w *witness) close() {
	if w.open != nil {
		w.open.Close()
		w.open = nil
	}
}
