package jobreport

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
)

// Records is where job records come from, such as a *history.Reader.
type Records interface {
	Jobs(history.Filter) iter.Seq2[accounting.Job, error]
}

// List returns the jobs that a filter chooses, oldest first. Each is merged from those of its records that it chooses.
func List(from Records, filter history.Filter) ([]accounting.Job, error) {
	var records []accounting.Job
	for record, err := range from.Jobs(filter) {
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return accounting.MergeJobs(records), nil
}

// Find returns the jobs that have the filter's name, with the likeliest first: a Slurm job before a process with the
// same number, and then the latest. The first job has all of its steps, even those that the filter leaves out.
func Find(from Records, filter history.Filter) ([]accounting.Job, error) {
	jobs, err := List(from, filter)
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	pid, _ := strconv.Atoi(filter.Name)
	rank := func(job *accounting.Job) int {
		if job.Name() != filter.Name && slices.Contains(job.PIDs, pid) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(jobs, func(a, b accounting.Job) int {
		return cmp.Or(rank(&a)-rank(&b), b.Started.Compare(a.Started))
	})

	first := &jobs[0]
	name := string(cmp.Or(first.SlurmJob, first.PodUID, first.Container))
	if name == "" && len(first.PIDs) > 0 {
		name = strconv.Itoa(first.PIDs[0])
	}
	isWhole := name == filter.Name && filter.Period == history.Period{} && filter.IsAll()
	if isWhole || name == "" {
		return jobs, nil
	}
	whole, err := List(from, history.Filter{Name: name})
	if i := slices.IndexFunc(whole, func(job accounting.Job) bool { return job.SameJob(first) }); i >= 0 {
		*first = whole[i]
	}
	return jobs, err
}
