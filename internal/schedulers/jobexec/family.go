package jobexec

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"example.com/gctools/driver"
	"example.com/gctools/internal/hostproc"
)

// Family knows which holders are descendants of this process.
type Family struct {
	// Root is the folder that holds the host's /proc, if that is not /.
	Root string

	known map[processID]bool
}

type processID struct {
	pid     int
	started time.Time
}

// Owns reports whether a holder is a descendant of this process. It remembers the answer, because a process that has
// just ended has no parent to look up.
func (f *Family) Owns(holder driver.Holder) bool {
	const maxKnown = 100_000
	if holder.Foreign || holder.Command == "gc-inventory" { // this process runs the SDK too
		return false
	}
	id := processID{holder.PID, holder.Started.UTC()}
	owned, isKnown := f.known[id]
	if isKnown {
		return owned
	}
	if f.known == nil || len(f.known) >= maxKnown {
		f.known = map[processID]bool{}
	}
	pids, complete := ancestors(holder.PID, f.Root)
	owned = slices.Contains(pids, os.Getpid())
	if owned || complete {
		f.known[id] = owned
	}
	return owned
}

// ancestors returns a process's parent, that one's parent, and so on. The list is not complete if one of them is
// hidden, or ended meanwhile.
func ancestors(pid int, root string) (pids []int, complete bool) {
	const maxDepth = 1000
	for pid > 1 && len(pids) < maxDepth {
		parent, found := parentOf(pid, "")
		if !found && root != "" {
			parent, found = parentOf(pid, root)
		}
		if !found {
			return pids, false
		}
		pids = append(pids, parent)
		pid = parent
	}
	return pids, true
}

func parentOf(pid int, root string) (parent int, found bool) {
	hostproc.Guard(func() {
		p := process.Process{Pid: int32(pid)}
		ppid, err := p.PpidWithContext(hostproc.Under(context.Background(), root))
		parent = int(ppid)
		found = err == nil
	})
	return parent, found
}
