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

// write is elements that a vertex writes.
type write struct {
	view
	by *vertex
}

// planExchange gives each operand of a vertex an address on the vertex's tile. It also plans the copies into and out of
// the operands that need a buffer. Compute sets never run at the same time, so they share the buffer memory.
func (c *compiler) planExchange() error {
	bufferBytes := make([]int, c.Tiles())
	for _, set := range byName(c.computeSets) {
		c.firstCopies = map[wholeInput]location{}
		writes, err := c.findWrites(set)
		if err != nil {
			return err
		}
		used := 0
		for i := range set.vertices {
			v := &set.vertices[i]
			if i > 0 && v.tile != set.vertices[i-1].tile {
				used = 0
			}
			if err := c.placeOperands(set, v, writes, &used); err != nil {
				return c.graph.wrapError(v.line, "vertex "+v.Name, err)
			}
			bufferBytes[v.tile] = max(bufferBytes[v.tile], used)
		}
		c.log.printf(levelDebug, "Compute set %s needs %d copies before it and %d after",
			set.name, len(set.before), len(set.after))
	}
	for tile, bytes := range bufferBytes {
		c.allocate(tile, &c.memory[tile].Buffers, bytes)
	}
	return nil
}

// findWrites returns what a compute set writes of each tensor, in order, and refuses an element written twice.
func (c *compiler) findWrites(set *computeSet) (map[string][]write, error) {
	writes := map[string][]write{}
	for i := range set.vertices {
		v := &set.vertices[i]
		for n, field := range v.Fields {
			if field.writes() && v.operands[n].Len() > 0 {
				writes[field.tensor()] = append(writes[field.tensor()], write{v.operands[n].view, v})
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

// placeOperands gives addresses to a vertex's operands. It adds the size of any new buffers to *used.
func (c *compiler) placeOperands(set *computeSet, v *vertex, writes map[string][]write, used *int) error {
	for i, field := range v.Fields {
		operand := &v.operands[i]
		if operand.tensor == nil {
			continue
		}
		runs := 1
		length := operand.Len()
		if field.Layout == Rows {
			length = operand.tensor.rowLength()
			runs = operand.Len() / length
		}
		if err := c.countParts(runs); err != nil {
			return err
		}
		operand.addresses = make([]int, runs)
		for n := range runs {
			run := operand.within(n*length, (n+1)*length)
			address, ok := run.inPlace(v.tile)
			// An input must keep its values from before the step, so it is copied if the step overwrites them.
			if !ok || (!field.writes() && overlaps(writes[run.tensor.name], run.Range)) {
				address = c.nextAddress(v.tile) + *used
				*used += aligned(run.bytes())
				copies := c.addBuffer(set, buffer{run, v.tile, address}, field)
				if err := c.countParts(copies); err != nil {
					return err
				}
			}
			operand.addresses[n] = address
		}
	}
	return nil
}

// inPlace returns the view's address if a vertex on the tile can use it there. It must start on an 8-byte
// boundary: compiled code may load 64 bits at a time, and two workers that store bytes into one word would race.
func (v view) inPlace(tile int) (address int, ok bool) {
	for first := range v.pieces() {
		return first.address, first.tile == tile && first.Range == v.Range && first.address%alignment == 0
	}
	return 0, false
}

func overlaps(writes []write, r Range) bool {
	i := sort.Search(len(writes), func(i int) bool { return writes[i].To > r.From })
	return i < len(writes) && writes[i].From < r.To
}

// addBuffer adds a buffer and the copies that fill and empty it. It returns the number of copies.
func (c *compiler) addBuffer(s *computeSet, b buffer, field Field) int {
	s.buffers = append(s.buffers, b)
	// If every tile fetched a whole input from every other, the copies would grow with the square of the tiles.
	if field.Whole && !field.writes() {
		key := wholeInput{b.view, b.tile / c.target.Tiles}
		here := locationAt(b.tile, b.address)
		if first, ok := c.firstCopies[key]; ok {
			s.before = append(s.before, move{from: first, to: here, bytes: uint32(b.bytes())})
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

// copyBetween returns the copies from one view to another of its size, in an order that is right if they overlap.
func copyBetween(from, to view) exchange {
	var moves exchange
	size := from.tensor.Type.Size()
	for source := range from.pieces() {
		target := to.within(source.From-from.From, source.To-from.From)
		for piece := range target.pieces() {
			moves = append(moves, move{
				from:  locationAt(source.tile, source.address+(piece.From-target.From)*size),
				to:    locationAt(piece.tile, piece.address),
				bytes: uint32(piece.Len() * size),
			})
		}
	}
	if from.tensor == to.tensor && to.From > from.From {
		slices.Reverse(moves)
	}
	return moves
}
