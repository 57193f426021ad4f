package telemetry

import (
	"slices"

	"example.com/gctools/devicemgr"
)

// Only returns the snapshot with only these of its devices, and the cards and groups that they make up.
func (s *Snapshot) Only(devices []devicemgr.Device) *Snapshot {
	if len(devices) == len(s.Devices) {
		return s
	}
	part := *s
	part.Devices = slices.Clone(devices)
	part.sortDevices()
	part.Cards = slices.DeleteFunc(slices.Clone(part.Cards), func(card Card) bool { return len(part.DevicesOf(&card)) == 0 })
	part.Groups = slices.DeleteFunc(slices.Clone(part.Groups), part.lacksMemberOf)
	return &part
}

// EachPartition returns a snapshot for each partition that has IPUs, if s has them all, and otherwise s itself.
func (s *Snapshot) EachPartition() []*Snapshot {
	if !s.AllPartitions {
		return []*Snapshot{s}
	}
	var parts []*Snapshot
	for _, partition := range s.Partitions {
		if part := s.WithHost(s.In(partition.Name)); len(part.Devices) > 0 {
			part.Partitions = []devicemgr.Partition{partition}
			parts = append(parts, part)
		}
	}
	return parts
}

func (s *Snapshot) sortDevices() {
	slices.SortFunc(s.Devices, func(a, b devicemgr.Device) int { return s.CompareDevices(&a, &b) })
}

func (s *Snapshot) lacksMemberOf(group devicemgr.Group) bool {
	isLacking := func(id int) bool { return s.DeviceIn(group.Partition, id) == nil }
	return len(group.Members) == 0 || slices.ContainsFunc(group.Members, isLacking)
}
