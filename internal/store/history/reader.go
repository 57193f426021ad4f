package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// askTimeout is how long the exporter may take to look at the host. After that, a reader makes do with the files.
// A caller with less time gives the exporter half of it.
const askTimeout = 5 * time.Second

var (
	// ErrNone means that no exporter has kept a history in the state folder.
	ErrNone = errors.New("there is no history")
	// ErrHidden means that the caller may not read the history's files, as where /proc hides other users' processes.
	// It is also an fs.ErrPermission.
	ErrHidden = fmt.Errorf("%w: only root and the group %s may read this host's history",
		fs.ErrPermission, socket.OperatorGroup)
)

// Reader reads a host's history as it was when it was opened. All text that it returns is safe to show.
type Reader struct {
	// Live says that the exporter answered, so the history is complete up to the call of Open.
	Live bool
	// Observed is when the exporter last looked at the host, or zero if that is not known. Unless Live is set, a job
	// that was running then may have ended since.
	Observed time.Time
	// OwnOnly says that the caller may see only its own jobs. Events and samples then give ErrHidden.
	OwnOnly bool
	// Damage says what is wrong with the file of running jobs, if anything is.
	Damage error

	ctx      context.Context // for the questions about own jobs
	stateDir string
	folder   folder // not open if OwnOnly is set
	jobs     []segment
	saved    state
	recent   []accounting.Job  // the records that are not in jobs, oldest first
	events   []telemetry.Event // those that the exporter had not written when it answered
	damage   *[]span           // that questions have met so far
	witness  *witness
	unplaced *Unplaced // the jobs that the last question about a card left out
}

// Open opens the history of a state folder. If an exporter is running, Open asks it to look at the host now.
// It returns ErrNone if there is no history, and ErrHidden if the caller may not read it.
func Open(ctx context.Context, stateDir string) (*Reader, error) {
	timeout := askTimeout
	if deadline, limited := ctx.Deadline(); limited {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var answer present
	askErr := socket.Ask(limited, stateDir, presentTopic, struct{}{}, &answer)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r := &Reader{Live: askErr == nil, ctx: ctx, stateDir: stateDir, damage: new([]span)}
	r.witness = &witness{}
	r.unplaced = &Unplaced{}
	root, err := os.OpenRoot(Dir(stateDir))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w in %s; gc-exporter keeps one while it runs, unless history_days or history_size is 0",
			ErrNone, stateDir)
	case errors.Is(err, fs.ErrPermission) && r.Live:
		r.OwnOnly = true
		r.take(answer.state)
		return r, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; gc-exporter can show you your own jobs, but %s", ErrHidden, askErr.Error())
	case err != nil:
		return nil, err
	}
	r.folder = folder{root}
	err = r.load(answer)
	if err != nil {
		root.Close()
		return nil, fmt.Errorf("cannot read the history in %s: %w", Dir(stateDir), err)
	}
	return r, nil
}

// load takes the state first and lists the files afterwards, so that a job which finishes meanwhile is not missed.
func (r *Reader) load(answer present) (err error) {
	current := answer.state
	if !r.Live || answer.OwnOnly {
		current, err = r.folder.readState()
		if err != nil {
			return err
		}
	}
	r.jobs, err = r.folder.list(jobFiles)
	if err != nil {
		return err
	}
	r.witness.folder = r.folder
	r.witness.files, err = r.folder.list(sampleFiles)
	if err != nil {
		return err
	}
	err = current.dropWritten(r.folder, r.jobs)
	r.take(current)
	r.events = answer.Events
	return err
}

func (r *Reader) take(current state) {
	r.saved = current
	telemetry.Clean(&r.saved.Partition)
	r.Observed = current.Time
	r.Damage = current.damage
	r.recent = slices.Concat(current.Finished, current.Running)
	isStale := !r.Live && !r.Observed.IsZero() && time.Since(r.Observed) > devicemgr.MaxAge
	for i := range r.recent {
		job := &r.recent[i]
		telemetry.Clean(job)
		if job.Ended == nil && isStale {
			job.UnobservedSeconds += time.Since(r.Observed).Seconds()
		}
	}
}

// HasJobs reports whether an exporter has ever recorded jobs here, or looked for them.
func (r *Reader) HasJobs() bool { return !r.Observed.IsZero() || len(r.jobs) > 0 }

// Close releases the folder.
func (r *Reader) Close() error {
	if r.OwnOnly {
		return nil
	}
	r.witness.close()
	return r.folder.Close()
}

// Jobs returns the records that the filter chooses, each of them once: those that are still open, and then the others,
// from the last that finished to the first. accounting.MergeJobs joins the records of one job. An error is the last item.
func (r *Reader) Jobs(filter Filter) iter.Seq2[accounting.Job, error] {
	if len(filter.Serials) == 0 {
		return r.storedJobs(filter)
	}
	filter.OrUnknownCards = true
	return func(yield func(accounting.Job, error) bool) {
		*r.unplaced = Unplaced{}
		for job, err := range r.storedJobs(filter) {
			r.findCards(&job)
			if err != nil || filter.HeldBy(&job) {
				if !yield(job, err) {
					return
				}
			} else if filter.MayBeHeldBy(&job) {
				r.unplaced.Add(job.Started, job.LastCounted())
			}
		}
	}
}

