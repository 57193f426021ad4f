// Package peers tells which IPUs, cards or hosts differ from the others of their model.
package peers

import (
	"maps"
	"slices"
)

// A Subject is something in which those of one model should agree, such as the firmware of a C2.
type Subject struct{ Model, Property string }

// A Tally says how many have each value.
type Tally map[Subject]map[string]int

// Add counts a value, unless it is "", which means that it is not known.
func (t Tally) Add(subject Subject, value string) {
	if value == "" {
		return
	}
	if t[subject] == nil {
		t[subject] = map[string]int{}
	}
	t[subject][value]++
}

// DiffersFrom returns the first few of the most common values, without the given one. It is empty if that value alone
// is the most common. In a tie nothing says who is right, so both sides differ.
func (t Tally) DiffersFrom(subject Subject, value string) (usual []string) {
	const maxValues = 8
	counts := t[subject]
	if value == "" || len(counts) < 2 {
		return nil
	}
	highest := slices.Max(slices.Collect(maps.Values(counts)))
	for other, count := range counts {
		if count == highest && other != value {
			usual = append(usual, other)
		}
	}
	slices.Sort(usual)
	return usual[:min(len(usual), maxValues)]
}
