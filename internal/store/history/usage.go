package history

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"time"

	"example.com/gctools/telemetry/accounting"
)

// Usage is what one user's jobs used in a period. A job that is partly in the period counts by that share of its time.
type Usage struct {
	User       string
	Jobs       int // a job with several records counts once
	IPUSeconds float64
	// EnergyJoules is nil if no job's power was known. MeasuredIPUSeconds is the part of IPUSeconds that it covers.
	EnergyJoules       *float64
	MeasuredIPUSeconds float64
	// UnnamedUIDs are those of the jobs that were stored with a uid in place of the name.
	UnnamedUIDs []string
}

// figures are the parts of a job record that a Usage is made from.
type figures struct {
	job                     uint64 // the same for the records of one job
	inBoot                  int64  // counted, in milliseconds since the boot where that is known
	started, counted, ended int64  // in Unix milliseconds; the other figures count from counted
	ipuSeconds              float64
	measuredIPUSeconds      float64
	joules                  float64 // NaN if not known
}

// reusableName is the bit of figures.job that marks a Slurm job, whose number a later job may have.
const reusableName = 1

func figuresOf(job *accounting.Job) figures {
	hash := fnv.New64a()
	name := cmp.Or(job.SlurmJob, job.PodUID, job.Container)
	switch {
	case name != "":
		fmt.Fprint(hash, job.Boot.ID, job.Kind, name)
	case job.ProcessStartSeconds > 0:
		fmt.Fprint(hash, job.Host, job.Boot.ID, job.PIDs, job.ProcessStartSeconds)
	case !job.ProcessStarted.IsZero():
		fmt.Fprint(hash, job.PIDs, job.ProcessStarted.Unix())
	default:
		fmt.Fprint(hash, job.ID)
	}
	f := figures{
		job:     hash.Sum64() &^ reusableName,
		started: job.Started.UnixMilli(), counted: job.FirstCounted().UnixMilli(), ended: job.LastCounted().UnixMilli(),
		ipuSeconds: job.IPUSeconds, measuredIPUSeconds: job.MeasuredIPUSeconds, joules: math.NaN(),
	}
	if job.SlurmJob != "" {
		f.job |= reusableName
	}
	f.inBoot = f.counted
	if job.Boot.ID != "" {
		f.inBoot = int64(job.Boot.Seconds * 1000)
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
type tally map[account]*userTally

type userTally struct {
	Usage
	records []recordTime // a slice takes a fraction of the memory of a set
}

// A recordTime is what it takes to count the jobs of some records.
type recordTime struct {
	job        uint64
	start, end uint32 // in seconds, on the scale of figures.inBoot
}

func (t tally) add(user account, f *figures, p Period) {
	u := t[user]
	if u == nil {
		u = &userTally{Usage: Usage{User: user.Name}}
		if user.isUnnamed() {
			u.UnnamedUIDs = []string{user.Name}
		}
		t[user] = u
	}
	share := f.shareIn(p)
	u.records = append(u.records, recordTime{f.job, uint32(f.inBoot / 1000), uint32((f.inBoot + f.ended - f.counted) / 1000)})
	u.IPUSeconds += share * f.ipuSeconds
	if !math.IsNaN(f.joules) {
		u.addEnergy(share*f.joules, share*f.measuredIPUSeconds)
	}
}

func (u *Usage) addEnergy(joules, measuredIPUSeconds float64) {
	if u.EnergyJoules == nil {
		u.EnergyJoules = new(0.0)
	}
	*u.EnergyJoules += joules
	u.MeasuredIPUSeconds += measuredIPUSeconds
}

func (t tally) addJob(job *accounting.Job, p Period) { t.add(accountOf(job), new(figuresOf(job)), p) }

// result returns the users, the one with the most IPU time first.
func (t tally) result() []Usage {
	usage := make([]Usage, 0, len(t))
	for _, u := range t.byName() {
		u.Jobs = countJobs(u.records)
		usage = append(usage, u.Usage)
	}
	slices.SortFunc(usage, func(a, b Usage) int {
		return cmp.Or(cmp.Compare(b.IPUSeconds, a.IPUSeconds), cmp.Compare(a.User, b.User))
	})
	return usage
}

// byName joins the tallies of each name. Records that have only a uid go to the name that others have for it.
func (t tally) byName() map[string]*userTally {
	accounts := slices.SortedFunc(maps.Keys(t), func(a, b account) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	names := map[string]string{}
	for _, a := range accounts {
		if a.UID != "" && a.Name != a.UID {
			names[a.UID] = a.Name
		}
	}
	joined := map[string]*userTally{}
	for _, a := range accounts {
		name := cmp.Or(names[a.Name], a.Name)
		more := t[a]
		more.User = name
		u := joined[name]
		if u == nil {
			joined[name] = more
			continue
		}
		u.records = append(u.records, more.records...)
		u.UnnamedUIDs = append(u.UnnamedUIDs, more.UnnamedUIDs...)
		u.IPUSeconds += more.IPUSeconds
		if more.EnergyJoules != nil {
			u.addEnergy(*more.EnergyJoules, more.MeasuredIPUSeconds)
		}
	}
	return joined
}

// countJobs counts as accounting.MergeJobs would, without the records themselves.
func countJobs(records []recordTime) (count int) {
	slices.SortFunc(records, func(a, b recordTime) int {
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.start, b.start))
	})
	for i, r := range records {
		if i == 0 || r.job != records[i-1].job {
			count++
		} else if r.job&reusableName != 0 && float64(r.start)-float64(records[i-1].end) > accounting.MaxSlurmPause.Seconds() {
			count++
		}
	}
	return count
}

// UsageOf is Reader.Usage for records that come from elsewhere, such as a recording.
func UsageOf(records []accounting.Job, filter Filter) []Usage {
	users := tally{}
	for i := range records {
		if filter.Matches(&records[i]) {
			users.addJob(&records[i], filter.Period)
		}
	}
	return users.result()
}
