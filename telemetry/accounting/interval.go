package accounting

import (
	"cmp"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// An interval is the time between two snapshots.
type interval struct {
	before, after *telemetry.Snapshot // before is nil for a tracker's first snapshot
	devices       map[driver.Address]*devicemgr.Device
	resets        []resetlog.Entry // those that were logged in the interval

	seconds   float64 // 0 if nothing is known of the time before
	rebooted  bool
	clockStep time.Duration
	observed  bool
	// sinceChange is the best guess at how many seconds ago a holder came or went, if one did: half-way between the
	// two searches for holders.
	sinceChange float64
}

func (t *Tracker) intervalTo(s *telemetry.Snapshot) *interval {
	step := &interval{before: t.last, after: s}
	step.devices = make(map[driver.Address]*devicemgr.Device, len(s.Devices))
	for i := range s.Devices {
		step.devices[s.Devices[i].Address] = &s.Devices[i]
	}
	start := t.resumedAt
	if t.last != nil {
		start = t.last.Moment()
	}
	passage := s.Moment().Since(start)
	if !start.Time.IsZero() {
		step.seconds = passage.Elapsed.Seconds()
		step.rebooted = passage.Rebooted
		step.clockStep = passage.ClockStep
	}
	if t.last == nil {
		step.resets = resetsBetween(start.Time, s)
		return step
	}
	step.resets = telemetry.NewResets(t.last, s)
	if passage.Observed(cmp.Or(t.Pace, telemetry.HoldersPeriod)) {
		step.observed = true
		step.sinceChange = (step.seconds + searchAge(t.last) + searchAge(s)) / 2
	}
	return step
}

// resetsBetween returns a snapshot's resets since a time.
func resetsBetween(since time.Time, s *telemetry.Snapshot) (entries []resetlog.Entry) {
	for _, entry := range s.Resets.Recent {
		if entry.Time.After(since) && !entry.Time.After(s.Time) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// searchAge returns how many seconds old a snapshot's holders are.
func searchAge(s *telemetry.Snapshot) float64 {
	age := s.Time.Sub(s.Sources.Holders.Time)
	if age < 0 || age > devicemgr.MaxAge {
		return 0
	}
	return age.Seconds()
}

// earlier returns a device as it was at the start of the interval, or nil if the interval was not observed.
func (i *interval) earlier(d *devicemgr.Device) *devicemgr.Device {
	if !i.observed {
		return nil
	}
	before := i.before.DeviceIn(d.Partition, d.ID)
	if before == nil || before.Address != d.Address {
		return nil
	}
	return before
}

// knewHolders reports whether a device's holders were known at the start of the interval. If so, a new one has just
// attached.
func (i *interval) knewHolders(d *devicemgr.Device) bool {
	before := i.earlier(d)
	if before == nil { // A partition that has just been made had none.
		return i.observed && i.before.AllPartitions && i.before.SDKError() == ""
	}
	return before.HoldersKnown()
}

// sawAttach reports whether a holder that is new on the device must have attached during the interval, and if so how
// many seconds ago.
func (i *interval) sawAttach(part *deviceShare) (secondsAgo float64, seen bool) {
	if !i.knewHolders(part.Device) {
		return 0, false
	}
	secondsAgo = i.sinceChange
	// Only the SDK's next answer shows a holder on an IPU-POD. The end of a foreign one is as late as its start.
	if sdk := i.after.Sources.SDK; sdk != nil && part.Address.Remote() && !part.hold.foreign {
		secondsAgo += sdk.Period().Seconds()/2 + sdk.Seconds
	}
	if age, known := i.ageOf(&part.hold.Holder); known && age >= 0 && age < secondsAgo {
		return age, true
	}
	return secondsAgo, true
}

// readingLasts returns for how many seconds a reading of power may stand for those that are missing.
func (i *interval) readingLasts() float64 {
	lasts := devicemgr.MaxAge
	if sdk := i.after.Sources.SDK; sdk != nil {
		lasts += sdk.Period() - devicemgr.InventoryPeriod
	}
	return lasts.Seconds()
}

// ageOf returns how many seconds before the interval's end a process started.
func (i *interval) ageOf(holder *driver.Holder) (seconds float64, known bool) {
	if holder.StartSeconds > 0 && i.after.Boot.Seconds > 0 {
		return i.after.Boot.Seconds - holder.StartSeconds, true
	}
	return i.after.Time.Sub(holder.Started).Seconds(), !holder.Started.IsZero()
}

// ago returns the wall time some seconds before the interval's end.
func (i *interval) ago(seconds float64) time.Time {
	return i.after.Time.Add(-telemetry.DurationOf(seconds)).Round(time.Millisecond).UTC()
}
