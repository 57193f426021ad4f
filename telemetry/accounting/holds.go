package accounting

import (
	"cmp"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// HoldersOf returns a device's holders. If the device is busy but no holder can be seen, as with a virtual machine,
// it returns one holder without a pid.
func HoldersOf(d *devicemgr.Device) []driver.Holder {
	if d.Use == driver.Busy && len(d.Holders) == 0 {
		return []driver.Holder{{Command: cmp.Or(d.AttachedFrom, d.Reason)}}
	}
	return d.Holders
}

// Hold is one process's use of one device.
type Hold struct {
	driver.Holder
	Since  time.Time // when it was seen to attach, or else when the process started
	CPU    *float64  // the number of processors that it keeps busy; it takes two samples
	Watts  *float64  // its share of the card's power
	Energy Energy    // its share of the card's energy

	cpuReadAt time.Time
	// These are as in Job.
	foreign      bool
	attachedFrom string
}

// Job returns the job that the hold belongs to.
func (h *Hold) Job() JobKey {
	if h.foreign {
		return JobOf(&h.Holder).elsewhere(h.attachedFrom, h.Started)
	}
	return JobOf(&h.Holder)
}

// Holds returns the holds of a device. While its use is unknown, they are the last that were seen.
// The caller must not change them.
func (t *Tracker) Holds(address driver.Address) []Hold { return t.holds[address] }

// charge gives the hold a share of its card's power and of the energy that the card used. A hold that has only now
// begun is charged no energy.
func (h *Hold) charge(cardWatts *float64, used Energy, share float64, now time.Time) {
	if cardWatts != nil {
		h.Watts = new(*cardWatts * share)
	}
	if !h.Since.Equal(now) {
		used.Joules *= share
		h.Energy = h.Energy.followedBy(used)
	}
}

// nextHolds returns the holds of a busy device. A process that held it before keeps its totals.
func (t *Tracker) nextHolds(d *devicemgr.Device, step *interval) []Hold {
	s := step.after
	previous := t.holds[d.Address]
	byPID := make(map[int]*Hold, len(previous))
	for i := range previous {
		byPID[previous[i].PID] = &previous[i]
	}
	holders := HoldersOf(d)
	holds := make([]Hold, len(holders))
	for i, holder := range holders {
		holder.SlurmJob = t.slurmNumberOf(holder.SlurmJob)
		next := Hold{Holder: holder, Since: cmp.Or(holder.Since, holder.Started), cpuReadAt: s.Sources.Holders.Time}
		next.foreign = d.Address.Remote() && (holder.Foreign || len(d.Holders) == 0)
		next.attachedFrom = d.AttachedFrom
		if last := byPID[holder.PID]; last != nil && last.Same(holder) {
			next.Since = last.Since
			next.Energy = last.Energy
			next.attachedFrom = cmp.Or(next.attachedFrom, last.attachedFrom) // The SDK may fail to say for a while.
			next.CPU = cpuBetween(last, &next)
		} else if step.knewHolders(d) {
			next.Since = s.Time
		}
		holds[i] = next
	}
	return holds
}

// cpuBetween returns a process's CPU load between two readings, or its earlier load if it has not been read again.
func cpuBetween(before, after *Hold) *float64 {
	seconds := after.cpuReadAt.Sub(before.cpuReadAt).Seconds()
	if seconds <= 0 {
		return before.CPU
	}
	if before.CPUSeconds == nil || after.CPUSeconds == nil {
		return nil
	}
	return new(max(*after.CPUSeconds-*before.CPUSeconds, 0) / seconds)
}
