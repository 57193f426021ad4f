package devicemgr

import (
	"slices"
	"time"

	"example.com/gctools/driver"
)

// Adding returns the host with what only a watcher can know: rising errors, devices that have gone, and whatever our
// own SDK has not answered for.
func (h *Host) Adding(watched *Host) Host {
	sum := *h
	sum.Devices = slices.Clone(h.Devices)
	own := sum.byAddress()
	var gone []Device
	for i := range watched.Devices {
		theirs := &watched.Devices[i]
		if d := own[theirs.Address]; d != nil {
			d.add(theirs)
		} else if theirs.Contact == Absent && !h.AllPartitions && !slices.Contains(h.Record.Vacated, theirs.Address) {
			gone = append(gone, *theirs)
		}
	}
	for _, d := range gone {
		d.ID = sum.freeID()
		sum.insert(d)
	}
	sum.Findings = diagnoseHost(&sum)
	for _, finding := range watched.Findings {
		if finding.Code == SDKUnavailable && h.Sources.SDK == nil { // Without an SDK, we go by the watcher's.
			sum.Findings = append(sum.Findings, finding)
		}
	}
	return sum
}

func (d *Device) add(watched *Device) {
	d.Findings = slices.Clone(d.Findings)
	for _, finding := range watched.Findings {
		isOurs := finding.Code == Drained // We read the same record, and may have read it later.
		if !d.Has(finding.Code) && !isOurs && (finding.Code == PCIeErrors || !d.InSDK) {
			d.Findings = append(d.Findings, finding)
		}
	}
	slices.SortFunc(d.Findings, func(a, b Finding) int { return a.Code.Compare(b.Code) })
	if d.Use == driver.Unknown && watched.Use == driver.Idle && !d.InSDK {
		d.Usage = watched.Usage
	}
	d.Health = HealthOf(d.Findings)
	d.Available = d.IsAvailable()
}

// IsWholePartition reports whether the host has just the IPUs of a partition that answers. Their ids are then the
// SDK's, even if it was made anew since an earlier look.
func (h *Host) IsWholePartition() bool {
	isOther := func(d Device) bool { return !d.Address.Remote() || !d.InSDK }
	return driver.IsPartitionSize(len(h.Devices)) && !slices.ContainsFunc(h.Devices, isOther)
}

// HasIDsOf reports whether two hosts have the same devices under the same ids.
func (h *Host) HasIDsOf(earlier *Host) bool {
	return slices.EqualFunc(h.Devices, earlier.Devices, func(a, b Device) bool {
		return a.ID == b.ID && a.Address == b.Address
	}) && len(h.Groups) >= len(earlier.Groups)
}

// WithIDsOf returns the host with the ids and groups that it had earlier. A device that is no longer there keeps its row,
// unless its card has moved or been removed.
func (h *Host) WithIDsOf(earlier *Host) Host {
	next := *h
	next.Groups = earlier.Groups
	next.NoGroups = earlier.NoGroups
	next.Devices = make([]Device, 0, len(earlier.Devices))
	now := h.byAddress()
	for i := range earlier.Devices {
		before := &earlier.Devices[i]
		d := now[before.Address]
		if d == nil && slices.Contains(h.Record.Vacated, before.Address) {
			hasIt := func(g Group) bool { return slices.Contains(g.Members, before.ID) }
			next.Groups = slices.DeleteFunc(slices.Clone(next.Groups), hasIt)
			continue
		}
		if d == nil {
			d = before.unseen(h.SDKError())
		}
		next.Devices = append(next.Devices, *d)
		next.Devices[len(next.Devices)-1].ID = before.ID
		delete(now, before.Address)
	}
	for _, d := range h.Devices {
		if now[d.Address] != nil {
			d.ID = next.freeID()
			next.insert(d)
		}
	}
	next.Findings = diagnoseHost(&next)
	return next
}

// unseen returns the row of a device that a survey has not found. It is lost, unless only a failing SDK could see it.
func (d *Device) unseen(sdkError string) *Device {
	row := &Device{
		Device: d.Device, Card: d.Card, CardShare: d.CardShare, Contact: Absent, ContactReason: "it is no longer there",
		Usage: driver.Usage{Use: driver.Unknown, Holders: []driver.Holder{}, Reason: notThere},
	}
	if d.Address.Remote() && sdkError != "" {
		row.Contact = Unasked
		row.ContactReason = sdkError
		row.Reason = sdkError
	}
	row.Health, row.Findings = Diagnose(row, time.Now())
	return row
}

func (h *Host) byAddress() map[driver.Address]*Device {
	devices := make(map[driver.Address]*Device, len(h.Devices))
	for i := range h.Devices {
		devices[h.Devices[i].Address] = &h.Devices[i]
	}
	return devices
}

// freeID returns the lowest id that no device and no group has.
func (h *Host) freeID() int {
	id := 0
	for h.Device(id) != nil || slices.ContainsFunc(h.Groups, func(g Group) bool { return g.ID == id }) {
		id++
	}
	return id
}

func (h *Host) insert(d Device) {
	at, _ := slices.BinarySearchFunc(h.Devices, d.ID, func(other Device, id int) int { return other.ID - id })
	h.Devices = slices.Insert(h.Devices, at, d)
}
