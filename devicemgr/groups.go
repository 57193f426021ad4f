package devicemgr

import "slices"

// Group is several IPUs that one job can use as one device.
type Group struct {
	ID      int   `json:"id"`
	Members []int `json:"members"` // device ids; a member's position is the vendor's "DNC Id"
	// Partition is set if the host has all partitions.
	Partition string `json:"partition,omitempty"`
}

// IsWithin reports whether all of the group's IPUs are among some ids, such as those that are free.
func (g Group) IsWithin(ids map[int]bool) bool {
	return !slices.ContainsFunc(g.Members, func(id int) bool { return !ids[id] })
}

// IDs returns the ids of the devices that pass a test.
func (h *Host) IDs(test func(*Device) bool) map[int]bool {
	ids := make(map[int]bool, len(h.Devices))
	for i := range h.Devices {
		if test(&h.Devices[i]) {
			ids[h.Devices[i].ID] = true
		}
	}
	return ids
}

// GroupsWithin returns the linked groups of a size that lie within some ids. Each IPU is a group of one.
func (h *Host) GroupsWithin(ids map[int]bool, size int) []Group {
	var groups []Group
	for i := range h.Devices {
		if id := h.Devices[i].ID; size == 1 && ids[id] {
			groups = append(groups, Group{ID: id, Members: []int{id}})
		}
	}
	for _, group := range h.Groups {
		if len(group.Members) == size && group.IsWithin(ids) {
			groups = append(groups, group)
		}
	}
	return groups
}
