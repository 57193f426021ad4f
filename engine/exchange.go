package engine

import (
	"cmp"
	"slices"
	"sort"
)

// exchange is the copies of one step.
type exchange []move

// move copies bytes within tile memory. Its fields are narrow because a large graph has millions.
type move struct {
	from, to location
	bytes    uint32
	// costFree marks a copy that a real chip would not make, so it costs no cycles. It fills the buffer of an output,
	// so that elements which the vertex does not write keep their values.
	costFree bool
	// ordered marks a copy whose source another copy of its step may write.
	ordered bool
}

type location struct{ tile, address uint32 }

func locationAt(tile, address int) location { return location{uint32(tile), uint32(address)} }

// buffer is a local copy of elements that a vertex cannot use in place.
type buffer struct {
	view
	tile, address int
}

// wholeInput identifies an input with `whole: true` on one IPU. The first buffer for it on that IPU is filled piece by
// piece, and the other buffers are copied from the first.
type wholeInput struct {
	view
	ipu int
}

// bufferSpace is the memory that buffers need on one tile.
type bufferSpace struct {
	bytes       int // after the tensors
	interleaved int // at the end of memory, together with the tensors there
}

// tileBuffers is the buffers that one compute set has on one tile so far.
type tileBuffers struct {
	bufferSpace
	inputs map[sharedInput]int // the addresses of those that the vertices of `per: worker` read
}

// sharedInput identifies a buffer that several vertices on a tile can read.
type sharedInput struct {
	view
	addressRule
}

// write is elements that a vertex writes.
type write struct {
	Range
	by *vertex
}

// planExchange gives each operand of a vertex an address on the vertex's tile. It also plans the copies into and out of
// the operands that need a buffer. Compute sets never run at the same time, so they share the buffer memory.
func (c *compiler) planExchange() error {
	most := make([]bufferSpace, c.Tiles())
	for _, set := range byName(c.computeSets) {
		c.firstCopies = map[wholeInput]location{}
		writes, err := c.findWrites(set)
		if err != nil {
			return err
		}
		buffers := tileBuffers{inputs: map[sharedInput]int{}}
		for i := range set.vertices {
			v := &set.vertices[i]
			if i == 0 || v.tile != set.vertices[i-1].tile {
				buffers.bufferSpace = bufferSpace{interleaved: c.interleaved[v.tile]}
				clear(buffers.inputs)
			}
			if err := c.placeOperands(set, v, writes, &buffers); err != nil {
				return c.graph.wrapError(v.line, "vertex "+v.Name, err)
			}
			most[v.tile].bytes = max(most[v.tile].bytes, buffers.bytes)
			most[v.tile].interleaved = max(most[v.tile].interleaved, buffers.interleaved)
		}
		c.log.printf(levelDebug, "Compute set %s needs %d copies before it and %d after",
			set.name, len(set.before), len(set.after))
	}
	for tile, space := range most {
		use := &c.memory[tile].Buffers
		c.allocate(tile, use, space.bytes)
		c.takeInterleaved(tile, use, max(space.interleaved, c.interleaved[tile]))
	}
	return nil
}

// findWrites returns what a compute set writes of each tensor, in order, and refuses an element written twice.
func (c *compiler) findWrites(set *computeSet) (map[string][]write, error) {
	writes := map[string][]write{}
	for i := range set.vertices {
		v := &set.vertices[i]
		for n, field := range v.Fields {
			if !field.writes() {
				continue
			}
			if err := c.countRuns(v.operands[n].view); err != nil {
				return nil, c.graph.wrapError(v.line, "vertex "+v.Name, err)
			}
			for run := range v.operands[n].runs() {
				writes[field.tensor()] = append(writes[field.tensor()], write{run, v})
			}
		}
	}
	for name, all := range byName(writes) {
		slices.SortStableFunc(all, func(a, b write) int { return cmp.Compare(a.From, b.From) })
		for i := 1; i < len(all); i++ {
			first := all[i-1]
			second := all[i]
			switch {
			case second.From >= first.To: // no overlap
			case first.by == second.by:
				return nil, c.graph.errorf(first.by.line,
					"compute set %s: two fields of vertex %s both write element %d of %s; "+
						"give them slices that do not overlap", set.name, first.by.Name, second.From, name)
			default:
				return nil, c.graph.errorf(max(first.by.line, second.by.line),
					"compute set %s: vertex %s on tile %d and vertex %s on tile %d both write element %d of %s; "+
						"give them slices that do not overlap, or a compute set each",
					set.name, first.by.Name, first.by.tile, second.by.Name, second.by.tile, second.From, name)
			}
		}
	}
	return writes, nil
}

