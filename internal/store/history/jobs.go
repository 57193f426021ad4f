package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/telemetry/accounting"
)

// A page is the records of one file that a filter chooses, in the file's order.
type page struct {
	Number int              `json:"file"`
	Jobs   []accounting.Job `json:"jobs"`
	Damage []span           `json:"damage,omitempty"`
}

func (p *page) isEmpty() bool { return len(p.Jobs)+len(p.Damage) == 0 }

// jobPages returns the pages that are not empty, from the last file to the first. An error is the last item.
func (f folder) jobPages(segments []segment, filter Filter) iter.Seq2[page, error] {
	return func(yield func(page, error) bool) {
		index := indexReader{folder: f}
		for _, s := range slices.Backward(segments) {
			next := page{Number: s.number}
			var damaged bool
			var err error
			offsets, indexed := index.offsets(s, &filter)
			switch {
			case !indexed:
				next.Jobs, damaged, err = f.searchJobs(s, &filter)
			case len(offsets) > 0:
				next.Jobs, damaged, err = f.jobsAt(s, offsets, &filter)
			}
			if damaged && err == nil {
				next.Damage, err = f.damageIn(s, OfJobs)
			}
			if err != nil {
				yield(page{}, err)
				return
			}
			if !next.isEmpty() && !yield(next, nil) {
				return
			}
		}
	}
}

// searchJobs reads a file that has no index. It does not decode a line that lacks the text of the filter's name.
func (f folder) searchJobs(s segment, filter *Filter) (jobs []accounting.Job, damaged bool, err error) {
	_, name := path.Split(filter.Name) // a Kubernetes pod's namespace is stored apart from its name
	needle := []byte(name)
	quoted, _ := json.Marshal(name) // a string is always encoded
	if !bytes.Contains(quoted, needle) {
		needle = nil // the name has characters that JSON escapes
	}
	parse := func(line []byte) (*accounting.Job, bool) {
		if !bytes.Contains(line, needle) {
			return nil, fastjson.Valid(line)
		}
		job, ok := parseJob(line)
		return &job, ok
	}
	damaged, err = scan(f, s, 0, parse, func(job *accounting.Job, _ int64) bool {
		if job != nil && filter.Matches(job) {
			jobs = append(jobs, *job)
		}
		return true
	})
	return jobs, damaged, err
}

// jobsAt decodes only the lines that start at the offsets.
func (f folder) jobsAt(s segment, offsets []int64, filter *Filter) (jobs []accounting.Job, damaged bool, err error) {
	file, err := f.open(s.name(), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil // it has just been pruned
	}
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	lines := bufio.NewReader(nil)
	for _, offset := range offsets {
		lines.Reset(io.NewSectionReader(file, offset, maxLine))
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, false, err
		}
		job, ok := parseJob(line)
		if !ok { // The file was damaged after it was indexed.
			return f.searchJobs(s, filter)
		}
		damaged = damaged || linelog.IsAltered(line)
		if filter.Matches(&job) {
			jobs = append(jobs, job)
		}
	}
	return jobs, damaged, nil
}