// UnplacedJobs returns the records that the last question about a serial left out, because their card is not known.
func (r *Reader) UnplacedJobs() Unplaced { return *r.unplaced }

// storedJobs is Jobs with only the serials that the records have themselves.
func (r *Reader) storedJobs(filter Filter) iter.Seq2[accounting.Job, error] {
	return func(yield func(accounting.Job, error) bool) {
		recent := map[string]bool{}
		namesakes := 0
		isWanted := func(job *accounting.Job) bool {
			if !filter.matchesOnlySlurmName(job) {
				return true
			}
			namesakes++
			return namesakes <= maxNamesakes
		}
		for _, job := range slices.Backward(r.recent) {
			recent[job.ID] = true
			if filter.Matches(&job) && isWanted(&job) && !yield(job, nil) {
				return
			}
		}
		pages := r.folder.jobPages(r.jobs, filter)
		if r.OwnOnly {
			pages = askOwnJobs(r.ctx, r.stateDir, filter)
		}
		for page, err := range pages {
			if err != nil {
				yield(accounting.Job{}, err)
				return
			}
			*r.damage = append(*r.damage, page.Damage...)
			for _, job := range slices.Backward(page.Jobs) {
				telemetry.Clean(&job)
				if !recent[job.ID] && isWanted(&job) && !yield(job, nil) {
					return
				}
			}
		}
	}
}

// Tally adds up what the chosen jobs used in the filter's period. It is many times faster than adding up what Jobs
// returns.
func (r *Reader) Tally(filter Filter, by By) (*Tally, error) {
	sums := newAdder(by, filter.Period)
	rest := *r
	if filter.Name == "" && len(filter.Serials) == 0 {
		rest.jobs = nil
		index := indexReader{folder: r.folder}
		for _, s := range r.jobs {
			if !index.rows(s, &filter, func(p *party, r *row) { sums.add(p, &r.figures) }) {
				rest.jobs = append(rest.jobs, s)
			}
		}
	}
	for job, err := range rest.Jobs(filter) {
		if err != nil {
			return nil, err
		}
		sums.addJob(&job)
	}
	return sums.tally(), nil
}

// Events returns the events of a period, in the order in which they happened. An error is the last item.
func (r *Reader) Events(period Period) iter.Seq2[telemetry.Event, error] {
	return func(yield func(telemetry.Event, error) bool) {
		segments, err := r.list(eventFiles, period)
		if err != nil {
			yield(telemetry.Event{}, err)
			return
		}
		unwritten := slices.Clone(r.events)
		more := true
		visit := func(event telemetry.Event, _ int64) bool {
			if period.Contains(event.Time) {
				telemetry.Clean(&event)
				more = yield(event, nil)
			}
			return more
		}
		for _, s := range segments {
			damaged, err := scan(r.folder, s, 0, parseEvent, func(event telemetry.Event, offset int64) bool {
				unwritten = slices.DeleteFunc(unwritten, func(other telemetry.Event) bool { return sameEvent(event, other) })
				return visit(event, offset)
			})
			if !more {
				return
			}
			if damaged && err == nil {
				var damage []span
				damage, err = r.folder.damageIn(s, OfEvents)
				*r.damage = append(*r.damage, damage...)
			}
			if err != nil {
				yield(telemetry.Event{}, err)
				return
			}
		}
		for _, event := range unwritten {
			if !visit(event, 0) {
				return
			}
		}
	}
}

func sameEvent(a, b telemetry.Event) bool {
	return a.Time.Equal(b.Time) && a.Kind == b.Kind && a.Address == b.Address && a.Message == b.Message
}

// list returns the files of samples or events of the days that the period touches.
func (r *Reader) list(k kind, period Period) ([]segment, error) {
	if r.OwnOnly {
		return nil, ErrHidden
	}
	segments, err := r.folder.list(k)
	return slices.DeleteFunc(segments, func(s segment) bool { return s.size == 0 || !s.overlaps(period) }), err
}

// SampleFiles returns the paths of the recordings of the days (in UTC) that a period touches, in the order in which
// they were written. One of them may be pruned at any time, or hold no whole snapshot.
func (r *Reader) SampleFiles(period Period) ([]string, error) {
	segments, err := r.list(sampleFiles, period)
	paths := make([]string, len(segments))
	for i, s := range segments {
		paths[i] = filepath.Join(Dir(r.stateDir), s.name())
	}
	return paths, err
}

// Samples returns the snapshots of a period, in the order in which they were taken. An error is the last item.
func (r *Reader) Samples(period Period) iter.Seq2[*telemetry.Snapshot, error] {
	return func(yield func(*telemetry.Snapshot, error) bool) {
		paths, err := r.SampleFiles(period)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, path := range paths {
			if !yieldSamples(path, period, yield) {
				return
			}
		}
	}
}

// yieldSamples relies on times that rise along the file. The recorder starts a new file when the clock is set back.
func yieldSamples(path string, period Period, yield func(*telemetry.Snapshot, error) bool) bool {
	file, err := recording.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		yield(nil, err)
		return false
	}
	if err != nil {
		return true // it was pruned, or has no whole snapshot
	}
	defer file.Close()
	if !period.Overlaps(file.First.Time, file.Last.Time) {
		return true
	}
	for s, err := range file.Since(period.From) {
		if err == nil && !period.Contains(s.Time) {
			break
		}
		if !yield(s, err) || err != nil {
			return false
		}
	}
	return true
}
