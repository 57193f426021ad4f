package jobexec

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/holders"
	"example.com/gctools/internal/schedulers/jobexec/turn"
	"example.com/gctools/telemetry"
)

// A rival is a waiter that came earlier, or a command that is running.
type rival struct {
	turn.Entry
	// owed is how many of the available IPUs must be left for it: those that it asked for and does not hold now.
	owed int
}

// rivals works out what each entry is owed. An IPU counts for one command at most, and only while it is not
// available, so a command is owed an IPU again from the moment at which it detaches.
func (h Host) rivals(entries []turn.Entry, s *telemetry.Snapshot) []rival {
	rivals := make([]rival, len(entries))
	for i, entry := range entries {
		rivals[i] = rival{Entry: entry, owed: entry.IPUs}
	}
	if countWaiters(rivals) == len(rivals) {
		return rivals
	}
	for i := range s.Devices {
		d := &s.Devices[i]
		if d.IsAvailable() {
			continue
		}
		if r := h.holderAmong(rivals, d); r >= 0 {
			rivals[r].owed = max(rivals[r].owed-1, 0)
		}
	}
	return rivals
}

// holderAmong returns the index of the command that holds an IPU, or -1. The holder's ancestors show that at once.
// Where they are hidden, it goes by what each gc-run last saw of its own command.
func (h Host) holderAmong(rivals []rival, d *devicemgr.Device) int {
	var owners []turn.Mark
	for _, holder := range d.Holders {
		if !holder.Foreign {
			owners = append(owners, ancestorMarks(holder.PID, h.Root)...)
		}
	}
	if i := slices.IndexFunc(rivals, func(r rival) bool { return slices.Contains(owners, r.Owner) }); i >= 0 {
		return i
	}
	ipu := markOf(string(d.Address))
	return slices.IndexFunc(rivals, func(r rival) bool { return slices.Contains(r.Held, ipu) })
}

func countWaiters(rivals []rival) (waiters int) {
	for _, r := range rivals {
		if !r.Running {
			waiters++
		}
	}
	return waiters
}

func owedTo(rivals []rival) []int {
	owed := make([]int, len(rivals))
	for i, r := range rivals {
		owed[i] = r.owed
	}
	return owed
}

// nesting is the place of a gc-run exec that another one's command has started. It uses the IPUs of that command, so it
// must wait neither for the command nor for those who wait for the command.
type nesting struct {
	ancestors []turn.Mark
	within    turn.Mark // the outermost of them that has a claim, if any has
}

func findNesting(running []turn.Entry, ancestors []turn.Mark) nesting {
	n := nesting{ancestors: ancestors}
	for _, ancestor := range ancestors {
		if hasClaim(running, ancestor) {
			n.within = ancestor
		}
	}
	return n
}

// competitors returns the entries that this process must leave IPUs for: those within the same command, and the
// commands that are within none.
func (n nesting) competitors(entries []turn.Entry) []turn.Entry {
	scope := func(within turn.Mark) turn.Mark {
		if hasClaim(entries, within) {
			return within
		}
		return 0 // an entry that has outlived its outer command stands for itself
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e turn.Entry) bool {
		competes := scope(e.Within) == scope(n.within) || e.Running && scope(e.Within) == 0
		return !competes || slices.Contains(n.ancestors, e.Owner)
	})
}

func hasClaim(entries []turn.Entry, owner turn.Mark) bool {
	return slices.ContainsFunc(entries, func(e turn.Entry) bool { return e.Running && e.Owner == owner })
}

func ancestorMarks(pid int, root string) []turn.Mark {
	pids, _ := ancestors(pid, root) // those that are hidden cannot be recognised anyway
	marks := make([]turn.Mark, len(pids))
	for i, ancestor := range pids {
		marks[i] = processMark(ancestor)
	}
	return marks
}

// processMark is recognised by those who can see the process in /proc. It tells the process from another that has its
// pid later, or in another namespace.
func processMark(pid int) turn.Mark {
	return markOf(fmt.Sprint(pid, " ", holders.StartTicks(pid)))
}

func markOf(name string) turn.Mark {
	hash := sha256.Sum256([]byte(name))
	return turn.Mark(max(binary.BigEndian.Uint32(hash[:]), 1))
}
