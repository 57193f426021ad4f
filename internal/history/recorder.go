package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

const (
	// SamplePeriod is how often a sample is stored. One is also stored with each event.
	SamplePeriod = 5 * time.Second
	// lookPeriod is how often the host is observed, which sets how exact a job's start and end are.
	lookPeriod = SamplePeriod / 2

	protectPeriod = 15 * time.Second // for noticing that /proc was mounted again with or without hidepid
	prunePeriod   = 10 * time.Minute
	// stopTimeout is how long stopping waits for the last write.
	stopTimeout = 3 * time.Second
	// jobsPerWrite keeps a backlog from making one file much larger than the others.
	jobsPerWrite = 100
)

// Recorder keeps a host's history. Whatever happens to the disk, it never delays the sampler's other users.
type Recorder struct {
	manager *devicemgr.Manager
	sampler *telemetry.Sampler
	options Options
	report  func(error)

	journal   journal
	recording atomic.Bool // it has the store

	looking   sync.Mutex // held while a snapshot is taken and observed, so that they are observed in order
	searching sync.Mutex // held while the holders are searched for a question
	searched  time.Time  // when the last such search began
	reading   sync.Mutex // held while files are read for a question

	// The rest belongs to the goroutine that Start starts.
	store     *Store // nil while it cannot be opened
	lastError string
	sample    *telemetry.Snapshot // the last that was stored
	lostSince time.Time           // when a sample first could not be stored
	lostWhy   error

	protectedAt, prunedAt time.Time
	steppedAt             time.Time // when the clock was last seen to be set forward
}

// NewRecorder returns a recorder, and makes the sampler's energy counters continue from those that were saved. Call it
// before the sampler's first snapshot. The recorder calls report with nil when it starts or resumes writing, and with
// each new reason why it cannot.
func NewRecorder(manager *devicemgr.Manager, sampler *telemetry.Sampler, options Options, report func(error)) *Recorder {
	r := &Recorder{manager: manager, sampler: sampler, options: options, report: report, lastError: "not started"}
	r.resumeEnergy()
	return r
}

func (r *Recorder) resumeEnergy() {
	root, err := os.OpenRoot(Dir(r.options.StateDir))
	if err != nil {
		return // the counters start at zero
	}
	defer root.Close()
	saved, err := folder{root}.readState()
	if err != nil {
		return
	}
	// After a crash, scrapes may have shown a little more than was saved, and Prometheus takes a counter that falls
	// for one that started again from zero. So the time until the next save was due is counted too.
	var unsaved time.Duration
	if !saved.Stopped {
		unsaved = min(max(time.Since(saved.Time), 0), SamplePeriod)
	}
	r.sampler.ResumeEnergy(saved.Cards, unsaved)
}

// Start takes the history's lock if it can, and records until stop is called. While another exporter has the lock, or
// the folder cannot be written, it keeps trying.
func (r *Recorder) Start(ctx context.Context) (stop func()) {
	// Recording goes on after ctx ends, so that the last save comes after the last scrape.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	_ = r.ensureStore() // The first round tries again, and reports a failure.
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.run(ctx)
	}()
	return func() {
		cancel()
		select {
		case <-done:
		case <-time.After(stopTimeout):
		}
	}
}

func (r *Recorder) run(ctx context.Context) {
	ticker := time.NewTicker(lookPeriod)
	defer ticker.Stop()
	for ctx.Err() == nil {
		err := r.ensureStore()
		if err == nil {
			_ = r.look(ctx, lookPeriod/5) // The exporter logs why it cannot sample, and the history gets a gap.
			err = r.save(false)
		}
		r.reportIfNew(err)
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	if r.store == nil {
		return
	}
	defer r.store.Close()
	if _, snapshot := r.journal.present(); snapshot == nil {
		return
	}
	// This takes the snapshot of the last scrape, so that the saved counters are not behind it.
	_ = r.look(context.WithoutCancel(ctx), devicemgr.MaxAge) // Otherwise the last observation is saved.
	r.reportIfNew(r.save(true))
}

func (r *Recorder) reportIfNew(err error) {
	text := fmt.Sprint(rootCause(err)) // The same failure for another file is not reported again.
	if text != r.lastError {
		r.lastError = text
		r.report(err)
	}
}

func rootCause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// ensureStore opens the store unless it is open, and continues from what it holds.
func (r *Recorder) ensureStore() error {
	if r.store != nil && r.store.inPlace() {
		return nil
	}
	wasRecording := r.recording.Swap(false)
	if r.store != nil {
		r.store.Close()
		r.store = nil
	}
	store, err := OpenStore(r.options)
	if err != nil {
		return err
	}
	saved, err := store.savedState()
	if err != nil {
		store.Close()
		return err
	}
	// If the history was removed while this recorder wrote it, the running jobs go on in the new one.
	if !wasRecording || !saved.Time.IsZero() {
		r.sample = store.lastSample()
		r.journal.resume(saved, r.sample)
	}
	r.journal.jobsWritten(0, store.jobsEnd())
	r.store = store
	r.prunedAt = time.Time{}
	r.protectedAt = time.Now()
	r.recording.Store(true)
	return nil
}

func (r *Recorder) look(ctx context.Context, maxAge time.Duration) error {
	r.looking.Lock()
	defer r.looking.Unlock()
	snapshot, err := r.sampler.Snapshot(ctx, maxAge)
	if err == nil {
		r.journal.observe(snapshot)
	}
	return err
}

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
			return err
		}
		r.protectedAt = time.Now()
	}
	jobsErr := r.saveJobs(snapshot.Time, &current.state)
	current.Stopped = stopping
	stateErr := r.store.saveState(current.state)
	// The next exporter finds events by comparing with the last sample. If a crash comes between the two writes, this
	// order loses an event, where the other would double it.
	sampleErr := r.saveSample(snapshot)
	eventsErr := r.saveEvents(current.Events)
	return cmp.Or(jobsErr, stateErr, sampleErr, eventsErr, r.pruneIfDue())
}

func (r *Recorder) isSampleDue(s *telemetry.Snapshot) bool {
	return r.sample == nil || s.Time.Sub(r.sample.Time).Abs() > SamplePeriod-lookPeriod/2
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
		current.JobsEnd = r.store.jobsEnd()
		r.journal.jobsWritten(count, current.JobsEnd)
	}
	return nil
}

func (r *Recorder) saveEvents(events []telemetry.Event) error {
	for len(events) > 0 {
		count, err := r.store.addEvents(events)
		if err != nil {
			return err
		}
		events = events[count:]
		r.journal.eventsWritten(count)
	}
	return nil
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

// pruneIfDue prunes. For a day after the clock was set forward it goes by size alone, so that a clock which is wrong
// for a while does not erase the history.
func (r *Recorder) pruneIfDue() error {
	now := time.Now()
	if !r.store.isOverSize() && now.Sub(r.prunedAt) < prunePeriod {
		return nil
	}
	if !r.prunedAt.IsZero() && clockStep(r.prunedAt, now) > 0 {
		r.steppedAt = now
	}
	r.prunedAt = now
	if now.Sub(r.steppedAt) < day {
		return r.store.prune(time.Time{})
	}
	return r.store.prune(now.Add(-r.options.MaxAge))
}
