package kubelet

import (
	"cmp"
	"slices"

	"example.com/gctools/devicemgr"
)

// A block is a group whose IPUs are all free and that is in no larger such group, or a free IPU that is in none.
type block []int

// prefer chooses size of the free ids, and includes the required ones, which must be free too. It returns a linked
// group of that size if there is one. In any case it leaves as many groups whole as it can.
//
// It relies on how the manager forms groups: each is half of the next larger one.
func prefer(groups []devicemgr.Group, free, required []int, size int) []int {
	linked := linkedGroup(groups, free, required, size)
	if linked != nil {
		return linked
	}

	isRequired := setOf(required)
	others := slices.DeleteFunc(slices.Clone(free), func(id int) bool { return isRequired[id] })
	blocks := blocksOf(groups, others)
	// Small blocks go first, since they contain the fewest groups. Of equal ones, the nearest to the required IPUs does.
	nearness := countSharedGroups(groups, isRequired)
	slices.SortStableFunc(blocks, func(a, b block) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(nearness[b[0]], nearness[a[0]]))
	})
	chosen := slices.Clone(required)
	for _, b := range blocks {
		wanted := min(len(b), size-len(chosen))
		chosen = append(chosen, b[:wanted]...)
	}
	return chosen
}

// linkedGroup returns a free group of that size that has the required ids, or nil. It takes the one in the smallest
// block, so that larger groups stay whole.
func linkedGroup(groups []devicemgr.Group, free, required []int, size int) []int {
	var best []int
	bestBlockSize := 0
	for _, b := range blocksOf(groups, free) {
		hasSuchGroups := len(b)%size == 0
		if !hasSuchGroups || best != nil && len(b) >= bestBlockSize {
			continue
		}
		for members := range slices.Chunk(b, size) {
			if containsAll(members, required) {
				best = members
				bestBlockSize = len(b)
				break
			}
		}
	}
	return slices.Clone(best)
}

// blocksOf divides the free ids into blocks. Those of one size are in the order of their ids.
func blocksOf(groups []devicemgr.Group, free []int) []block {
	remaining := setOf(free)
	var blocks []block
	for _, group := range slices.Backward(groups) { // the manager lists the smallest first
		if !group.IsWithin(remaining) {
			continue
		}
		blocks = append(blocks, group.Members)
		for _, id := range group.Members {
			delete(remaining, id)
		}
	}
	slices.Reverse(blocks)
	for _, id := range free {
		if remaining[id] {
			blocks = append(blocks, block{id})
		}
	}
	return blocks
}

// countSharedGroups returns, for each id, how many of its groups contain a required IPU.
func countSharedGroups(groups []devicemgr.Group, isRequired map[int]bool) map[int]int {
	counts := map[int]int{}
	for _, group := range groups {
		if !slices.ContainsFunc(group.Members, func(id int) bool { return isRequired[id] }) {
			continue
		}
		for _, id := range group.Members {
			counts[id]++
		}
	}
	return counts
}

func setOf(ids []int) map[int]bool {
	set := make(map[int]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

func containsAll(ids, wanted []int) bool {
	return !slices.ContainsFunc(wanted, func(id int) bool { return !slices.Contains(ids, id) })
}
