package devicemgr

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/gctools/driver"
)

// assignCards tells which IPUs share a board, and gives each board a name that no other board has.
func (m *Manager) assignCards() {
	position := positions(m.options.Order)
	candidates := map[string][]*entry{}
	for _, e := range m.entries {
		if !e.vacated {
			key := boardKey(e.facts(), position)
			candidates[key] = append(candidates[key], e)
		}
	}

	var boards [][]*entry
	for key, members := range candidates {
		if key != "" && couldBeOneBoard(members) {
			boards = append(boards, members)
			continue
		}
		for _, e := range members {
			e.card = string(e.address)
			e.share = 1 / float64(max(driver.ModelOf(e.facts().Board).IPUs, 1))
		}
	}

	boardsWithSerial := map[string]int{}
	for _, members := range boards {
		boardsWithSerial[members[0].facts().Serial]++
	}
	for _, members := range boards {
		first := members[0].facts()
		name := first.Serial
		if name == "" || boardsWithSerial[name] > 1 {
			name = string(first.Address)
		}
		share := 1.0
		if first.Address.Remote() && len(members) < driver.IPUsPerMachine { // Other partitions have the rest of it.
			name = string(first.Address)
			share = float64(len(members)) / driver.IPUsPerMachine
		}
		for _, e := range members {
			e.card = name
			e.share = share
		}
	}
}

// boardKey is the same for IPUs that seem to share a board, or "" without evidence. A serial alone proves nothing,
// because boards may share a placeholder, so it counts together with the IPU's place.
func boardKey(ipu driver.Device, position map[driver.Address]int) string {
	machine, _, remote := ipu.Address.Fabric()
	place, mapped := position[ipu.Address]
	ipusPerBoard := driver.ModelOf(ipu.Board).IPUs
	switch {
	case remote:
		return "machine " + machine
	case ipusPerBoard > 1 && mapped:
		return fmt.Sprintf("place %d, serial %s", place/ipusPerBoard, ipu.Serial)
	case ipu.Serial != "" || ipusPerBoard > 1 && ipu.Slot != "":
		return fmt.Sprintf("%s in slot %s, serial %s", ipu.Board, ipu.Slot, ipu.Serial)
	}
	return ""
}

// couldBeOneBoard checks IPUs with the same key against what is known of their model, and of their places on it.
func couldBeOneBoard(members []*entry) bool {
	first := members[0].facts()
	if len(members) == 1 || first.Address.Remote() {
		return true
	}
	var indices []int
	for _, e := range members {
		index := e.facts().BoardIndex
		if index == nil {
			continue
		}
		if slices.Contains(indices, *index) {
			return false
		}
		indices = append(indices, *index)
	}
	// Of an unknown model, only the IPUs that state their places on the board are known to fit on it.
	return len(members) <= cmp.Or(driver.ModelOf(first.Board).IPUs, len(indices))
}
