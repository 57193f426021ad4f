// Package schedulers has what Slurm and Kubernetes have in common. Its folders hold what is particular to each.
package schedulers

import (
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// MonitorVariable must be 1 in a job, or else the SDK gives no power or temperature for its IPUs.
const MonitorVariable = "GCDA_MONITOR"

// A Scheduler gives a host's IPUs to jobs.
type Scheduler int

// The schedulers.
const (
	Slurm Scheduler = iota
	Kubernetes
)

// HeldOutside reports whether an IPU is held by something that is neither a job of the scheduler nor a tool.
func (s Scheduler) HeldOutside(d *devicemgr.Device) bool {
	if d.Use != driver.Busy || d.Resetting { // A reset or a test runs the vendor's tools, which have other names.
		return false
	}
	isOutsider := func(holder driver.Holder) bool { return !s.runs(holder) && !holder.IsTool() }
	return len(d.Holders) == 0 || slices.ContainsFunc(d.Holders, isOutsider)
}

func (s Scheduler) runs(holder driver.Holder) bool {
	if s == Slurm {
		return holder.SlurmJob != ""
	}
	return holder.PodUID != ""
}
