package history

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"time"

	"example.com/gctools/telemetry"
)

// Usage is what one user's jobs used in a period. A job that is partly in the period counts by that share of its time.
type Usage struct {
	User       string
	Jobs       int // a job with several records counts once
	IPUSeconds float64
	// EnergyJoules is nil if no job's power was known. MeasuredIPUSeconds is the part of IPUSeconds that it covers.
	EnergyJoules       *float64
	MeasuredIPUSeconds float64
}

// figures are the parts of a job record that a Usage is made from.
type figures struct {
	job                     uint64 // the same for the records of one job
	started, counted, ended int64  // in Unix milliseconds; the other figures count from counted
	ipuSeconds              float64
	measuredIPUSeconds      float64
	joules                  float64 // NaN if not known
}

func figuresOf(job *telemetry.Job) figures {
	hash := fnv.New64a()
	name := cmp.Or(job.SlurmJob, job.PodUID, job.Container)
	switch {
	case name != "":
		fmt.Fprint(hash, job.Kind, name)
	case job.ProcessStarted.IsZero():
		fmt.Fprint(hash, job.ID)
	default:
		fmt.Fprint(hash, job.PIDs, job.ProcessStarted.Unix())
	}
	f := figures{
		job:     hash.Sum64(),
		started: job.Started.UnixMilli(), counted: job.FirstCounted().UnixMilli(), ended: endOfJob(job).UnixMilli(),
		ipuSeconds: job.IPUSeconds, measuredIPUSeconds: job.MeasuredIPUSeconds, joules: math.NaN(),
	}
	if job.EnergyJoules != nil {
		f.joules = *job.EnergyJoules
	}
	return f
}

func (f *figures) overlap(p Period) bool {
	return p.Overlaps(time.UnixMilli(f.started), time.UnixMilli(f.ended))
}

// shareIn returns the share of the job's counted time that lies in a period which the job overlaps.
func (f *figures) shareIn(p Period) float64 {
	if f.ended <= f.counted {
		return 1
	}
	from := f.counted
	if !p.From.IsZero() {
		from = max(from, p.From.UnixMilli())
	}
	to := f.ended
	if !p.To.IsZero() {
		to = min(to, p.To.UnixMilli())
	}
	return float64(max(to-from, 0)) / float64(f.ended-f.counted)
}

// A tally adds up the usage of each user.
type tally map[string]*userTally

type userTally struct {
	Usage
	jobs []uint64 // a slice takes a fraction of the memory of a set
}

func (t tally) add(user string, f *figures, p Period) {
	u := t[user]
	if u == nil {
		u = &userTally{Usage: Usage{User: user}}
		t[user] = u
	}
	share := f.shareIn(p)
	u.jobs = append(u.jobs, f.job)
	u.IPUSeconds += share * f.ipuSeconds
	if math.IsNaN(f.joules) {
		return
	}
	if u.EnergyJoules == nil {
		u.EnergyJoules = new(0.0)
	}
	*u.EnergyJoules += share * f.joules
	u.MeasuredIPUSeconds += share * f.measuredIPUSeconds
}

func (t tally) addJob(job *telemetry.Job, p Period) { t.add(string(job.User), new(figuresOf(job)), p) }

// result returns the users, the one with the most IPU time first.
func (t tally) result() []Usage {
	usage := make([]Usage, 0, len(t))
	for u := range maps.Values(t) {
		slices.Sort(u.jobs)
		u.Jobs = len(slices.Compact(u.jobs))
		usage = append(usage, u.Usage)
	}
	slices.SortFunc(usage, func(a, b Usage) int {
		return cmp.Or(cmp.Compare(b.IPUSeconds, a.IPUSeconds), cmp.Compare(a.User, b.User))
	})
	return usage
}

// UsageOf is Reader.Usage for records that come from elsewhere, such as a recording.
func UsageOf(records []telemetry.Job, filter Filter) []Usage {
	users := tally{}
	for i := range records {
		if filter.Matches(&records[i]) {
			users.addJob(&records[i], filter.Period)
		}
	}
	return users.result()
}
