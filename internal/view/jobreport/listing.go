package jobreport

import (
	"cmp"
	"iter"
	"slices"

	"github.com/klauspost/compress/s2"
	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
)

// A Listing has the jobs that List would return, in a fraction of the memory. It keeps each as compressed JSON.
type Listing struct {
	Hosts         map[string]bool
	SimulatedHost string // "" if no job is simulated

	jobs         []*packedJob
	dictionary   *s2.Dict // the first record, with which the others share their keys and much else
	text, packed []byte   // buffers
	err          error
}

type packedJob struct {
	position accounting.Position
	packed   []byte
	open     *accounting.Job // in place of packed, since JSON would lose the tracker's state
}

// Collect reads and merges the records that a filter chooses.
func Collect(from Records, filter history.Filter) (*Listing, error) {
	l := &Listing{Hosts: map[string]bool{}}
	namesakes := map[uint64][]*packedJob{}
	for record, err := range from.Jobs(filter) {
		if err != nil {
			return nil, err
		}
		l.Hosts[record.Host] = true
		if record.Simulated {
			l.SimulatedHost = record.Host
		}
		name := record.NameHash()
		namesakes[name] = append(namesakes[name], l.pack(record))
	}
	for name, group := range namesakes {
		l.jobs = append(l.jobs, l.merge(group)...)
		delete(namesakes, name)
	}
	slices.SortFunc(l.jobs, func(a, b *packedJob) int { return a.position.Compare(b.position) })
	return l, l.err
}

// Drain returns the jobs, oldest first, and frees each once it has been used. Call Err afterwards.
func (l *Listing) Drain() iter.Seq[*accounting.Job] {
	return func(yield func(*accounting.Job) bool) {
		for len(l.jobs) > 0 {
			job := l.unpack(l.jobs[0]).Finished()
			l.jobs[0] = nil
			l.jobs = l.jobs[1:]
			if l.err != nil || !yield(&job) {
				return
			}
		}
	}
}

// Err returns what ended Drain early, if anything did.
func (l *Listing) Err() error { return l.err }

func (l *Listing) merge(group []*packedJob) []*packedJob {
	if len(group) == 1 {
		return group
	}
	records := make([]accounting.Job, len(group))
	for i, record := range group {
		records[i] = *l.unpack(record)
	}
	var merged []*packedJob
	for _, job := range accounting.MergeJobs(records) {
		merged = append(merged, l.pack(job))
	}
	return merged
}

func (l *Listing) pack(job accounting.Job) *packedJob {
	if job.IsOpen() {
		return &packedJob{position: job.Position(), open: &job}
	}
	var err error
	l.text, err = fastjson.Append(l.text[:0], &job, 0)
	if err != nil {
		l.err = err
		return &packedJob{open: &job}
	}
	if l.dictionary == nil {
		l.dictionary = s2.MakeDict(slices.Clone(l.text), nil)
	}
	l.packed = l.dictionary.Encode(l.packed[:cap(l.packed)], l.text)
	return &packedJob{position: job.Position(), packed: slices.Clone(l.packed)}
}

func (l *Listing) unpack(p *packedJob) *accounting.Job {
	if p.open != nil {
		return p.open
	}
	var job accounting.Job
	text, err := l.dictionary.Decode(l.text, p.packed)
	l.err = cmp.Or(l.err, err, fastjson.Unmarshal(text, &job))
	return &job
}