// placeOperands gives addresses to a vertex's operands.
func (c *compiler) placeOperands(set *computeSet, v *vertex, writes map[string][]write, buffers *tileBuffers) error {
	for i := range v.Fields {
		field := &v.Fields[i]
		operand := &v.operands[i]
		if operand.tensor == nil {
			continue
		}
		written := writes[operand.tensor.name]
		rule := field.addressRule()
		for n, vector := range operand.vectors(field) {
			address, ok := c.inPlace(vector, v.tile, rule)
			// An input must keep its values from before the step, so it is copied if the step overwrites them.
			if !ok || (!field.writes() && vector.overlaps(written)) {
				var err error
				address, err = c.bufferFor(set, v, field, vector, buffers)
				if err != nil {
					return err
				}
			}
			operand.addresses[n] = address
		}
	}
	return nil
}

// bufferFor returns the address of a buffer on the vertex's tile that holds a vector of one of its fields.
func (c *compiler) bufferFor(set *computeSet, v *vertex, field *Field, vector view, buffers *tileBuffers) (int, error) {
	input := sharedInput{vector, field.addressRule()}
	shares := v.Per == PerWorker && !field.writes()
	if shares {
		if address, ok := buffers.inputs[input]; ok {
			return address, nil
		}
	}
	address := c.growBuffers(&buffers.bufferSpace, v.tile, vector.bytes(), input.addressRule)
	if shares {
		buffers.inputs[input] = address
	}
	copies := c.addBuffer(set, buffer{vector, v.tile, address}, field)
	return address, c.countParts(copies)
}

// growBuffers makes room for one more buffer on a tile.
func (c *compiler) growBuffers(space *bufferSpace, tile, bytes int, rule addressRule) (address int) {
	if rule.interleaved {
		space.interleaved = growInterleaved(space.interleaved, bytes)
		return c.memoryEnd() - space.interleaved
	}
	first := c.nextAddress(tile)
	address = roundUp(first+space.bytes, rule.alignment())
	space.bytes = address - first + aligned(bytes)
	return address
}

// inPlace returns the view's address if a vertex on the tile can use it there. It must start on an 8-byte boundary at
// least: compiled code may load 64 bits at a time, and two workers that store bytes into one word would race.
func (c *compiler) inPlace(v view, tile int, rule addressRule) (address int, ok bool) {
	for first := range v.pieces() {
		isAligned := first.address == roundUp(first.address, rule.alignment())
		isTooLow := rule.interleaved && first.address < int(c.target.InterleavedBase)
		return first.address, first.tile == tile && first.Range == v.Range && isAligned && !isTooLow
	}
	return 0, false
}

// overlaps reports whether any of the sorted writes is to an element of the view.
func (v view) overlaps(writes []write) bool {
	for run := range v.runs() {
		i := sort.Search(len(writes), func(i int) bool { return writes[i].To > run.From })
		if i < len(writes) && writes[i].From < run.To {
			return true
		}
	}
	return false
}

// addBuffer adds a buffer and the copies that fill and empty it. It returns the number of copies.
func (c *compiler) addBuffer(s *computeSet, b buffer, field *Field) int {
	s.buffers = append(s.buffers, b)
	// If every tile fetched a whole input from every other, the copies would grow with the square of the tiles.
	if field.Whole && !field.writes() {
		key := wholeInput{b.view, b.tile / c.target.Tiles}
		here := locationAt(b.tile, b.address)
		if first, ok := c.firstCopies[key]; ok {
			s.before = append(s.before, move{from: first, to: here, bytes: uint32(b.bytes()), ordered: true})
			return 1
		}
		c.firstCopies[key] = here
	}
	earlierCopies := len(s.before) + len(s.after)
	size := b.tensor.Type.Size()
	for piece := range b.pieces() {
		inTensor := locationAt(piece.tile, piece.address)
		inBuffer := locationAt(b.tile, b.address+(piece.From-b.From)*size)
		bytes := uint32(piece.Len() * size)
		s.before = append(s.before, move{from: inTensor, to: inBuffer, bytes: bytes, costFree: field.Out != ""})
		if field.writes() {
			s.after = append(s.after, move{from: inBuffer, to: inTensor, bytes: bytes})
		}
	}
	return len(s.before) + len(s.after) - earlierCopies
}

// copyBetween returns the copies from one view to another of its size. Their order is right if the views overlap: those
// towards the tensor's start are made first to last, and those towards its end last to first.
func copyBetween(from, to view) exchange {
	var moves, towardsEnd exchange
	size := from.tensor.Type.Size()
	for source := range from.pieces() {
		target := to.within(source.From-from.From, source.To-from.From)
		for piece := range target.pieces() {
			skipped := piece.From - target.From
			m := move{
				from:  locationAt(source.tile, source.address+skipped*size),
				to:    locationAt(piece.tile, piece.address),
				bytes: uint32(piece.Len() * size),

				ordered: from.tensor == to.tensor,
			}
			if from.tensor == to.tensor && to.element(piece.From) > from.element(source.From+skipped) {
				towardsEnd = append(towardsEnd, m)
			} else {
				moves = append(moves, m)
			}
		}
	}
	slices.Reverse(towardsEnd)
	return append(moves, towardsEnd...)
}
