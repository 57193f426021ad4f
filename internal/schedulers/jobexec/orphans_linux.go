package jobexec

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of any descendant whose own parent ends, so that it stays a descendant.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, orphans are only left out of the report
}

// reapOrphans removes the adopted processes that have ended, until the command ends. Children that this process
// started itself are left to os/exec, which waits for them at once: only a child that is found ended twice is reaped.
func reapOrphans(command int, ended <-chan struct{}) {
	const period = 200 * time.Millisecond
	var before map[int]bool
	for {
		select {
		case <-time.After(period):
		case <-ended:
			return
		}
		now := endedChildren()
		for pid := range now {
			if before[pid] && pid != command {
				_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
			}
		}
		before = now
	}
}

func endedChildren() map[int]bool {
	if !hasEnded(unix.P_ALL, 0) {
		return nil
	}
	ended := map[int]bool{}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		content, _ := os.ReadFile(list) // a thread may have ended
		for field := range strings.FieldsSeq(string(content)) {
			if pid, err := strconv.Atoi(field); err == nil && hasEnded(unix.P_PID, pid) {
				ended[pid] = true
			}
		}
	}
	return ended
}

// hasEnded reports whether a child has ended, and does not reap it.
func hasEnded(idType, id int) bool {
	var info unix.Siginfo
	err := unix.Waitid(idType, id, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return err == nil && info.Signo != 0
}
