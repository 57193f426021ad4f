package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/gctools/test/hosttree"
)

// A user's jobs all draw the same power and have the same utilisation, so that another's reading shows.
type user struct {
	name               string
	uid                int
	watts, utilization float64
}

// Only the first is in /etc/passwd. The SDK alone knows the others' names.
var users = []user{{"local", 1001, 90, 0.87}, {"remote", 1002, 140, 0.45}, {"guest", 1003, 185, 0.99}}

// A job is the truth about one. Its command is its own, which tells its records from all others.
type job struct {
	command string
	user    user
	cgroup  string
	ipus    []*hosttree.IPU
	grant   *grant // nil unless Slurm gave it the IPUs

	steps    []*period // in which it held its IPUs
	pids     []int     // of the step that is running
	over     bool
	killedAt time.Time // by a reset, after a refused one
}

func (l *life) maybeStartJob() {
	if l.random.IntN(20) > 0 {
		return
	}
	who := l.random.Perm(len(users))
	switch l.random.IntN(5) {
	case 0, 1:
		l.startJob(users[who[0]], "/user.slice", 1, 1)
	case 2:
		l.startJob(users[who[0]], slurmCgroup(len(l.jobs)), 1+l.random.IntN(3), 1+l.random.IntN(3))
	case 3: // Two users share a container.
		cgroup := fmt.Sprintf("/system.slice/docker-%064x.scope", len(l.jobs))
		l.startJob(users[who[0]], cgroup, 1, 2)
		l.startJob(users[who[1]], cgroup, 2, 1)
	case 4: // One user imitates another's Slurm job.
		cgroup := slurmCgroup(len(l.jobs))
		l.startJob(users[who[0]], cgroup, 1, 1)
		l.startJob(users[who[1]], "/elsewhere"+cgroup, 1, 1)
	}
}

func slurmCgroup(number int) string {
	return fmt.Sprintf("/system.slice/slurmstepd.scope/job_%d/step_0/user/task_0", number)
}

// startJob does nothing if too few IPUs are free.
func (l *life) startJob(owner user, cgroup string, ipus, steps int) {
	j := &job{command: fmt.Sprint("job", len(l.jobs)), user: owner, cgroup: cgroup}
	for _, ipu := range l.schedulable() {
		if !l.taken[ipu.ID] && len(j.ipus) < ipus {
			j.ipus = append(j.ipus, ipu)
		}
	}
	if len(j.ipus) < ipus {
		return
	}
	for _, ipu := range j.ipus {
		l.taken[ipu.ID] = true
		if l.offered != nil && l.mustBeDrained(l.cards[ipu.ID]) {
			l.t.Errorf("%v: %s is given %s, which is drained", time.Now().UTC(), j.command, l.cards[ipu.ID].serial)
		}
	}
	l.jobs = append(l.jobs, j)
	l.prolog(j)
	l.startStep(j, steps)
}

func (l *life) schedulable() []*hosttree.IPU {
	if l.offered == nil {
		return l.tree.IPUs
	}
	state := l.offered()
	return slices.DeleteFunc(slices.Clone(l.tree.IPUs), func(ipu *hosttree.IPU) bool {
		return !deviceAt(state, ipu.Address).Available
	})
}

func (l *life) startStep(j *job, steps int) {
	if j.over {
		return
	}
	begin(&j.steps)
	for _, ipu := range j.ipus {
		pid := l.freePID()
		j.pids = append(j.pids, pid)
		ipu.Report("user name", j.user.name)
		ipu.Report("total board power", fmt.Sprintf("%.1f W", j.user.watts))
		ipu.Report("ipu utilisation", fmt.Sprintf("%.2f%%", 100*j.user.utilization))
		ipu.Hold(hosttree.Process{
			PID: pid, UID: j.user.uid, Command: j.command, Cgroup: j.cgroup,
			StartSeconds: time.Since(l.bootedAt()).Seconds(),
		})
	}
	length := pick(l, l.between(2.5, 4), l.between(5, 60), l.between(60, 300))
	l.after(length, func() {
		if steps == 1 {
			l.endJob(j)
			return
		}
		l.endStep(j)
		l.after(pick(l, l.between(3, 20), l.between(50, 120)), func() { l.startStep(j, steps-1) })
	})
}

// freePID goes round a few numbers, so that they are soon used again.
func (l *life) freePID() int {
	for {
		l.lastPID = 100 + (l.lastPID+1)%8
		if !slices.ContainsFunc(l.jobs, func(j *job) bool { return slices.Contains(j.pids, l.lastPID) }) {
			return l.lastPID
		}
	}
}

func (l *life) endStep(j *job) {
	if j.pids == nil {
		return
	}
	for i, pid := range j.pids {
		l.tree.End(pid)
		showIdle(j.ipus[i])
	}
	j.pids = nil
	j.steps[len(j.steps)-1].to = time.Now()
}

func showIdle(ipu *hosttree.IPU) {
	ipu.Report("user name", "")
	ipu.Report("total board power", "")
	ipu.Report("ipu utilisation", "0.00%")
}

func (l *life) endJob(j *job) {
	if j.over {
		return
	}
	l.endStep(j)
	l.epilog(j)
	j.over = true
	for _, ipu := range j.ipus {
		l.taken[ipu.ID] = false
	}
}

func (l *life) endAllJobs() {
	for _, j := range slices.Concat(l.jobs, l.idlers) {
		l.endJob(j)
	}
}

// attachedJobs returns the jobs that hold their IPUs now.
func (l *life) attachedJobs() []*job {
	return slices.DeleteFunc(slices.Clone(l.jobs), func(j *job) bool { return j.pids == nil })
}

func (j *job) String() string {
	text := fmt.Sprintf("%s of %s on %d IPUs in %s:", j.command, j.user.name, len(j.ipus), j.cgroup)
	for _, step := range j.steps {
		text += fmt.Sprintf(" %s for %v", step.from.UTC().Format("01-02 15:04:05.0"), step.to.Sub(step.from))
	}
	return text
}

// is reports whether a name in an answer is this user's. It is the uid if nothing could tell the name.
func (u user) is(name string) bool { return name == u.name || name == strconv.Itoa(u.uid) }
