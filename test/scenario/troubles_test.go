package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/test/hosttree"
)

const day = 24 * time.Hour

// A trouble is something that befalls a host, on average once in a while.
type trouble struct {
	every time.Duration
	begin func(*life)
}

var troubles = append(slices.Clip(troublesWhileUp), trouble{12 * time.Minute, (*life).reboot})

// troublesWhileUp are those that a running command can live through.
var troublesWhileUp = []trouble{
	{6 * time.Minute, (*life).upsetSDK},
	{8 * time.Minute, (*life).loseCard},
	{6 * time.Minute, (*life).killByReset},
	{5 * time.Minute, (*life).interruptExporter},
	{10 * time.Minute, (*life).fillDisk},
	{10 * time.Minute, (*life).upsetClock},
	{3 * time.Minute, (*life).wasteIPU},
}

func (l *life) upsetSDK() {
	if l.sdkTrouble != nil {
		return
	}
	l.sdkTrouble = begin(&l.sdkTroubled)
	delay := pick(l, 0, 3*time.Second, 12*time.Second, time.Minute)
	l.note("the SDK takes %v, or with 0s fails", delay)
	l.sdkDelay.Store(int64(delay))
	if delay == 0 {
		l.tree.SDK.SetTool("gc-inventory", "exit 1")
	}
	l.after(l.between(10, 120), func() {
		l.sdkDelay.Store(0)
		l.tree.SDK.SetTool("gc-inventory", `cat "${0%/*}/inventory.json"`)
		finish(&l.sdkTrouble)
	})
}

// loseCard takes a job's card off the bus, which ends the job. A reset brings the card back.
func (l *life) loseCard() {
	jobs := l.attachedJobs()
	if len(jobs) == 0 {
		return
	}
	j := pick(l, jobs...)
	ipu := j.ipus[0]
	l.note("%s loses IPU %d", j.command, ipu.ID)
	l.endJob(j)
	l.taken[ipu.ID] = true
	l.noteFailure(ipu, false)
	ipu.Remove()
	l.removed[ipu.ID] = true
	l.after(l.between(5, 60), func() {
		ipu.Insert()
		delete(l.removed, ipu.ID)
		l.logReset(ipu, resetlog.OK)
		l.after(20*time.Second, func() { l.taken[ipu.ID] = false })
	})
}

// killByReset is an operator whose reset is refused, and who at once repeats it with --kill.
func (l *life) killByReset() {
	jobs := l.attachedJobs()
	if len(jobs) == 0 {
		return
	}
	j := pick(l, jobs...)
	started := j.steps[len(j.steps)-1].from
	if time.Since(started) < 3*time.Second {
		return
	}
	l.note("a reset kills %s", j.command)
	ipu := j.ipus[0]
	l.logReset(ipu, resetlog.Refused)
	killed := driver.Holder{PID: j.pids[0], Command: j.command, StartSeconds: started.Sub(l.bootedAt()).Seconds()}
	l.endJob(j)
	j.killedAt = time.Now()
	l.taken[ipu.ID] = true
	l.after(2*time.Second, func() {
		l.logReset(ipu, resetlog.OK, killed)
		l.taken[ipu.ID] = false
	})
}

func (l *life) logReset(ipu *hosttree.IPU, result resetlog.Result, killed ...driver.Holder) {
	entry := resetlog.Entry{
		Time: l.clock(), Run: fmt.Sprint(l.random.Uint64()), Address: ipu.Address, ID: ipu.ID, Result: result,
		User: "root", Killed: killed,
	}
	l.check(resetlog.Append(l.stateDir, entry))
}

// interruptExporter stops or kills the exporter for a while. Its file of running jobs may be damaged meanwhile.
func (l *life) interruptExporter() {
	if l.down != nil {
		return
	}
	l.down = begin(&l.troubled)
	if l.random.IntN(2) == 0 {
		l.note("the exporter is killed")
		l.killExporter()
	} else {
		l.note("the exporter is stopped")
		l.exporter.stop()
	}
	if l.random.IntN(3) == 0 {
		l.damageRunningJobs()
	}
	l.after(pick(l, 0, l.between(1, 20), l.between(20, 150)), l.restartExporter)
}

func (l *life) restartExporter() {
	if l.exporter != nil {
		return
	}
	l.note("the exporter starts")
	l.startExporter()
	down := l.down
	// Its first look waits for the SDK.
	l.after(time.Duration(l.sdkDelay.Load())+2*time.Second, func() {
		if l.down == down && down != nil {
			finish(&l.down)
		}
	})
}

func (l *life) damageRunningJobs() {
	path := filepath.Join(history.Dir(l.stateDir), "running.json")
	content, err := os.ReadFile(path)
	if err != nil {
		return // The disk has been full from the start.
	}
	l.note("running.json is damaged")
	l.damagedAt = append(l.damagedAt, time.Now())
	content[l.random.IntN(1<<30)%len(content)] ^= 1
	l.check(os.WriteFile(path, content, 0o644))
}

func (l *life) fillDisk() {
	if l.diskFull != nil {
		return
	}
	l.note("the disk is full")
	l.diskFull = begin(&l.troubled)
	l.diskSize.Store(max(l.historySize(), 1))
	l.after(l.between(20, 200), func() {
		l.note("the disk has room")
		l.diskSize.Store(0)
		l.after(10*time.Second, func() { finish(&l.diskFull) })
	})
}

// reboot cuts the power, for seconds or for over a month. Slurm then starts its jobs again, under the same numbers.
func (l *life) reboot() {
	if l.down != nil {
		return
	}
	l.note("the power is cut")
	l.down = begin(&l.troubled)
	l.killExporter()
	running := l.attachedJobs()
	l.cutOffGrants()
	l.endAllJobs()
	time.Sleep(pick(l, l.between(20, 90), l.between(600, 7200), 35*day))
	l.workOnCards()
	l.boots = append(l.boots, time.Now())
	l.writeBoot()
	time.Sleep(10 * time.Second)
	if l.random.IntN(2) == 0 {
		l.upsetClock()
	}
	for _, j := range running {
		if strings.HasPrefix(j.cgroup, "/system.slice/") {
			l.startJob(j.user, j.cgroup, len(j.ipus), 1)
		}
	}
	l.after(l.between(0, 10), l.restartExporter)
}

func (l *life) upsetClock() {
	if l.wrongClock != nil {
		return
	}
	l.wrongClock = begin(&l.troubled)
	l.setClock(pick(l, 40*time.Second, -3*time.Minute, 3*time.Hour, -3*time.Hour, 900*day, -27*365*day))
	l.after(l.between(20, 240), func() {
		l.setClock(0)
		finish(&l.wrongClock)
	})
}

func (l *life) setClock(off time.Duration) {
	l.note("the clock is off by %v", off)
	l.clockOff.Store(int64(off))
	l.clocks = append(l.clocks, off)
	l.writeBoot()
}
