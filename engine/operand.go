package engine

import (
	"iter"
	"slices"
)

// operand is what a vertex sees through a field; it is empty for a field that holds no tensor. Its numbers are narrow
// because a large graph has millions.
type operand struct {
	view
	addresses   []int // of the view, or of each of its rows
	firstRow    int32 // the index of its first row in the field's Lengths
	stateOffset int32 // of a constant, within the vertex state
}

// part is the share of a field that one vertex gets.
type part struct {
	view
	listed Range // its rows, if the field has Lengths
}

// countVectors returns the number of vectors that a part of the field is made of: its rows, or else one.
func (f *Field) countVectors(p part) int {
	switch {
	case f.Lengths != nil:
		return p.listed.Len()
	case f.hasRows():
		return p.Len() / f.unitLength(p.view)
	}
	return 1
}

// vectorLength returns the number of elements at one of the operand's addresses.
func (o *operand) vectorLength(field *Field, n int) int {
	if field.Lengths != nil {
		return field.Lengths[int(o.firstRow)+n]
	}
	return o.Len() / len(o.addresses)
}

func (o *operand) longestVector(field *Field) int {
	longest := 0
	for n := range o.addresses {
		longest = max(longest, o.vectorLength(field, n))
	}
	return longest
}

// vectors yields the elements at each of the operand's addresses.
func (o *operand) vectors(field *Field) iter.Seq2[int, view] {
	return func(yield func(int, view) bool) {
		start := 0
		for n := range o.addresses {
			end := start + o.vectorLength(field, n)
			vector := o.within(start, end)
			if field.Grid { // each block has a window of its own, which would hide that two blocks have a row in common
				vector = vector.withoutWindow()
			}
			if !yield(n, vector) {
				return
			}
			start = end
		}
	}
}

// count returns the number that a count field holds for the operand. See Field.Dimension.
func (o *operand) count(field *Field, dimension int) int {
	switch {
	case dimension > 0:
		return o.size(dimension - 1)
	case field.hasRows():
		return len(o.addresses)
	}
	return o.Len()
}

func (o *operand) lowestAddress() int {
	if len(o.addresses) == 0 {
		return 0
	}
	return slices.Min(o.addresses)
}
