package engine

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
)

// tensor is a Tensor with its place in tile memory.
type tensor struct {
	Tensor
	name     string
	elements int
	pieces   []piece // sorted; each element is in exactly one piece
}

// piece is a run of a tensor's elements that lie together on one tile.
type piece struct {
	Range
	tile, address int
}

// view is a run of a tensor's elements.
type view struct {
	Range
	tensor *tensor
}

func (t *tensor) rowLength() int { return t.elements / t.Shape[0] }

// slice returns a range of the first dimension, or the whole tensor if rows is nil.
func (t *tensor) slice(rows *Range) (view, error) {
	if rows == nil {
		return view{Range{0, t.elements}, t}, nil
	}
	if rows.From < 0 || rows.From > rows.To || rows.To > t.Shape[0] {
		return view{}, fmt.Errorf("slice %v is not within [0, %d], the first dimension of %s", rows, t.Shape[0], t.name)
	}
	return view{Range{rows.From * t.rowLength(), rows.To * t.rowLength()}, t}, nil
}

func (v view) bytes() int { return v.Len() * v.tensor.Type.Size() }

// within returns part of the view. The positions count from the view's start.
func (v view) within(from, to int) view { return view{Range{v.From + from, v.From + to}, v.tensor} }

func (v view) String() string { return fmt.Sprintf("%s[%d:%d]", v.tensor.name, v.From, v.To) }

// pieces yields where the view's elements are, cut to the view.
func (v view) pieces() iter.Seq[piece] {
	return func(yield func(piece) bool) {
		all := v.tensor.pieces
		first := sort.Search(len(all), func(i int) bool { return all[i].To > v.From })
		for _, whole := range all[first:] {
			cut := Range{max(whole.From, v.From), min(whole.To, v.To)}
			address := whole.address + (cut.From-whole.From)*v.tensor.Type.Size()
			if cut.Len() <= 0 || !yield(piece{cut, whole.tile, address}) {
				return
			}
		}
	}
}

func (c *compiler) view(name string, rows *Range) (view, error) {
	t, err := lookUp(c.tensors, "tensor", name)
	if err != nil {
		return view{}, err
	}
	return t.slice(rows)
}

// mapTensors gives each element of each tensor its tile and address.
func (c *compiler) mapTensors() error {
	usedAsRows := map[string]bool{}
	for _, vertices := range c.graph.ComputeSets {
		for _, vertex := range vertices {
			for _, field := range vertex.Fields {
				usedAsRows[field.tensor()] = usedAsRows[field.tensor()] || field.Layout == Rows
			}
		}
	}
	if err := c.checkTensors(usedAsRows); err != nil {
		return err
	}
	for name, declared := range byName(c.graph.Tensors) {
		t := &tensor{Tensor: declared, name: name}
		if err := c.mapTensor(t, usedAsRows[name]); err != nil {
			return c.graph.wrapError(declared.line, "tensor "+name, err)
		}
		for i := range t.pieces {
			p := &t.pieces[i]
			p.address = c.allocate(p.tile, &c.memory[p.tile].Tensors, p.Len()*t.Type.Size())
		}
		c.tensors[name] = t
		c.log.printf(levelDebug, "Mapped tensor %s, %s%v, in %d pieces", name, t.Type, t.Shape, len(t.pieces))
	}
	return nil
}

// checkTensors maps each tensor and discards the result, so that a graph with too many pieces is refused before they
// use memory.
func (c *compiler) checkTensors(usedAsRows map[string]bool) error {
	for name, declared := range byName(c.graph.Tensors) {
		if err := checkName(name); err != nil {
			return c.graph.wrapError(declared.line, "tensor", err)
		}
		t := &tensor{Tensor: declared, name: name}
		err := c.mapTensor(t, usedAsRows[name])
		if err == nil {
			err = c.countParts(len(t.pieces))
		}
		if err != nil {
			return c.graph.wrapError(declared.line, "tensor "+name, err)
		}
	}
	return nil
}

