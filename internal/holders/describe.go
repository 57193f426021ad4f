package holders

import (
	"context"
	"path/filepath"
)

// Describe describes any process of the host under root, whether or not it holds an IPU. The user is not looked up,
// and all but the pid is empty if the process cannot be seen.
func Describe(ctx context.Context, root string, pid int) Process {
	root = filepath.Join("/", root)
	all := &processes{root: root, pods: &pods{root: root}}
	process, _ := all.describe(ctx, pid, Process{}) // one that has ended cannot be seen
	return process
}

// StartTicks returns when a process of this machine started, in ticks since the boot, or "" if it cannot be seen.
// Unlike a time of day, that is the same for every reader, whatever is done to the clock.
func StartTicks(pid int) string {
	all := &processes{root: "/"}
	_, fields := readStat(all.dir(pid))
	if fields == nil {
		return ""
	}
	return fields[startTimeField]
}
