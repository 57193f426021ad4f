package history

import (
	"cmp"
	"errors"
	"time"

	"example.com/gctools/telemetry"
)

// save writes what is due. Jobs come first, since they matter most if the disk is nearly full.
func (r *Recorder) save(stopping bool) error {
	current, snapshot := r.journal.present()
	if snapshot == nil {
		return nil
	}
	if !stopping && len(current.Finished)+len(current.Events) == 0 && !r.isSampleDue(snapshot) {
		return nil
	}
	if time.Since(r.protectedAt) >= protectPeriod {
		err := r.store.protect()
		if err != nil {
			r.journal.limitBacklog()
			return err
		}
		r.protectedAt = time.Now()
	}
	if stopping {
		r.freed = 0 // This is the last chance of the jobs that are waiting.
	}
	jobsErr := r.makingRoom(&current.state, func() error { return r.saveJobs(snapshot.Time, &current.state) })
	// The next exporter finds events by comparing with the last sample. If a crash comes between the two writes, this
	// order loses an event in time that counts as a gap, where the other would double it.
	sampleErr := r.saveSample(snapshot)
	eventsErr := r.saveEvents(&current)
	spansErr := r.saveSpans(&current)
	current.Stopped = stopping
	stateErr := r.makingRoom(&current.state, func() error { return r.store.saveState(current.state) })
	var notesErr error
	if jobsErr == nil && stateErr == nil {
		r.freed = 0
		notesErr = r.forgetNotes(current.Running)
	}
	if jobsErr != nil || eventsErr != nil {
		r.journal.limitBacklog()
	}
	return cmp.Or(jobsErr, stateErr, sampleErr, eventsErr, spansErr, notesErr, r.pruneIfDue(snapshot.Time))
}

// makingRoom repeats a write that has found the disk full, and removes the oldest samples until it works. It does so
// only for jobs. Once it has freed much more than they need, something else is taking the space, and the samples stay.
func (r *Recorder) makingRoom(current *state, write func() error) error {
	const slack, perJob = 256 << 10, 8 << 10
	jobs := int64(len(current.Running) + len(current.Finished))
	for {
		err := write()
		if !isDiskFull(err) || jobs == 0 || r.freed > slack+jobs*perJob {
			return err
		}
		size, removed := r.store.removeOldestSamples()
		if !removed {
			return err
		}
		r.freed += size
		r.store.warn(errSamplesRemoved)
	}
}

var errSamplesRemoved = errors.New("the disk is full, so the oldest samples were removed to make room for jobs")

// isSampleDue reports whether a snapshot is the first of its period. Looks do not fall on the periods' edges.
func (r *Recorder) isSampleDue(s *telemetry.Snapshot) bool {
	return r.sample == nil || !s.Time.Truncate(SamplePeriod).Equal(r.sample.Time.Truncate(SamplePeriod))
}

// saveJobs writes the state's finished jobs, and updates the state to match.
func (r *Recorder) saveJobs(now time.Time, current *state) error {
	for len(current.Finished) > 0 {
		count := min(len(current.Finished), jobsPerWrite)
		err := r.store.AddJobs(now, current.Finished[:count])
		if err != nil {
			return err
		}
		current.Finished = current.Finished[count:]
		current.JobsEnd = r.store.endOf(jobFiles)
		r.journal.jobsWritten(count, current.JobsEnd)
	}
	return nil
}

// saveEvents writes the events. If some are left, the saved state says that their time lacks them, in case the
// exporter stops first.
func (r *Recorder) saveEvents(current *present) error {
	for events := current.Events; len(events) > 0; {
		count, err := r.store.addEvents(events)
		if err != nil {
			current.Spans = append(current.Spans, lacking(OfEvents, events[0].Time, current.Time, whyNotStored))
			return err
		}
		events = events[count:]
		current.EventsEnd = r.store.endOf(eventFiles)
		r.journal.eventsWritten(count, current.EventsEnd)
	}
	return nil
}

// saveSpans writes the spans that are closed, and updates the state to match.
func (r *Recorder) saveSpans(current *present) error {
	if current.closedSpans == 0 {
		return nil
	}
	err := appendLines(r.store, coverageFiles, current.Time, current.Spans[:current.closedSpans])
	if err == nil {
		current.Spans = current.Spans[current.closedSpans:]
		r.journal.spansWritten(current.closedSpans)
	}
	return err
}

func (r *Recorder) saveSample(s *telemetry.Snapshot) error {
	if s == r.sample {
		return nil
	}
	if r.sample != nil && s.Time.Round(0).Before(r.sample.Time.Round(0)) {
		r.store.endSamples() // so that times rise along each file
	}
	err := r.store.addSample(s)
	if err != nil {
		r.lostSince = cmp.Or(r.lostSince, s.Time)
		r.lostWhy = rootCause(err)
		return err
	}
	if !r.lostSince.IsZero() {
		r.journal.addEvent(gapEvent(s, r.lostSince, "no samples stored", r.lostWhy.Error()))
		r.lostSince = time.Time{}
	}
	r.sample = s
	return nil
}

// pruneIfDue prunes. A file is old only if both the clock and the time that has been observed since say so. A wrong
// clock therefore erases nothing.
func (r *Recorder) pruneIfDue(now time.Time) error {
	if !r.store.isOverSize() && time.Since(r.prunedAt) < prunePeriod {
		return nil
	}
	r.prunedAt = time.Now()
	var before time.Time
	if time.Since(r.openedAt) >= ageAfter {
		spans, err := r.store.folder.storedSpans()
		if err != nil {
			return err
		}
		current, _ := r.journal.present()
		before = earliest(observedBefore(append(spans, current.Spans...), r.options.MaxAge), now.Add(-r.options.MaxAge))
	}
	lacks, err := r.store.prune(before, now)
	r.journal.addLacks(lacks)
	return err
}
