package allocation

import (
	"cmp"
	"crypto/rand"
	"strings"
	"time"

	"example.com/gctools/internal/hostproc"
)

// WriterOptions describe the host to a Writer.
type WriterOptions struct {
	Root string // the folder that holds the host's /proc, if not /
	// Clock replaces time.Now as the host's wall clock, in tests.
	Clock func() time.Time
	// HidesProcesses, if set, reports whether users may not see each other's processes. The notes are then private.
	HidesProcesses func() bool
}

// A Writer begins and ends the allocations of one scheduler.
type Writer struct {
	folder    Folder
	scheduler Scheduler
	clock     hostproc.Clock
}

// A confirmation is the last moment at which a scheduler was known to have all of its running allocations.
type confirmation struct {
	Boot string `json:"boot,omitempty"`
	At   Moment `json:"at"`
}

func confirmationName(scheduler Scheduler) string { return string(scheduler) + ".confirmed" }

// NewWriter returns a writer that has written nothing yet.
func NewWriter(stateDir string, scheduler Scheduler, options WriterOptions) *Writer {
	if options.Clock == nil {
		options.Clock = time.Now
	}
	folder := FolderIn(stateDir)
	folder.isPrivate = options.HidesProcesses
	return &Writer{folder: folder, scheduler: scheduler, clock: hostproc.NewClock(options.Root, options.Clock)}
}

// Now returns the present moment.
func (w *Writer) Now() Moment {
	date, _, seconds := w.clock.Now()
	return Moment{Time: date.UTC(), Seconds: seconds}
}

// Ago returns a moment before now, in this boot.
func (w *Writer) Ago(elapsed time.Duration) Moment {
	now := w.Now()
	return Moment{Time: now.Time.Add(-elapsed), Seconds: max(now.Seconds-elapsed.Seconds(), 0)}
}

func (w *Writer) boot() string {
	_, boot, _ := w.clock.Now()
	return boot
}

// Running returns the scheduler's allocations that have not ended, oldest first. It first ends those of earlier boots.
// After an error, it still returns those that it could read.
func (w *Writer) Running() ([]Allocation, error) {
	notes, err := w.folder.unended(nil)
	var running []Allocation
	for i := range notes {
		switch a := &notes[i]; {
		case a.Boot != w.boot():
			err = cmp.Or(err, w.EndUnobserved(a))
		case a.Scheduler() == w.scheduler:
			running = append(running, *a)
		}
	}
	return running, cmp.Or(err, ignoreMissing(w.folder.protect())) // The host may have begun to hide processes.
}

// Begin gives an allocation its ID and its Boot, and notes it. The caller sets Began.
func (w *Writer) Begin(a *Allocation) error {
	a.ID = a.Began.Time.UTC().Format("20060102T150405") + "-" + strings.ToLower(rand.Text()[:12])
	a.Boot = w.boot()
	return w.folder.Write(a)
}

// End notes that the scheduler has just taken the IPUs back.
func (w *Writer) End(a *Allocation) error {
	ended := *a
	ended.Ended = w.Now()
	return w.end(&ended)
}

// EndUnobserved ends an allocation whose end was missed. It counts only until it was last confirmed.
func (w *Writer) EndUnobserved(a *Allocation) error {
	return w.end(new(w.folder.endedUnobserved(*a)))
}

// end does nothing if another process has ended the allocation meanwhile, since the history may already have it.
func (w *Writer) end(a *Allocation) error {
	if !w.folder.has(a.ID + runningSuffix) {
		return nil
	}
	return w.folder.Write(a)
}

// Confirm notes a moment at which the scheduler still had all of its running allocations.
func (w *Writer) Confirm(at Moment) error {
	return w.folder.save(confirmationName(w.scheduler), confirmation{Boot: w.boot(), At: at})
}
