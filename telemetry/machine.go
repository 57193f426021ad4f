package telemetry

import (
	"context"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/mem"

	"example.com/gctools/internal/hostproc"
)

// A machineReader remembers the last CPU times, because the load is the difference between two readings.
type machineReader struct {
	busy, total float64
}

func (r *machineReader) read(ctx context.Context, root string) (machine Machine) {
	ctx = hostproc.Under(ctx, root)
	hostproc.Guard(func() {
		if memory, err := mem.VirtualMemoryWithContext(ctx); err == nil && memory.Total >= max(memory.Available, 1) {
			machine.MemoryUsedBytes = new(memory.Total - memory.Available)
			machine.MemoryTotalBytes = new(memory.Total)
		}
		times, err := cpu.TimesWithContext(ctx, false)
		if err != nil || len(times) == 0 {
			return
		}
		t := times[0]
		busy := t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		total := busy + t.Idle + t.Iowait
		if load := (busy - r.busy) / (total - r.total); r.total > 0 && load >= 0 && load <= 1 {
			machine.CPUUtilization = &load
		}
		r.busy = busy
		r.total = total
	})
	return machine
}
