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
	part.Devices = slices.SortedFunc(slices.Values(devices), func(a, b devicemgr.Device) int { return a.ID - b.ID })
	kept := func(id int) bool { return part.Device(id) != nil }
	part.Cards = slices.DeleteFunc(slices.Clone(part.Cards), func(card Card) bool {
		return !slices.ContainsFunc(card.Devices, kept)
	})
	part.Groups = slices.DeleteFunc(slices.Clone(part.Groups), func(group devicemgr.Group) bool {
		return slices.ContainsFunc(group.Members, func(id int) bool { return !kept(id) })
	})
	return &part
}