func (c *compiler) mapTensor(t *tensor, usedAsRows bool) (err error) {
	if err := t.Type.check(); err != nil {
		return err
	}
	t.elements, err = countElements(t.Shape)
	if err != nil {
		return err
	}
	grain := t.Grain
	switch {
	case grain < 0:
		return fmt.Errorf("grain is %d, and must be at least 1", grain)
	case grain == 0 && usedAsRows:
		grain = t.rowLength()
	}
	grain = min(max(grain, 1), t.elements)

	switch {
	case countTrue(t.Tile != nil, t.Tiles != nil, t.Mapping != nil) > 1:
		return errors.New("give only one of tile, tiles and mapping")
	case t.Tile != nil:
		t.pieces, err = c.applyMapping(t, []Placement{{Slice: Range{0, t.Shape[0]}, Tile: *t.Tile}})
	case t.Mapping != nil:
		t.pieces, err = c.applyMapping(t, t.Mapping)
	case t.Tiles != nil:
		if t.Tiles.From < 0 || t.Tiles.From >= t.Tiles.To || t.Tiles.To > c.Tiles() {
			return fmt.Errorf("tiles %v must hold at least one tile and lie within [0, %d]", t.Tiles, c.Tiles())
		}
		t.pieces = spread(t.elements, grain, t.Tiles.Len())
		for i := range t.pieces {
			t.pieces[i].tile = t.Tiles.From + i
		}
	default:
		// A tensor too small for every tile still gives each IPU its share, on that IPU's first tiles.
		t.pieces = spread(t.elements, grain, c.Tiles())
		perIPU := ceilDiv(len(t.pieces), c.ipus)
		for i := range t.pieces {
			t.pieces[i].tile = i/perIPU*c.target.Tiles + i%perIPU
		}
	}
	return err
}

func countElements(shape []int) (int, error) {
	if len(shape) == 0 || len(shape) > maxDimensions {
		return 0, fmt.Errorf("it needs a shape of 1 to %d dimensions, such as [1000] or [64, 128]", maxDimensions)
	}
	elements := 1
	for _, size := range shape {
		if size < 1 {
			return 0, fmt.Errorf("shape has a dimension of %d; each must be at least 1", size)
		}
		if size > maxElements/elements {
			return 0, fmt.Errorf("shape %v has over %d elements, which no set of IPUs can hold", shape, maxElements)
		}
		elements *= size
	}
	return elements, nil
}

// spread cuts elements into at most n runs of whole grains, which differ by at most one grain.
func spread(elements, grain, n int) []piece {
	grains := ceilDiv(elements, grain)
	pieces := make([]piece, min(n, grains))
	for i := range pieces {
		pieces[i].Range = Range{i * grains / len(pieces) * grain, min((i+1)*grains/len(pieces)*grain, elements)}
	}
	return pieces
}

// applyMapping returns the pieces of an explicit mapping, which must cover each element exactly once.
func (c *compiler) applyMapping(t *tensor, mapping []Placement) ([]piece, error) {
	var pieces []piece
	next := 0
	inOrder := func(a, b Placement) int {
		return cmp.Or(cmp.Compare(a.Slice.From, b.Slice.From), a.Slice.To-b.Slice.To)
	}
	for _, placement := range slices.SortedFunc(slices.Values(mapping), inOrder) {
		part, err := t.slice(&placement.Slice)
		if err != nil {
			return nil, err
		}
		if err := c.checkTile(placement.Tile); err != nil {
			return nil, err
		}
		switch {
		case part.Len() == 0:
			continue
		case placement.Slice.From < next:
			return nil, fmt.Errorf("mapping puts slice %v on two tiles",
				Range{placement.Slice.From, min(next, placement.Slice.To)})
		case placement.Slice.From > next:
			return nil, fmt.Errorf("mapping puts slice %v on no tile", Range{next, placement.Slice.From})
		case len(pieces) > 0 && pieces[len(pieces)-1].tile == placement.Tile:
			pieces[len(pieces)-1].To = part.To
		default:
			pieces = append(pieces, piece{Range: part.Range, tile: placement.Tile})
		}
		next = placement.Slice.To
	}
	if next < t.Shape[0] {
		return nil, fmt.Errorf("mapping puts slice %v on no tile", Range{next, t.Shape[0]})
	}
	return pieces, nil
}

func (c *compiler) checkTile(tile int) error {
	if tile < 0 || tile >= c.Tiles() {
		return fmt.Errorf("there is no tile %d: %d x %s has tiles 0 to %d", tile, c.ipus, c.target.Name, c.Tiles()-1)
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
