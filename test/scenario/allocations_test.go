package scenario

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/telemetry/allocation"
)

// A grant is the truth about one allocation. Its Slurm name is its own, which tells its record from all others.
type grant struct {
	note   allocation.Allocation
	period period
	cutOff bool // by a power cut, so no epilog ran
}

// slurm returns what gc-slurm writes its notes with. Each of its runs is a new process.
func (l *life) slurm() *allocation.Writer {
	return allocation.NewWriter(l.stateDir, allocation.Slurm, allocation.WriterOptions{Root: l.tree.Root, Clock: l.clock})
}

// prolog notes a job's IPUs, if it is a Slurm job.
func (l *life) prolog(j *job) {
	var number int
	if _, err := fmt.Sscanf(j.cgroup, "/system.slice/slurmstepd.scope/job_%d/", &number); err != nil {
		return
	}
	slurm := l.slurm()
	j.grant = &grant{period: period{from: time.Now()}, note: allocation.Allocation{
		User: j.user.name, UID: fmt.Sprint(j.user.uid), Began: slurm.Now(),
		SlurmJob: fmt.Sprint(number), SlurmName: j.command, SlurmAccount: j.user.name + "-lab",
	}}
	for _, ipu := range j.ipus {
		j.grant.note.Devices = append(j.grant.note.Devices, ipu.Address)
	}
	_, err := slurm.Running() // This ends the allocations of earlier boots.
	l.check(err)
	l.check(slurm.Begin(&j.grant.note))
	l.grants = append(l.grants, j.grant)
}

func (l *life) epilog(j *job) {
	if j.grant == nil || j.grant.cutOff {
		return
	}
	j.grant.period.to = time.Now()
	l.check(l.slurm().End(&j.grant.note))
}

func (l *life) cutOffGrants() {
	for _, g := range l.grants {
		if g.period.to.IsZero() {
			g.period.to = time.Now()
			g.cutOff = true
		}
	}
}

// wasteIPU gives an IPU to a Slurm job that never opens it.
func (l *life) wasteIPU() {
	id := slices.Index(l.taken, false)
	if id < 0 {
		return
	}
	number := 1_000_000 + len(l.grants)
	j := &job{command: fmt.Sprint("idler", number), user: pick(l, users...), cgroup: slurmCgroup(number)}
	j.ipus = l.tree.IPUs[id : id+1]
	l.taken[id] = true
	l.idlers = append(l.idlers, j)
	l.prolog(j)
	l.after(l.between(0.5, 120), func() { l.endJob(j) })
}

func isIdler(record accounting.Job) bool { return strings.HasPrefix(string(record.SlurmName), "idler") }

// checkAllocations checks that each allocation is there once, with its true time, whether or not the exporter ran.
func checkAllocations(l *life, a *answers) {
	for _, g := range l.grants {
		records := slices.DeleteFunc(slices.Clone(a.jobs), func(record accounting.Job) bool {
			return string(record.SlurmName) != g.note.SlurmName || !record.IsAllocation()
		})
		length := g.period.to.Sub(g.period.from).Seconds()
		want := secondsRange{length - 0.1, length + 0.1}
		if g.cutOff {
			want.least = 0
		}
		switch {
		case l.mayBeLostWithState(g.period.to) && len(records) < 2:
		case len(records) != 1:
			l.t.Errorf("%d records of %+v", len(records), g)
		case !want.has(records[0].AllocatedSeconds()) || records[0].EndUnobserved && !g.cutOff && isIdler(records[0]):
			l.t.Errorf("%.1f s allocated, want %+v: %+v", records[0].AllocatedSeconds(), want, g)
		case isIdler(records[0]) && (len(records[0].Devices) > 0 || records[0].IPUSeconds > 0):
			l.t.Errorf("it opened nothing, but has %+v", records[0])
		}
	}
	left, err := allocation.FolderIn(l.stateDir).Ended(fmt.Sprint("boot-", len(l.boots)), nil)
	if len(left) > 0 || err != nil {
		l.t.Errorf("the notes %+v are left (%v)", left, err)
	}
}

// checkAccounts checks that the totals by account are those of the list.
func checkAccounts(l *life, a *answers) {
	for _, row := range a.accounts {
		var want history.Usage
		var allocated float64
		for _, record := range a.jobs {
			if string(record.SlurmAccount) == row.Name {
				want.Jobs++
				want.IPUSeconds += record.IPUSeconds
				allocated += record.AllocatedSeconds() * float64(len(record.AllocatedDevices))
			}
		}
		if row.Name == "" {
			continue // Two users in one container are two jobs in the list, and one here.
		}
		if row.Jobs != want.Jobs || math.Abs(row.IPUSeconds-want.IPUSeconds)+math.Abs(*row.AllocatedIPUSeconds-allocated) > 0.1 {
			l.t.Errorf("the total is %+v, and in the list %+v with %.1f s allocated", row, want, allocated)
		}
	}
	if len(a.accounts) < 2 {
		l.t.Errorf("the accounts are %+v", a.accounts)
	}
}
