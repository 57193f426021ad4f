package telemetry

import (
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/words"
)

// PartitionOf returns the partition that must go with a device's id. It is "" unless s has all partitions.
func (s *Snapshot) PartitionOf(d *devicemgr.Device) string {
	if !s.AllPartitions {
		return ""
	}
	return d.Partition
}

// partitionEvents returns an event for each partition that has gone or come, after those of the holders that have gone
// with it.
func partitionEvents(before, after *Snapshot) (events []Event) {
	add := func(name, what string) {
		events = append(events, Event{
			Time: after.Time, Host: after.HostName, Kind: PartitionChanged, Partition: name, Message: "partition " + name + " " + what,
		})
	}
	for i := range before.Devices {
		then := &before.Devices[i]
		if now := after.DeviceIn(then.Partition, then.ID); now == nil || now.Address != then.Address {
			detach := deviceEvent(before, then, Detached)
			detach.Time = after.Time
			events = append(events, useEvents(detach, then.Usage, driver.Usage{})...)
		}
	}
	for _, name := range partitionsOnlyIn(before, after) {
		add(name, "has gone")
	}
	for _, name := range partitionsOnlyIn(after, before) {
		add(name, "has come, with "+words.Count(len(after.In(name).Devices), "IPU"))
	}
	return events
}

// partitionsOnlyIn returns the names of the partitions that have IPUs in one snapshot, and none in the other.
func partitionsOnlyIn(one, other *Snapshot) (names []string) {
	for i := range one.Devices {
		name := one.Devices[i].Partition
		isFirst := i == 0 || one.Devices[i-1].Partition != name
		if isFirst && !slices.ContainsFunc(other.Devices, func(d devicemgr.Device) bool { return d.Partition == name }) {
			names = append(names, name)
		}
	}
	return names
}
