package history

import (
	"context"
	"iter"
	"slices"

	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// This file has what only the exporter asks of a Reader, as it answers other hosts.

// StopAt makes a search fail at its next file once the context has ended.
func (r *Reader) StopAt(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() {
		if !r.OwnOnly {
			_ = r.folder.Close() // It was only read.
		}
	})
}

// SlurmJobs returns every record of some Slurm jobs, in one pass over the indexes. An error is the last item.
func (r *Reader) SlurmJobs(ids []string) iter.Seq2[accounting.Job, error] {
	wanted := map[accounting.Text]bool{}
	hashes := map[uint32]bool{}
	for _, id := range ids {
		wanted[accounting.Text(id)] = id != ""
		hashes[hashName(id)] = true
	}
	return func(yield func(accounting.Job, error) bool) {
		yieldWanted := func(jobs []accounting.Job) bool {
			for _, job := range jobs {
				telemetry.Clean(&job)
				if wanted[job.SlurmJob] && !yield(job, nil) {
					return false
				}
			}
			return true
		}
		index := indexReader{folder: r.folder}
		for _, s := range r.jobs {
			var jobs []accounting.Job
			var err error
			offsets, indexed := index.offsetsOfNames(s, hashes)
			if !indexed {
				jobs, _, err = r.folder.searchJobs(s, &Filter{})
			} else if len(offsets) > 0 {
				jobs, _, err = r.folder.jobsAt(s, offsets, &Filter{})
			}
			if err != nil {
				yield(accounting.Job{}, err)
				return
			}
			if !yieldWanted(jobs) {
				return
			}
		}
		yieldWanted(r.recent)
	}
}

// offsetsOfNames returns where the lines of a segment are that have a name with one of the hashes, in order.
func (x *indexReader) offsetsOfNames(s segment, hashes map[uint32]bool) (offsets []int64, ok bool) {
	if !x.open(s) {
		return nil, false
	}
	defer x.file.Close()
	names, ok := x.section(namesSection)
	for ; ok && len(names) >= nameSize; names = names[nameSize:] {
		if hashes[order.Uint32(names)] {
			offsets = append(offsets, int64(order.Uint32(names[4:])))
		}
	}
	return slices.Compact(offsets), ok
}
