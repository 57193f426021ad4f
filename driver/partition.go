package driver

import (
	"context"
	"math/bits"
	"time"
)

// IPUsPerMachine is how many IPUs each machine of an IPU-POD has.
const IPUsPerMachine = 4

// A Partition is a set of an IPU-POD's IPUs that jobs can use together. Ids start at 0 in each.
type Partition struct {
	Name string
	// Chosen marks the one that this process's environment selects.
	Chosen bool
	IPUs   []Address // in the order of their ids
}

// IsPartitionSize reports whether a partition can have so many IPUs, which is a power of two.
func IsPartitionSize(ipus int) bool { return ipus > 0 && bits.OnesCount(uint(ipus)) == 1 }

// PartitionLister is a Backend that can reach every partition of an IPU-POD. It never makes, deletes or resets one.
type PartitionLister interface {
	// Partitions lists those that exist now. It may be as slow as Inventory. With an error, it may
	// still return the chosen one.
	Partitions(context.Context) ([]Partition, error)
	// In returns a backend for one of them. Its Inventory fails rather than report another partition's IPUs.
	In(Partition) Backend
}

// A Group is several IPUs that the SDK lists as one device.
type Group struct {
	ID      int
	Members []int // the ids in their reports
}

// GroupLister is a Backend that knows the groups of a partition which is not reconfigurable.
type GroupLister interface {
	// ListedGroups returns them as of the last Inventory.
	ListedGroups() []Group
}

// CostCounter is a Backend whose SDK takes processor time on this host.
type CostCounter interface {
	// SDKProcessorTime returns what the SDK's tools have used for this backend so far.
	SDKProcessorTime() time.Duration
}

// A MachineError is a failure of the SDK that names the machine which it could not reach.
type MachineError struct {
	Machine string
	Err     error
}

func (e *MachineError) Error() string { return e.Err.Error() }
func (e *MachineError) Unwrap() error { return e.Err }

// InFixedPartition reports whether the IPU is in a partition that the SDK does not call reconfigurable.
func (d *Device) InFixedPartition() bool {
	return d.Address.Remote() && d.Attributes["reconfigurable partition"] != "true"
}
