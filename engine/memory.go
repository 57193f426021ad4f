package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/tileasm"
)

// alignment applies to everything in tile memory, so that all of it can be loaded 64 bits at a time.
const alignment = 8

// wideAlignment applies to the fields that ask for it, so that they can be loaded 128 bits at a time.
const wideAlignment = 16

// wordBytes is the size of a pointer, and of a count.
const wordBytes = 4

func aligned(bytes int) int { return roundUp(bytes, alignment) }

// roundUp returns the next multiple of a power of two.
func roundUp(bytes, multiple int) int { return (bytes + multiple - 1) &^ (multiple - 1) }

// TileMemory is the bytes that a tile gives to each use, in the order of their addresses. Tensors and Buffers include
// those in interleaved memory, which are at the end.
type TileMemory struct {
	Code    int `json:"code"` // with its constants and variables
	Stacks  int `json:"stacks"`
	Tensors int `json:"tensors"`
	Buffers int `json:"buffers"` // the copies of data that lives elsewhere
	State   int `json:"state"`   // of its vertices
}

// Total is the bytes in use.
func (m TileMemory) Total() int { return m.Code + m.Stacks + m.Tensors + m.Buffers + m.State }

// nextAddress is the first free address of a tile.
func (c *compiler) nextAddress(tile int) int {
	return int(c.target.MemoryBase) + c.memory[tile].Total() - c.interleaved[tile]
}

// allocate reserves bytes on a tile, and adds them to use, which is a field of that tile's TileMemory. It does not
// check that they fit. allocateMemory does that at the end, when it can say how much memory is missing.
func (c *compiler) allocate(tile int, use *int, bytes int) (address int) {
	address = c.nextAddress(tile)
	*use += aligned(bytes)
	return address
}

// allocatePiece reserves memory for a piece of a tensor, where its fields can use it in place. A piece that is too large
// for interleaved memory goes with the others, and vertices get buffers for the parts of it that they need.
func (c *compiler) allocatePiece(tile, bytes int, rule addressRule) (address int) {
	use := &c.memory[tile].Tensors
	if taken := growInterleaved(c.interleaved[tile], bytes); rule.interleaved && taken <= c.interleavedCapacity() {
		return c.takeInterleaved(tile, use, taken)
	}
	next := c.nextAddress(tile)
	padding := roundUp(next, rule.alignment()) - next
	return c.allocate(tile, use, padding+bytes) + padding
}

// allocateMemory places the state of each vertex, which is the last allocation, and checks that every tile fits.
func (c *compiler) allocateMemory() error {
	var state []byte
	for _, set := range byName(c.computeSets) {
		for i := range set.vertices {
			v := &set.vertices[i]
			placed := func(field, offset int) { v.operands[field].stateOffset = int32(offset) }
			state = v.encodeState(state, c.target, placed)
			v.state = c.allocate(v.tile, &c.memory[v.tile].State, len(state))
			v.stateBytes = len(state)
		}
	}
	fullest := fullestTile(c.memory)
	overfull := 0
	for _, memory := range c.memory {
		if memory.Total() > int(c.target.MemoryBytes) {
			overfull++
		}
	}
	c.log.printf(levelInfo, "The fullest tile is %d, with %d of %d bytes",
		fullest, c.memory[fullest].Total(), c.target.MemoryBytes)
	if overfull > 0 {
		return c.outOfMemory(fullest, overfull-1)
	}
	return c.checkInterleaved()
}

// fullestTile returns the first of the tiles that use most memory.
func fullestTile(memory []TileMemory) int {
	fullest := slices.MaxFunc(memory, func(a, b TileMemory) int { return a.Total() - b.Total() })
	return slices.Index(memory, fullest)
}

func (c *compiler) outOfMemory(tile, others int) error {
	needed := c.memory[tile].Total()
	capacity := int(c.target.MemoryBytes)
	message := fmt.Sprintf("tile %d is out of memory by %d bytes: it needs %d, and a tile of %s has %d",
		tile, needed-capacity, needed, c.target.Name, capacity)
	if others > 0 {
		message += fmt.Sprintf(" (%d other tiles are too)", others)
	}
	return c.memoryError(message, c.allocations(tile))
}

// memoryError adds to a problem the largest of the allocations that cause it, and the way out.
func (c *compiler) memoryError(problem string, all []Allocation) error {
	largest := largestAllocations(all, 3)
	names := make([]string, len(largest))
	for i, a := range largest {
		names[i] = fmt.Sprintf("%s (%d bytes)", a.What, a.Bytes)
	}
	return c.graph.errorf(largest[0].line,
		"%s. Largest on it: %s. Spread the data over more tiles or IPUs, or make it smaller",
		problem, strings.Join(names, ", "))
}

// Allocation is one thing in a tile's memory. Buffers of different compute sets may overlap.
type Allocation struct {
	What    string `json:"what"`
	Address int    `json:"address"`
	Bytes   int    `json:"bytes"`

	line int
}

// allocations returns everything in a tile's memory.
func (e *Executable) allocations(tile int) []Allocation {
	return append(e.commonAllocations(), e.tileAllocations(Range{tile, tile + 1})[0]...)
}

// largestAllocations sorts allocations, largest first, and returns the first n.
func largestAllocations(all []Allocation, n int) []Allocation {
	slices.SortStableFunc(all, func(a, b Allocation) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return all[:min(n, len(all))]
}

// commonAllocations are those that are the same on every tile.
func (e *Executable) commonAllocations() []Allocation {
	var all []Allocation
	for _, part := range e.code.Parts {
		what := "section " + driver.Printable(part.Name)
		all = append(all, Allocation{What: what, Address: int(part.Address), Bytes: int(part.Bytes)})
	}
	stacks := fmt.Sprintf("stacks of %d workers", tileasm.Workers)
	if e.stacks() > tileasm.Workers {
		stacks += " and the supervisor"
	}
	return append(all, Allocation{What: stacks, Address: int(e.code.End()), Bytes: e.memory[0].Stacks})
}

// tileAllocations lists the tensors, buffers and vertex states on each of the tiles, sorted by address.
func (e *Executable) tileAllocations(tiles Range) [][]Allocation {
	all := make([][]Allocation, tiles.Len())
	add := func(tile, address, bytes, line int, what func() string) {
		if tile >= tiles.From && tile < tiles.To && bytes > 0 {
			all[tile-tiles.From] = append(all[tile-tiles.From], Allocation{what(), address, bytes, line})
		}
	}
	for _, t := range byName(e.tensors) {
		for _, p := range t.pieces {
			part := view{Range: p.Range, tensor: t}
			add(p.tile, p.address, part.bytes(), t.line, func() string { return "tensor " + part.String() })
		}
	}
	for name, set := range byName(e.computeSets) {
		for _, b := range set.buffers {
			add(b.tile, b.address, b.bytes(), b.tensor.line,
				func() string { return fmt.Sprintf("copy of %v for %s", b.view, name) })
		}
		for _, v := range set.vertices {
			add(v.tile, v.state, v.stateBytes, v.line,
				func() string { return fmt.Sprintf("state of vertex %s in %s", v.Name, name) })
		}
	}
	for _, onTile := range all {
		slices.SortStableFunc(onTile, func(a, b Allocation) int { return cmp.Compare(a.Address, b.Address) })
	}
	return all
}
