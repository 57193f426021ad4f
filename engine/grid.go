package engine

import (
	"errors"
	"fmt"
	"math"

	"example.com/gctools/tileasm"
)

// block is a rectangle of a grid, and the tile that it belongs to. A grid is the first two dimensions of a tensor.
type block struct {
	x, y Range
	tile int
}

// split cuts the block into n blocks, or into single cells if it has fewer. It cuts x into bands, and then each band in
// y. The number of bands makes the blocks about square, which keeps their halos small.
func (b block) split(n int) []block {
	n = min(n, b.x.Len()*b.y.Len())
	if n == 0 {
		return nil
	}
	bands := int(math.Round(math.Sqrt(float64(n) * float64(b.x.Len()) / float64(b.y.Len()))))
	bands = max(bands, ceilDiv(n, b.y.Len()))
	bands = min(bands, b.x.Len(), n)
	blocks := make([]block, 0, n)
	for band := range bands {
		x := b.x.evenPart(band, bands)
		columns := Range{0, n}.evenPart(band, bands).Len()
		for column := range columns {
			blocks = append(blocks, block{x, b.y.evenPart(column, columns), b.tile})
		}
	}
	return blocks
}

// gridDivision divides the fields of a Vertex that has a grid. Each vertex gets the same block of each divided field.
type gridDivision struct {
	fields []Field
	views  []view
	lead   view
	blocks []block // they count from the start of the lead's slice
}

// dividesGrid reports whether any of the fields is a grid that the vertices share.
func dividesGrid(fields []Field, views []view) bool {
	for i := range fields {
		if fields[i].Grid && fields[i].isDivided(views[i]) {
			return true
		}
	}
	return false
}

// divideGrid decides which tiles run a Vertex, and which block of the fields each vertex gets.
func (c *compiler) divideGrid(declared *Vertex, views []view) (*gridDivision, error) {
	lead := gridLead(declared.Fields, views)
	if lead < 0 {
		return nil, errors.New("a halo surrounds the vertex's block of another field; give that field `grid: true` too")
	}
	d := &gridDivision{fields: declared.Fields, views: views, lead: views[lead]}
	if err := c.countParts(d.lead.size(0)); err != nil {
		return nil, err
	}
	if declared.Tile != nil {
		d.blocks = []block{{Range{0, d.lead.size(0)}, Range{0, d.lead.size(1)}, *declared.Tile}}
	} else {
		d.blocks = tileBlocks(d.lead)
	}
	if declared.Per == PerWorker {
		d.blocks = workerBlocks(d.blocks)
	}
	return d, c.checkFields(declared, d.checkField)
}

// gridLead returns the index of the field whose mapping places the vertices, or -1. It is the first grid that is
// written, or else the first without a halo.
func gridLead(fields []Field, views []view) int {
	lead := -1
	for i := range fields {
		field := &fields[i]
		switch {
		case !field.Grid || !field.isDivided(views[i]) || field.Halo > 0:
		case field.writes():
			return i
		case lead < 0:
			lead = i
		}
	}
	return lead
}

// tileBlocks returns rectangles that cover the lead, each of which lies on one tile.
func tileBlocks(lead view) []block {
	var blocks []block
	open := map[block]int{} // the index of each block, by the line that would extend it
	width := lead.size(1)
	cells := dividedField{view: lead}
	cells.divideBy(lead.gridRowLength())
	for _, s := range cells.sharesByTile() {
		for x := s.From / width; x*width < s.To; x++ {
			y := Range{max(s.From-x*width, 0), min(s.To-x*width, width)}
			line := block{Range{x, x + 1}, y, s.tile}
			i, extends := open[line]
			if !extends {
				i = len(blocks)
				blocks = append(blocks, line)
			}
			blocks[i].x.To = x + 1
			delete(open, line)
			open[block{Range{x + 1, x + 2}, y, s.tile}] = i
		}
	}
	return blocks
}

// workerBlocks divides each block among the workers of its tile.
func workerBlocks(onTiles []block) []block {
	var blocks []block
	for _, b := range onTiles {
		blocks = append(blocks, b.split(tileasm.Workers)...)
	}
	return blocks
}

// checkField refuses a field that cannot be cut into the same blocks as the lead.
func (d *gridDivision) checkField(i int, field *Field) error {
	v := d.views[i]
	if !field.isDivided(v) || len(d.blocks) < 2 && field.Halo == 0 {
		return nil
	}
	if !field.Grid {
		return fmt.Errorf("the vertices share %s in blocks; add `grid: true` for each to see its block of %s, "+
			"or `whole: true` for each to see all of it", d.lead.tensor.name, v.tensor.name)
	}
	have := [2]int{v.size(0), v.size(1)}
	need := [2]int{d.lead.size(0) + 2*field.Halo, d.lead.size(1) + 2*field.Halo}
	if have != need {
		return fmt.Errorf("the grid of %s is %d x %d, and with `halo: %d` it must be %d x %d to match the lead, %s; "+
			"change the halo, a shape or a slice",
			v.tensor.name, have[0], have[1], field.Halo, need[0], need[1], d.lead.tensor.name)
	}
	return nil
}

func (d *gridDivision) vertices() int { return len(d.blocks) }

func (d *gridDivision) tile(vertex int) int { return d.blocks[vertex].tile }

func (d *gridDivision) cut(field, vertex int) part {
	f := &d.fields[field]
	v := d.views[field]
	if len(d.blocks) < 2 || !f.isDivided(v) {
		return part{v, Range{0, len(f.Lengths)}}
	}
	b := d.blocks[vertex]
	ranges := v.ranges()
	for i, r := range []Range{b.x, b.y} {
		ranges[i] = Range{ranges[i].From + r.From, ranges[i].From + r.To + 2*f.Halo}
	}
	return part{view: v.tensor.box(ranges)}
}

// gridRowLength is the number of elements at each (x, y) of the view.
func (v view) gridRowLength() int { return v.rowLength() / v.size(1) }

// blockMapping returns a mapping that spreads the grid of a tensor over the tiles that it may use.
func (c *compiler) blockMapping(t *tensor) []Placement {
	grid := block{x: Range{0, t.Shape[0]}, y: Range{0, t.Shape[1]}}
	blocks := grid.split(c.tilesFor(t))
	mapping := make([]Placement, len(blocks))
	for i, b := range blocks {
		mapping[i] = Placement{Slice: b.x, InnerSlices: []Range{b.y}, Tile: c.tileOf(t, i, len(blocks))}
	}
	return mapping
}
