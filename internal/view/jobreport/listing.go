package jobreport

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry/accounting"
)

// A Listing has the jobs that List would return. A long one keeps them in a temporary file, and only their order in
// memory.
type Listing struct {
	Hosts            map[string]bool
	SimulatedHost    string // "" if no job is simulated
	AnyAllocated     bool   // a scheduler has told of some job
	AnyPartition     bool
	AnyFromElsewhere bool // some job has a HeldFrom

	jobs  []*storedJob
	spool userfile.Spool // the JSON of the jobs
	err   error
}

type storedJob struct {
	position accounting.Position
	offset   int64
	size     int
	open     *accounting.Job // in place of the JSON, which would lose the tracker's state
}

// Collect reads and merges the records that a filter chooses. The caller closes the listing.
func Collect(from Records, filter history.Filter) (*Listing, error) {
	l := &Listing{Hosts: map[string]bool{}}
	namesakes := map[uint64][]*storedJob{}
	for record, err := range from.Jobs(filter) {
		l.err = cmp.Or(l.err, err)
		if l.err != nil {
			break
		}
		l.Hosts[record.Host] = true
		l.AnyAllocated = l.AnyAllocated || record.IsAllocation()
		l.AnyPartition = l.AnyPartition || record.Partition != ""
		l.AnyFromElsewhere = l.AnyFromElsewhere || HeldFrom(&record) != ""
		if record.Simulated {
			l.SimulatedHost = record.Host
		}
		name := record.NameHash()
		namesakes[name] = append(namesakes[name], l.store(record))
	}
	for _, group := range namesakes {
		l.jobs = append(l.jobs, l.merge(group)...)
	}
	if l.err != nil {
		return nil, errors.Join(l.err, l.Close())
	}
	slices.SortFunc(l.jobs, func(a, b *storedJob) int { return a.position.Compare(b.position) })
	return l, nil
}

// All returns the jobs, oldest first. Call Err afterwards.
func (l *Listing) All() iter.Seq[*accounting.Job] {
	return func(yield func(*accounting.Job) bool) {
		for _, stored := range l.jobs {
			job := l.load(stored).Finished()
			if l.err != nil || !yield(&job) {
				return
			}
		}
	}
}

// Err returns what ended All early, if anything did.
func (l *Listing) Err() error { return l.err }

// Close frees the temporary file.
func (l *Listing) Close() error { return l.spool.Close() }

func (l *Listing) merge(group []*storedJob) []*storedJob {
	if len(group) == 1 {
		return group
	}
	records := make([]accounting.Job, len(group))
	for i, record := range group {
		records[i] = *l.load(record)
	}
	var merged []*storedJob
	for _, job := range accounting.JoinHosts(accounting.MergeJobs(records)) {
		merged = append(merged, l.store(job))
	}
	return merged
}

func (l *Listing) store(job accounting.Job) *storedJob {
	stored := &storedJob{position: job.Position(), offset: l.spool.Reader().Size()}
	if job.IsOpen() {
		stored.open = &job
		return stored
	}
	text, err := fastjson.Marshal(&job)
	if err == nil {
		stored.size, err = l.spool.Write(text)
	}
	l.err = cmp.Or(l.err, err)
	return stored
}

func (l *Listing) load(stored *storedJob) *accounting.Job {
	if stored.open != nil {
		return stored.open
	}
	var job accounting.Job
	text := make([]byte, stored.size)
	_, err := l.spool.Reader().ReadAt(text, stored.offset)
	l.err = cmp.Or(l.err, err, fastjson.Unmarshal(text, &job))
	return &job
}
