package kubelet

import (
	"math/bits"
	"math/rand"
	"slices"
	"testing"
	"testing/quick"

	"example.com/gctools/devicemgr"
)

// groupsIn forms groups from a physical order, as the manager does.
func groupsIn(order []int) []devicemgr.Group {
	var groups []devicemgr.Group
	for size := 2; size <= len(order); size *= 2 {
		for members := range slices.Chunk(order, size) {
			if len(members) == size {
				groups = append(groups, devicemgr.Group{Members: members})
			}
		}
	}
	return groups
}

func idsIn(mask uint) []int {
	var ids []int
	for ; mask != 0; mask &= mask - 1 {
		ids = append(ids, bits.TrailingZeros(mask))
	}
	return ids
}

func maskOf(ids []int) (mask uint) {
	for _, id := range ids {
		mask |= 1 << id
	}
	return mask
}

// The choice is compared with every other. Being a group counts most, and then the groups that stay whole.
func TestNoChoiceIsBetterThanThePreferredOne(t *testing.T) {
	property := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		count := 1 + random.Intn(12)
		groups := groupsIn(random.Perm(count))
		free := uint(random.Intn(1<<count)|random.Intn(1<<count)) | 1
		required := free & uint(random.Int()&random.Int()&random.Int())
		least := max(1, bits.OnesCount(required))
		size := least + random.Intn(bits.OnesCount(free)-least+1)

		isValid := func(choice uint) bool {
			return choice&^free == 0 && required&^choice == 0 && bits.OnesCount(choice) == size
		}
		score := func(choice uint) (points int) {
			for _, group := range groups {
				members := maskOf(group.Members)
				if members == choice {
					points += 100
				}
				if members&^(free&^choice) == 0 {
					points++
				}
			}
			return points
		}
		chosen := prefer(groups, idsIn(free), idsIn(required), size)
		for other := range uint(1) << count {
			if isValid(other) && score(other) > score(maskOf(chosen)) {
				t.Logf("of %v in %v it chose %v rather than %v", idsIn(free), groups, chosen, idsIn(other))
				return false
			}
		}
		return len(chosen) == size && isValid(maskOf(chosen))
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 3000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestARequiredIPUGetsItsPartner(t *testing.T) {
	groups := groupsIn([]int{0, 1, 2, 3, 4, 5, 6, 7})
	if got := prefer(groups, []int{1, 3, 4, 5, 7}, []int{4}, 3); !slices.Equal(got, []int{4, 5, 7}) {
		t.Errorf("it chose %v", got)
	}
}
