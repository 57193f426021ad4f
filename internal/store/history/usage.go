package history

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"example.com/gctools/telemetry/accounting"
)

// By says what the rows of a total are.
type By string

const (
	ByUser      By = "user"
	ByAccount   By = "account"
	ByNamespace By = "namespace"
	ByHost      By = "host"
)

// IsValid reports whether a total can be made by it.
func (by By) IsValid() bool { return slices.Contains([]By{ByUser, ByAccount, ByNamespace, ByHost}, by) }

// Usage is what the jobs of one row used in a period. A job that is partly in the period counts by that share of its
// time.
type Usage struct {
	Name       string  `json:"name"` // "" for the jobs that have no account, or whatever the total is by
	Jobs       int     `json:"jobs"` // a job with several records or hosts counts once
	IPUSeconds float64 `json:"ipu_seconds"`
	// These are nil if they are known of no job. MeasuredIPUSeconds is the part of IPUSeconds that the energy covers.
	AllocatedIPUSeconds *float64 `json:"allocated_ipu_seconds"`
	BusyIPUSeconds      *float64 `json:"busy_ipu_seconds"`
	EnergyJoules        *float64 `json:"energy_joules"`
	MeasuredIPUSeconds  float64  `json:"measured_ipu_seconds"`
	// UnnamedUIDs are those of the jobs that were stored with a uid in place of the name.
	UnnamedUIDs []string `json:"unnamed_uids,omitempty"`
}

func (u *Usage) add(more *Usage) {
	u.Jobs += more.Jobs
	u.IPUSeconds += more.IPUSeconds
	u.MeasuredIPUSeconds += more.MeasuredIPUSeconds
	addKnown(&u.AllocatedIPUSeconds, orNaN(more.AllocatedIPUSeconds))
	addKnown(&u.BusyIPUSeconds, orNaN(more.BusyIPUSeconds))
	addKnown(&u.EnergyJoules, orNaN(more.EnergyJoules))
	for _, uid := range more.UnnamedUIDs {
		if !slices.Contains(u.UnnamedUIDs, uid) {
			u.UnnamedUIDs = append(u.UnnamedUIDs, uid)
		}
	}
}

// addKnown adds a value to a sum, unless it is NaN.
func addKnown(sum **float64, value float64) {
	if math.IsNaN(value) {
		return
	}
	if *sum == nil {
		*sum = new(0.0)
	}
	**sum += value
}

// A party is all that a job can be billed to.
type party struct {
	User      account `json:"user"`
	Account   string  `json:"account,omitempty"`
	Namespace string  `json:"namespace,omitempty"`
	Host      string  `json:"host"`
}

func partyOf(job *accounting.Job) party {
	return party{accountOf(job), string(job.SlurmAccount), string(job.PodNamespace), job.Host}
}

// row returns the name of the party's row. Only a user has a uid.
func (p *party) row(by By) account {
	switch by {
	case ByAccount:
		return account{Name: p.Account}
	case ByNamespace:
		return account{Name: p.Namespace}
	case ByHost:
		return account{Name: p.Host}
	}
	return p.User
}

// An adder adds up the records of one host.
type adder struct {
	by     By
	period Period
	rows   map[account]*adderRow
}

type adderRow struct {
	Usage
	records []recordTime // a slice takes a fraction of the memory of a set
}

// A recordTime is what it takes to count the jobs of some records.
type recordTime struct {
	upper, lower uint32 // the halves of figures.job
	start, end   uint32 // in seconds, on the scale of figures.inBoot
	minute       uint32 // the start, in Unix minutes
}

func newAdder(by By, period Period) *adder { return &adder{by, period, map[account]*adderRow{}} }

func (a *adder) add(p *party, f *figures) {
	name := p.row(a.by)
	row := a.rows[name]
	if row == nil {
		row = &adderRow{}
		if a.by == ByUser && name.isUnnamed() {
			row.UnnamedUIDs = []string{name.Name}
		}
		a.rows[name] = row
	}
	row.records = append(row.records, recordTime{
		upper: uint32(f.job >> 32), lower: uint32(f.job), minute: uint32(f.counted / 60_000),
		start: uint32(f.inBoot / 1000), end: uint32((f.inBoot + f.ended - f.counted) / 1000),
	})
	share := f.shareIn(a.period)
	row.IPUSeconds += share * f.ipuSeconds
	row.MeasuredIPUSeconds += share * f.measuredIPUSeconds
	addKnown(&row.EnergyJoules, share*f.joules)
	addKnown(&row.AllocatedIPUSeconds, share*f.allocated)
	addKnown(&row.BusyIPUSeconds, share*f.busy)
}

func (a *adder) addJob(job *accounting.Job) { a.add(new(partyOf(job)), new(figuresOf(job))) }

// tally joins the rows of each name. Records that have only a uid go to the name that others have for it.
func (a *adder) tally() *Tally {
	accounts := slices.SortedFunc(maps.Keys(a.rows), func(a, b account) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	t := NewTally(a.by)
	for _, user := range accounts {
		if user.UID != "" && user.Name != user.UID {
			t.names[user.UID] = user.Name
		}
	}
	joined := map[string]*adderRow{}
	for _, user := range accounts {
		name := t.nameOf(user.Name)
		more := a.rows[user]
		if row := joined[name]; row != nil {
			row.add(&more.Usage)
			row.records = append(row.records, more.records...)
		} else {
			more.Name = name
			joined[name] = more
		}
	}
	for _, name := range slices.Sorted(maps.Keys(joined)) {
		row := tallyRow{Usage: joined[name].Usage}
		row.Jobs, row.SlurmJobs = countJobs(joined[name].records)
		t.rows = append(t.rows, row)
	}
	return t
}

// countJobs counts as accounting.MergeJobs would, without the records themselves. It returns the Slurm jobs too.
func countJobs(records []recordTime) (count int, slurm runs) {
	slices.SortFunc(records, func(a, b recordTime) int {
		return cmp.Or(cmp.Compare(a.upper, b.upper), cmp.Compare(a.lower, b.lower), cmp.Compare(a.start, b.start))
	})
	for len(records) > 0 {
		job := records[0]
		isSlurm := job.lower&reusableName != 0
		for records = records[1:]; len(records) > 0; records = records[1:] {
			next := records[0]
			isReused := isSlurm && float64(next.start)-float64(job.end) > accounting.MaxSlurmPause.Seconds()
			if next.upper != job.upper || next.lower != job.lower || isReused {
				break
			}
			job.end = max(job.end, next.end)
		}
		count++
		if isSlurm {
			slurm = slurm.with(job.upper, job.minute, (job.end-job.start)/60)
		}
	}
	return count, slurm
}

// TallyOf is Reader.Tally for records that come from elsewhere, such as a recording. They may be of several hosts.
func TallyOf(records []accounting.Job, filter Filter, by By) *Tally {
	all := NewTally(by)
	all.AddRecords(records, filter)
	return all
}

// AddRecords adds the records that a filter chooses. None may be of a host that has been added already.
func (t *Tally) AddRecords(records []accounting.Job, filter Filter) {
	hosts := map[string]*adder{}
	for i := range records {
		job := &records[i]
		if !filter.Matches(job) {
			continue
		}
		if hosts[job.Host] == nil {
			hosts[job.Host] = newAdder(t.by, filter.Period)
		}
		hosts[job.Host].addJob(job)
	}
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		t.Add(host, hosts[host].tally())
	}
}
