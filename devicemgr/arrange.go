package devicemgr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/driver"
)

const noID = -1

// arrange gives new devices their ids, and works out cards. An id, once given, stays.
func (m *Manager) arrange() {
	if !m.started {
		return
	}
	m.number()
	m.assignCards()
}

// formGroups works out the groups, unless there are some. It must wait until the record has named any missing card,
// since the cards on either side of a gap are not linked.
func (m *Manager) formGroups() {
	if !m.started || len(m.groups) > 0 {
		return
	}
	order := slices.DeleteFunc(slices.Clone(m.entries), func(e *entry) bool { return e.vacated })
	if slices.ContainsFunc(order, func(e *entry) bool { return e.report != nil && e.report.Device.InFixedPartition() }) {
		m.takeListedGroups()
	} else if len(order) > 1 {
		order, m.noGroups = m.physicalOrder(order)
		m.groups = groupsOf(order, m.entries[len(m.entries)-1].id+1)
	}
}

// takeListedGroups takes the groups of a partition that is not reconfigurable, where no others may exist.
func (m *Manager) takeListedGroups() {
	ids := map[int]int{} // ours, by the SDK's
	taken := map[int]bool{}
	for _, e := range m.entries {
		taken[e.id] = true
		if e.report != nil {
			ids[e.report.ID] = e.id
		}
	}
	for _, listed := range m.listedGroups {
		group := Group{ID: listed.ID}
		for _, member := range listed.Members {
			if id, known := ids[member]; known {
				group.Members = append(group.Members, id)
			}
		}
		if !taken[group.ID] && len(group.Members) > 1 && len(group.Members) == len(listed.Members) {
			m.groups = append(m.groups, group)
		}
	}
	m.noGroups = ""
	if len(m.groups) == 0 && len(m.entries) > 1 {
		m.noGroups = "the partition is not reconfigurable, and the SDK lists none"
	}
}

// wholeGroups leaves out the groups of which a card has moved or been removed.
func (m *Manager) wholeGroups() []Group {
	groups := append([]Group{}, m.groups...)
	for _, e := range m.entries {
		if e.vacated {
			groups = slices.DeleteFunc(groups, func(g Group) bool { return slices.Contains(g.Members, e.id) })
		}
	}
	return groups
}

// number gives a device the SDK's id for it. The rest take the lowest free ids by ascending address, which is
// the vendor's own rule.
func (m *Manager) number() {
	fresh := slices.DeleteFunc(slices.Clone(m.entries), func(e *entry) bool { return e.id != noID || e.vacated })
	if len(fresh) == 0 {
		return
	}
	taken := map[int]bool{}
	for _, e := range m.entries {
		taken[e.id] = true
	}
	for _, group := range m.groups {
		taken[group.ID] = true
	}
	slices.SortStableFunc(fresh, func(a, b *entry) int { return m.turnOf(a) - m.turnOf(b) })
	for _, e := range fresh {
		if e.sdkID != nil && !m.ignoresSDKIDs && !taken[*e.sdkID] {
			e.id = *e.sdkID
			taken[e.id] = true
		}
	}
	slices.SortFunc(fresh, func(a, b *entry) int { return a.address.Compare(b.address) })
	slices.SortStableFunc(fresh, func(a, b *entry) int { return m.turnOf(a) - m.turnOf(b) })
	next := 0
	for _, e := range fresh {
		for ; e.id == noID; next++ {
			if !taken[next] {
				e.id = next
			}
		}
	}
	slices.SortFunc(m.entries, func(a, b *entry) int { return a.id - b.id })
}

// turnOf puts a card that has gone after the others, whose ids are then those that the vendor's tools give. One that
// the settings expect keeps its place among them.
func (m *Manager) turnOf(e *entry) int {
	if e.listed || e.report != nil || slices.Contains(m.options.ExpectAddresses, e.address) {
		return 0
	}
	return 1
}

// physicalOrder sorts the IPUs from one side of the chassis to the other, or says why it cannot.
func (m *Manager) physicalOrder(order []*entry) ([]*entry, string) {
	absent := func(e *entry) bool { return !e.listed && e.report == nil || e.missedBySDK }
	outsidePartition := func(e *entry) bool {
		return !e.address.Remote() || e.fromSDK.Partition != order[0].fromSDK.Partition
	}
	switch {
	case len(order) < m.expectedIPUs() || m.record != nil && len(m.record.Missing) > 0 || slices.ContainsFunc(order, absent):
		return nil, "an IPU is missing"
	case !slices.ContainsFunc(order, outsidePartition):
		return order, "" // a partition's IPUs are linked in the order of their ids
	case len(m.options.Order) > 0:
		position := positions(m.options.Order)
		for _, e := range order {
			if _, ok := position[e.address]; !ok || len(position) != len(order) {
				return nil, "the card mapping (GCDA_CONFIG_FILE) does not list exactly this host's IPUs"
			}
		}
		slices.SortFunc(order, func(a, b *entry) int { return position[a.address] - position[b.address] })
		return order, ""
	}

	const unknown = "the cards' physical order is not known; name a card mapping in GCDA_CONFIG_FILE"
	places := map[*entry][2]int{}
	seen := map[[2]int]bool{}
	for _, e := range order {
		facts := e.facts()
		slot, err := strconv.Atoi(strings.TrimLeftFunc(facts.Slot, func(r rune) bool { return r < '0' || r > '9' }))
		place := [2]int{slot, *cmp.Or(facts.BoardIndex, new(0))}
		if err != nil || seen[place] || e.address.Remote() {
			return nil, unknown
		}
		places[e] = place
		seen[place] = true
	}
	slices.SortFunc(order, func(a, b *entry) int {
		return cmp.Or(places[a][0]-places[b][0], places[a][1]-places[b][1])
	})
	return order, ""
}

// groupsOf numbers all pairs, then all fours and so on, each a slice of the physical order.
func groupsOf(order []*entry, firstID int) []Group {
	ids := make([]int, len(order))
	for i, e := range order {
		ids[i] = e.id
	}
	var groups []Group
	for size := 2; size <= len(ids); size *= 2 {
		for members := range slices.Chunk(ids, size) {
			if len(members) == size {
				groups = append(groups, Group{ID: firstID + len(groups), Members: members})
			}
		}
	}
	return groups
}

func positions(order []driver.Address) map[driver.Address]int {
	position := make(map[driver.Address]int, len(order))
	for i, address := range order {
		position[address] = i
	}
	return position
}
