package ipuchip

import (
	"cmp"
	"slices"
	"sort"
)

// OverreadBytes is how far a load may reach outside the memory that a vertex is given. Vendor code reads a little past
// its fields on purpose, to keep its loops simple.
const OverreadBytes = 128

// Span is the addresses from From up to, but not including, To.
type Span struct{ From, To uint32 }

// Contains reports whether an address is in the span.
func (s Span) Contains(address uint32) bool { return address >= s.From && address < s.To }

// Bytes is the size of the span.
func (s Span) Bytes() uint32 { return s.To - s.From }

// WithOverread returns the addresses that a vertex may load if it is given the span. They are whole 64-bit words.
func (s Span) WithOverread() Span {
	return Span{(s.From - min(s.From, OverreadBytes)) &^ 7, (s.To + OverreadBytes + 7) &^ 7}
}

// Region is a piece of tile memory that a vertex is given.
type Region struct {
	Span
	// Name is for faults, such as "field 2 (out y)". Regions with the same name are the rows of one field, in order.
	Name     string
	Writable bool
	Role     Role
	// Base is the address that the vertex state holds for it. That is From, except for rows that share one base.
	Base uint32
	// ElementBytes is the size of a tensor's elements.
	ElementBytes uint8
}

// Role says what a region holds.
type Role uint8

const (
	StateRole  Role = iota // the vertex state, or a plain member of it
	TensorRole             // an in or inout field
	OutRole                // an out field, which the vertex is expected to fill
)

// Regions is a vertex's state and fields, indexed for memory checks. The chip adds the worker's stack and the
// program's data. The zero value holds nothing.
type Regions struct {
	all      []Region
	loadable Spans
	storable Spans
}

// NewRegions indexes regions, which may overlap. It keeps the slice.
func NewRegions(all []Region) Regions {
	loadable := make([]Span, 0, len(all))
	var storable []Span
	for _, region := range all {
		loadable = append(loadable, region.WithOverread())
		if region.Writable {
			storable = append(storable, region.Span)
		}
	}
	return Regions{all: all, loadable: Merge(loadable), storable: Merge(storable)}
}

// Spans are sorted, with gaps between them.
type Spans []Span

// Merge sorts spans in place, and joins those that touch.
func Merge(spans []Span) Spans {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	merged := spans[:0]
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.From <= merged[last].To {
			merged[last].To = max(merged[last].To, span.To)
			continue
		}
		merged = append(merged, span)
	}
	return merged
}

// All returns the regions in the order in which they were given. The slice must not be changed.
func (r *Regions) All() []Region { return r.all }

// Find returns the longest span around an address that the regions allow a vertex to load from, or to store to.
func (r *Regions) Find(address uint32, isStore bool) (Span, bool) {
	if isStore {
		return r.storable.Find(address)
	}
	return r.loadable.Find(address)
}

// Find returns the span that holds an address.
func (s Spans) Find(address uint32) (Span, bool) {
	i := sort.Search(len(s), func(i int) bool { return s[i].To > address })
	if i == len(s) || s[i].From > address {
		return Span{}, false
	}
	return s[i], true
}
