package history

import (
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
	// maxLookPeriod is how long the host goes unobserved if a search for holders is slow.
	maxLookPeriod = telemetry.HoldersPeriod + time.Second

	protectPeriod = 15 * time.Second // for noticing that /proc was mounted again with or without hidepid
	prunePeriod   = 10 * time.Minute
	// ageAfter is how long after its start a recorder removes nothing by age.
	ageAfter = time.Hour
	// stopTimeout is how long stopping waits for the last write.
	stopTimeout = 3 * time.Second
	// jobsPerWrite keeps a backlog from making one file much larger than the others.
	jobsPerWrite = 100
)

// Recorder keeps a host's history. Whatever happens to the disk, it never delays the sampler's other users.
type Recorder struct {
	manager devicemgr.Observer
	sampler *telemetry.Sampler
	options Options
	report  func(error)

	journal   journal
	recording atomic.Bool // it has the store

	looking   sync.Mutex // held while a snapshot is taken and observed, so that they are observed in order
	searching sync.Mutex // held while the holders are searched for a question
	searched  time.Time  // when the last such search began
	reading   sync.Mutex // held while files are read for a question

	// The rest belongs to the goroutine that writes.
	store     *Store // nil while it cannot be opened
	lastError string
	sample    *telemetry.Snapshot // the last that was stored
	lostSince time.Time           // when a sample first could not be stored
	lostWhy   error
	freed     int64 // the bytes of samples that were removed for the jobs that are waiting

	openedAt, protectedAt, prunedAt time.Time
}

// NewRecorder returns a recorder, and makes the sampler's energy counters continue from those that were saved. Call it
// before the sampler's first snapshot. The recorder calls report with nil when it starts or resumes writing, and with
// each new reason why it cannot.
func NewRecorder(manager devicemgr.Observer, sampler *telemetry.Sampler, options Options, report func(error)) *Recorder {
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
		unsaved = min(max(time.Since(saved.Time), 0), SamplePeriod+telemetry.HoldersPeriod/2)
	}
	r.sampler.ResumeEnergy(saved.Cards, unsaved)
}

// Start takes the history's lock if it can, and records until stop is called. While another exporter has the lock, or
// the folder cannot be written, it keeps trying.
func (r *Recorder) Start(ctx context.Context) (stop func()) {
	// Recording goes on after ctx ends, so that the last save comes after the last scrape.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	_ = r.ensureStore() // The first round tries again, and reports a failure.
	looked := make(chan struct{}, 1)
	done := make(chan struct{})
	go r.watch(ctx, looked)
	go func() {
		defer close(done)
		r.write(ctx, looked)
	}()
	return func() {
		cancel()
		select {
		case <-done:
		case <-time.After(stopTimeout):
		}
	}
}

// watch looks at the host after each search for holders, so that it misses none that was found. It never waits for
// the disk. It closes looked at the end.
func (r *Recorder) watch(ctx context.Context, looked chan<- struct{}) {
	defer close(looked)
	for ctx.Err() == nil {
		if r.recording.Load() {
			_ = r.look(ctx, 0) // The exporter logs why it cannot sample, and the history gets a gap.
		}
		select {
		case looked <- struct{}{}:
		default: // The disk is slow, and the next write covers this look too.
		}
		select {
		case <-r.sampler.Searched():
		case <-time.After(maxLookPeriod):
		case <-ctx.Done():
		}
	}
}

// write saves what is due after each look, and once more at the end.
func (r *Recorder) write(ctx context.Context, looked <-chan struct{}) {
	for range looked {
		err := r.ensureStore()
		if err == nil {
			err = r.save(false)
		}
		r.reportIfNew(err)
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
	} else {
		r.journal.forgetCoverage()
	}
	r.journal.jobsWritten(0, store.endOf(jobFiles))
	r.journal.eventsWritten(0, store.endOf(eventFiles))
	r.store = store
	r.prunedAt = time.Time{}
	r.openedAt = time.Now()
	r.protectedAt = time.Now()
	r.recording.Store(true)
	return nil
}

func (r *Recorder) look(ctx context.Context, maxAge time.Duration) error {
	r.looking.Lock()
	defer r.looking.Unlock()
	snapshot, err := r.sampler.Snapshot(ctx, maxAge)
	if err == nil {
		r.observe(snapshot)
	}
	return err
}

func (r *Recorder) observe(s *telemetry.Snapshot) {
	r.journal.observe(s, withEndedNotes(s, r.options.StateDir))
}
