// Package hostproc reads processor and memory use through gopsutil, for the backends and the sampler.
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

// Guard runs calls to gopsutil, which panics on a file that is shorter than it expects, such as that of a
// process that is just exiting. What read has not set by then stays missing.
func Guard(read func()) {
	defer func() { _ = recover() }()
	read()
}

// Measure fills in the holder's CPU time and memory, as far as they can be read.
func Measure(ctx context.Context, holder *driver.Holder) {
	p := process.Process{Pid: int32(holder.PID)} // NewProcess would signal the pid, which need not be ours
	holder.CPUSeconds, holder.MemoryBytes = nil, nil
	Guard(func() {
		if memory, err := p.MemoryInfoWithContext(ctx); err == nil {
			holder.MemoryBytes = &memory.RSS
		}
		if times, err := p.TimesWithContext(ctx); err == nil {
			holder.CPUSeconds = new(times.User + times.System)
		}
	})
}
