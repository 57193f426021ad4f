package jobreport

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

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
	return accounting.JoinHosts(accounting.MergeJobs(records)), nil
}

// Find returns the jobs that have the filter's name, with the likeliest first: a Slurm job before a process with the
// same number, and then the latest. The first job has all of its steps and hosts, even those that the filter leaves out.
func Find(from Records, filter history.Filter) ([]accounting.Job, error) {
	jobs, err := List(from, filter)
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	slices.SortStableFunc(jobs, func(a, b accounting.Job) int {
		return cmp.Or(rank(&a, filter.Name)-rank(&b, filter.Name), b.Started.Compare(a.Started))
	})

	first := jobs[0]
	name := string(cmp.Or(first.SlurmJob, first.PodUID, first.Container))
	if name == "" && len(first.PIDs) > 0 {
		name = strconv.Itoa(first.PIDs[0])
	}
	isWhole := name == filter.Name && filter.Period == history.Period{} && filter.IsAll()
	if isWhole || name == "" {
		return jobs, nil
	}
	candidates, err := List(from, history.Filter{Name: name})
	i := slices.IndexFunc(candidates, func(job accounting.Job) bool { return sharePart(&job, &first) })
	if i < 0 {
		return jobs, err
	}
	others := slices.DeleteFunc(jobs, func(job accounting.Job) bool { return sharePart(&job, &candidates[i]) })
	return slices.Insert(others, 0, candidates[i]), nil
}

// rank is lowest for a job whose id is the name. It is highest for a name that many jobs may share.
func rank(job *accounting.Job, name string) int {
	pid, _ := strconv.Atoi(name)
	switch {
	case job.Name() == name || string(job.SlurmArray) == name:
		return 0
	case slices.Contains(job.PIDs, pid):
		return 1
	case string(job.SlurmName) == name || strings.HasPrefix(string(job.SlurmArray), name+"_"):
		return 2
	}
	return 0
}

// sharePart reports whether two jobs are the same on any host.
func sharePart(a, b *accounting.Job) bool {
	parts := b.OnEachHost()
	return slices.ContainsFunc(a.OnEachHost(), func(part accounting.Job) bool {
		return slices.ContainsFunc(parts, func(other accounting.Job) bool { return part.SameJob(&other) })
	})
}
