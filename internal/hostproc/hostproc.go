// Package hostproc reads a host's boot, and its processor and memory use, for the backends and the sampler.
package hostproc

import (
	"context"
	"path/filepath"

	"github.com/shirou/gopsutil/v3/common"
	"github.com/shirou/gopsutil/v3/process"

	"example.com/gctools/driver"
)

// Under makes gopsutil read the host whose /proc, /sys and /etc are below root.
func Under(ctx context.Context, root string) context.Context {
	return context.WithValue(ctx, common.EnvKey, common.EnvMap{
		common.HostRootEnvKey: filepath.Join("/", root),
		common.HostProcEnvKey: filepath.Join("/", root, "proc"),
		common.HostSysEnvKey:  filepath.Join("/", root, "sys"),
		common.HostEtcEnvKey:  filepath.Join("/", root, "etc"),
	})
}

// Guard calls read and recovers from a panic. gopsutil panics on a file that is shorter than it expects, such as that
// of an exiting process. Values that read has not set by then stay missing.
func Guard(read func()) {
	defer func() { _ = recover() }()
	read()
}

// Measure fills in the holder's CPU time and memory, as far as they can be read.
func Measure(ctx context.Context, holder *driver.Holder) {
	holder.CPUSeconds = nil
	holder.MemoryBytes = Memory(ctx, holder.PID)
	Guard(func() {
		if times, err := byPID(holder.PID).TimesWithContext(ctx); err == nil {
			holder.CPUSeconds = new(times.User + times.System)
		}
	})
}

// Memory returns a process's resident bytes, or nil if they cannot be read.
func Memory(ctx context.Context, pid int) (bytes *uint64) {
	Guard(func() {
		if memory, err := byPID(pid).MemoryInfoWithContext(ctx); err == nil {
			bytes = new(memory.RSS)
		}
	})
	return bytes
}

// byPID replaces process.NewProcess, which sends a signal to the pid. Under another root, that could be an unrelated
// process.
func byPID(pid int) *process.Process { return &process.Process{Pid: int32(pid)} }
