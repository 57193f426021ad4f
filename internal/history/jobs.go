package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"

	"example.com/gctools/telemetry"
)

// A page is the records of one file that a filter chooses, in the file's order.
type page struct {
	Number int             `json:"file"`
	Jobs   []telemetry.Job `json:"jobs"`
}

// jobPages returns the pages that are not empty, from the last file to the first. An error is the last item.
func (f folder) jobPages(segments []segment, filter Filter) iter.Seq2[page, error] {
	return func(yield func(page, error) bool) {
		index := indexReader{folder: f}
		for _, s := range slices.Backward(segments) {
			var jobs []telemetry.Job
			var err error
			offsets, indexed := index.offsets(s, &filter)
			switch {
			case !indexed:
				jobs, err = f.searchJobs(s, &filter)
			case len(offsets) > 0:
				jobs, err = f.jobsAt(s, offsets, &filter)
			}
			if err != nil {
				yield(page{}, err)
				return
			}
			if len(jobs) > 0 && !yield(page{s.number, jobs}, nil) {
				return
			}
		}
	}
}

// searchJobs reads a file that has no index. It does not decode a line that lacks the text of the filter's name.
func (f folder) searchJobs(s segment, filter *Filter) (jobs []telemetry.Job, err error) {
	_, name := path.Split(filter.Name) // a Kubernetes pod's namespace is stored apart from its name
	needle := []byte(name)
	quoted, _ := json.Marshal(name) // a string is always encoded
	if !bytes.Contains(quoted, needle) {
		needle = nil // the name has characters that JSON escapes
	}
	parse := func(line []byte) (*telemetry.Job, bool) {
		if !bytes.Contains(line, needle) {
			return nil, true
		}
		job, ok := parseJob(line)
		return &job, ok
	}
	err = scan(f, s, 0, jobFormat, parse, func(job *telemetry.Job, _ int64) bool {
		if job != nil && filter.Matches(job) {
			jobs = append(jobs, *job)
		}
		return true
	})
	return jobs, err
}

// jobsAt decodes only the lines that start at the offsets.
func (f folder) jobsAt(s segment, offsets []int64, filter *Filter) (jobs []telemetry.Job, err error) {
	file, err := f.open(s.name(), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // it has just been pruned
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for _, offset := range offsets {
		var line jobLine
		err := json.NewDecoder(io.NewSectionReader(file, offset, maxLine)).Decode(&line)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, err
		}
		if err == nil && filter.Matches(&line.Job) {
			jobs = append(jobs, line.Job)
		}
	}
	return jobs, nil
}
