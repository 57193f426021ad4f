package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// tensor is a Tensor with its place in tile memory.
type tensor struct {
	Tensor
	name     string
	elements int
	grain    int     // Grain, or its default
	pieces   []piece // sorted; each element is in exactly one piece
}

// piece is a run of a tensor's elements that lie together on one tile.
type piece struct {
	Range
	tile, address int
}

func (t *tensor) rowLength() int { return t.elements / t.Shape[0] }

// mapTensors gives each element of each tensor its tile and address.
func (c *compiler) mapTensors() error {
	uses := c.graph.tensorUses()
	if err := c.checkTensors(uses); err != nil {
		return err
	}
	for name, declared := range byName(c.graph.Tensors) {
		t := &tensor{Tensor: declared, name: name}
		use := uses[name]
		if err := c.mapTensor(t, use); err != nil {
			return c.graph.wrapError(declared.line, "tensor "+name, err)
		}
		for i := range t.pieces {
			p := &t.pieces[i]
			p.address = c.allocatePiece(p.tile, p.Len()*t.Type.Size(), use.addressRule)
		}
		c.tensors[name] = t
		c.log.printf(levelDebug, "Mapped tensor %s, %s%v, in %d pieces", name, t.Type, t.Shape, len(t.pieces))
	}
	return nil
}

// tensorUse is how vertices use a tensor, which decides its default mapping and its addresses.
type tensorUse struct {
	asRows bool // vertices work on whole rows, so each should stay on one tile
	asGrid bool
	addressRule
}

func (g *Graph) tensorUses() map[string]tensorUse {
	uses := map[string]tensorUse{}
	for _, vertices := range g.ComputeSets {
		for _, vertex := range vertices {
			hasHalo := slices.ContainsFunc(vertex.Fields, func(f Field) bool { return f.Halo > 0 })
			for _, field := range vertex.Fields {
				use := uses[field.tensor()]
				use.asRows = use.asRows || field.hasRows() || hasHalo && !field.Whole
				use.asGrid = use.asGrid || field.Grid
				use.wide = use.wide || field.addressRule().wide
				use.interleaved = use.interleaved || field.Interleaved
				uses[field.tensor()] = use
			}
		}
	}
	return uses
}

// checkTensors maps each tensor and discards the result, so that a graph with too many pieces is refused before they
// use memory.
func (c *compiler) checkTensors(uses map[string]tensorUse) error {
	for name, declared := range byName(c.graph.Tensors) {
		if err := checkName(name); err != nil {
			return c.graph.wrapError(declared.line, "tensor", err)
		}
		t := &tensor{Tensor: declared, name: name}
		err := c.mapTensor(t, uses[name])
		if err == nil {
			err = c.countParts(len(t.pieces))
		}
		if err != nil {
			return c.graph.wrapError(declared.line, "tensor "+name, err)
		}
	}
	return nil
}

func (c *compiler) mapTensor(t *tensor, use tensorUse) (err error) {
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
	case grain == 0 && use.asRows:
		grain = t.rowLength()
	}
	t.grain = min(max(grain, 1), t.elements)

	switch {
	case countTrue(t.Tile != nil, t.Tiles != nil, t.Mapping != nil) > 1:
		return errors.New("give only one of tile, tiles and mapping")
	case t.Tile != nil:
		t.pieces, err = c.applyMapping(t, []Placement{{Slice: Range{0, t.Shape[0]}, Tile: *t.Tile}})
	case t.Mapping != nil:
		t.pieces, err = c.applyMapping(t, t.Mapping)
	case t.Tiles != nil && (t.Tiles.From < 0 || t.Tiles.From >= t.Tiles.To || t.Tiles.To > c.Tiles()):
		return fmt.Errorf("tiles %v must hold at least one tile and lie within [0, %d]", t.Tiles, c.Tiles())
	case use.asGrid && t.Grain == 0 && len(t.Shape) > 1:
		t.pieces, err = c.applyMapping(t, c.blockMapping(t))
	default:
		t.pieces = spread(t.elements, t.grain, c.tilesFor(t))
		for i := range t.pieces {
			t.pieces[i].tile = c.tileOf(t, i, len(t.pieces))
		}
	}
	return err
}

// tilesFor returns the number of tiles over which a tensor may be spread.
func (c *compiler) tilesFor(t *tensor) int {
	if t.Tiles != nil {
		return t.Tiles.Len()
	}
	return c.Tiles()
}

// tileOf returns the tile for part i of a tensor that is spread in n parts. A tensor too small for every tile still
// gives each IPU its share, on that IPU's first tiles.
func (c *compiler) tileOf(t *tensor, i, n int) int {
	if t.Tiles != nil {
		return t.Tiles.From + i
	}
	perIPU := ceilDiv(n, c.ipus)
	return i/perIPU*c.target.Tiles + i%perIPU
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
	runs, err := c.placedRuns(t, mapping)
	if err != nil {
		return nil, err
	}
	var pieces []piece
	next := 0
	for _, run := range runs {
		switch {
		case run.From < next:
			return nil, fmt.Errorf("mapping puts %s on two tiles", t.describe(Range{run.From, min(next, run.To)}))
		case run.From > next:
			return nil, fmt.Errorf("mapping puts %s on no tile", t.describe(Range{next, run.From}))
		case len(pieces) > 0 && pieces[len(pieces)-1].tile == run.tile:
			pieces[len(pieces)-1].To = run.To
		default:
			pieces = append(pieces, run)
		}
		next = run.To
	}
	if next < t.elements {
		return nil, fmt.Errorf("mapping puts %s on no tile", t.describe(Range{next, t.elements}))
	}
	return pieces, nil
}

// placedRuns returns the runs of elements that a mapping names, sorted.
func (c *compiler) placedRuns(t *tensor, mapping []Placement) ([]piece, error) {
	var runs []piece
	for _, placement := range mapping {
		part, err := t.slice(&placement.Slice, placement.InnerSlices)
		err = cmp.Or(err, c.checkTile(placement.Tile), c.countRuns(part))
		if err != nil {
			return nil, err
		}
		for run := range part.runs() {
			runs = append(runs, piece{Range: run, tile: placement.Tile})
		}
	}
	slices.SortFunc(runs, func(a, b piece) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	return runs, nil
}

// describe names a run of elements for an error: as a slice if it is whole rows, otherwise by its start.
func (t *tensor) describe(run Range) string {
	row := t.rowLength()
	if run.From%row == 0 && run.To%row == 0 {
		return fmt.Sprintf("slice %v", Range{run.From / row, run.To / row})
	}
	return fmt.Sprintf("element %d of row %d", run.From%row, run.From/row)
}

func (c *compiler) checkTile(tile int) error {
	if tile < 0 || tile >= c.Tiles() {
		return fmt.Errorf("there is no tile %d: %d x %s has tiles 0 to %d", tile, c.ipus, c.target.Name, c.Tiles()-1)
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
