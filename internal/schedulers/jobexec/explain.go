package jobexec

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/holders"
	"example.com/gctools/internal/schedulers/jobexec/turn"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// maxLines is the most lines that a message spends on IPUs, and on those ahead.
const maxLines = 16

// explain says what stands in the way, with a line for each reason.
func (w *Waiter) explain(ctx context.Context, s *telemetry.Snapshot, ahead []rival) string {
	usable := usableIDs(&s.Host)
	available := len(s.IDs(func(d *devicemgr.Device) bool { return d.IsAvailable() && usable[d.ID] }))
	text := fmt.Sprintf("%s wanted, %d of %d available", words.Count(w.IPUs, "IPU"), available, len(s.Devices))
	if available >= w.IPUs && !Fits(&s.Host, w.IPUs) {
		text += fmt.Sprintf(", but no %d that are linked", w.IPUs)
	}
	if waiters := countWaiters(ahead); waiters > 0 {
		text += ", " + words.Count(waiters, "waiter") + " ahead"
	}
	lines := append([]string{text}, w.Host.describeRivals(ctx, ahead)...)
	if len(usable) < len(s.Devices) {
		lines = append(lines, devicemgr.DescribeAccess(s.Devices))
	}
	return strings.Join(append(lines, Unavailable(s.Devices)...), "\n  ")
}

// describeRivals names those ahead, apart from commands that hold all that they asked for.
func (h Host) describeRivals(ctx context.Context, rivals []rival) []string {
	const directoryLimit = time.Second
	ctx, cancel := context.WithTimeout(ctx, directoryLimit)
	defer cancel()
	var lines []string
	var pids map[turn.Mark]int
	for _, r := range rivals {
		if r.owed == 0 {
			continue
		}
		if len(lines) == maxLines {
			return append(lines, "and more")
		}
		if pids == nil {
			pids = visibleProcesses()
		}
		lines = append(lines, h.describeRival(ctx, r, pids))
	}
	return lines
}

func (h Host) describeRival(ctx context.Context, r rival, pids map[turn.Mark]int) string {
	who := "a job that you cannot see"
	if owner, isVisible := h.describeProcess(ctx, pids[r.Owner]); isVisible {
		owner.User = cmp.Or(holders.UserName(ctx, h.Root, owner.UID), owner.UID)
		who = owner.String()
	}
	asked := words.Count(r.IPUs, "IPU")
	if !r.Running {
		return fmt.Sprintf("%s waits for %s", who, asked)
	}
	if command, isVisible := h.describeProcess(ctx, pids[r.Command]); isVisible {
		who += " runs " + cmp.Or(command.Command, "a command") + ", which"
	}
	return fmt.Sprintf("%s asked for %s and holds %d now", who, asked, r.IPUs-r.owed)
}

// visibleProcesses returns the pids that /proc shows to this user.
func visibleProcesses() map[turn.Mark]int {
	pids, _ := process.Pids() // without the list, nobody is named
	byMark := map[turn.Mark]int{}
	for _, pid := range pids {
		byMark[processMark(int(pid))] = int(pid)
	}
	return byMark
}

// describeProcess takes 0 for a process that was not found.
func (h Host) describeProcess(ctx context.Context, pid int) (seen holders.Process, isVisible bool) {
	seen = holders.Describe(ctx, "", pid)
	return seen, pid != 0 && (!h.HidesOthers || seen.UID == strconv.Itoa(os.Getuid()))
}

// Unavailable says why each of the IPUs is not available, if it is not. IPUs with the same reason share a line.
func Unavailable(devices []devicemgr.Device) []string {
	var reasons []string
	ids := map[string][]int{}
	for i := range devices {
		d := &devices[i]
		if d.IsAvailable() {
			continue
		}
		reason := whyUnavailable(d)
		if ids[reason] == nil {
			reasons = append(reasons, reason)
		}
		ids[reason] = append(ids[reason], d.ID)
	}
	var lines []string
	for _, reason := range reasons[:min(len(reasons), maxLines)] {
		lines = append(lines, fmt.Sprintf("IPU %s: %s", devicemgr.FormatIDs(ids[reason]), reason))
	}
	if len(reasons) > maxLines {
		lines = append(lines, "and more, which gc-info lists")
	}
	return lines
}

func whyUnavailable(d *devicemgr.Device) string {
	switch {
	case d.Use == driver.Busy:
		return d.Who()
	case d.Resetting:
		return "being reset"
	case d.Health == devicemgr.Failed && len(d.Findings) > 0:
		return fmt.Sprintf("failed (%s): %s", d.Findings[0].Code, d.Findings[0].Message)
	}
	return "its use is unknown: " + d.Reason
}
