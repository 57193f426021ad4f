package telemetry

import (
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry/allocation"
)

// Unopened returns the allocation of an IPU that its job could open and has not, or else nil.
func (s *Snapshot) Unopened(d *devicemgr.Device) *allocation.Allocation {
	if !d.IsAvailable() {
		return nil
	}
	return s.AllocationOf(d.Address)
}

// UnopenedOf returns the ids of the IPUs that are unopened in one of the snapshot's allocations.
func (s *Snapshot) UnopenedOf(a *allocation.Allocation) (ids []int) {
	for i := range s.Devices {
		if d := &s.Devices[i]; a.Has(d.Address) && s.Unopened(d) == a {
			ids = append(ids, d.ID)
		}
	}
	return ids
}

// AgeOf returns how long one of the snapshot's allocations has lasted. Setting the clock does not change that.
func (s *Snapshot) AgeOf(a *allocation.Allocation) (age time.Duration, known bool) {
	began := Moment{a.Began.Time, Boot{a.Boot, a.Began.Seconds}}
	return s.Moment().Since(began).Elapsed, !began.Time.IsZero()
}
