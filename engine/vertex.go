package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// computeSet is a set of vertices that run in one step, with the copies that go before and after it.
type computeSet struct {
	name     string
	vertices []vertex
	before   exchange
	after    exchange
	buffers  []buffer
	steps    []*step
}

// vertex is one run of an entry point on one tile.
type vertex struct {
	*Vertex
	tile       int
	operands   []operand // one for each field
	state      int       // its address
	stateBytes int
}

// operand is what a vertex sees through a field; it is empty for a field that holds no tensor.
type operand struct {
	view
	addresses   []int // of the view, or of each of its rows
	stateOffset int   // of a constant, within the vertex state
}

func (f Field) tensor() string { return cmp.Or(f.In, f.Out, f.InOut) }
func (f Field) writes() bool   { return f.Out != "" || f.InOut != "" }

// unitLength is the number of elements in one unit of the field. A unit is a row or an element, by the layout.
func (f Field) unitLength(t *tensor) int {
	if f.Layout == Rows {
		return t.rowLength()
	}
	return 1
}

// placeVertices turns each Vertex of the graph into vertices on tiles.
func (c *compiler) placeVertices() error {
	counts, err := c.countVertices()
	if err != nil {
		return err
	}
	for name, declared := range byName(c.graph.ComputeSets) {
		set := &computeSet{name: name, vertices: make([]vertex, 0, counts[name])}
		for i := range declared {
			vertices, err := c.expandVertex(&declared[i])
			if err != nil {
				return c.graph.wrapError(declared[i].line, "vertex "+declared[i].Name, err)
			}
			set.vertices = append(set.vertices, vertices...)
		}
		slices.SortStableFunc(set.vertices, func(a, b vertex) int { return a.tile - b.tile })
		c.computeSets[name] = set
		c.log.printf(levelDebug, "Compute set %s has %d vertices", name, len(set.vertices))
	}
	return nil
}

// countVertices returns the number of vertices in each compute set. It refuses a graph that has too many before they
// use memory.
func (c *compiler) countVertices() (map[string]int, error) {
	counts := map[string]int{}
	for name, declared := range byName(c.graph.ComputeSets) {
		for i := range declared {
			views, shares, err := c.divideFields(&declared[i])
			if err == nil {
				err = c.countParts(len(shares) * (1 + len(views)))
			}
			if err != nil {
				return nil, c.graph.wrapError(declared[i].line, "vertex "+declared[i].Name, err)
			}
			counts[name] += len(shares)
		}
	}
	return counts, nil
}

// divideFields returns the full view of each field of a Vertex, and the share that each of its vertices gets.
func (c *compiler) divideFields(declared *Vertex) ([]view, []share, error) {
	if len(declared.Fields) > maxFields {
		return nil, nil, fmt.Errorf("it has %d fields, over the limit of %d", len(declared.Fields), maxFields)
	}
	views := make([]view, len(declared.Fields))
	for i, field := range declared.Fields {
		var err error
		views[i], err = c.resolveField(field, declared.Fields)
		if err != nil {
			return nil, nil, c.graph.wrapError(field.line, fmt.Sprintf("field %d of vertex %s", i+1, declared.Name), err)
		}
	}
	shares, err := c.assignShares(declared, views)
	return views, shares, err
}

func (c *compiler) expandVertex(declared *Vertex) ([]vertex, error) {
	views, shares, err := c.divideFields(declared)
	if err != nil {
		return nil, err
	}
	vertices := make([]vertex, len(shares))
	for n, share := range shares {
		vertices[n] = vertex{Vertex: declared, tile: share.tile, operands: make([]operand, len(views))}
		for i, field := range declared.Fields {
			vertices[n].operands[i].view, err = share.cut(field, views[i])
			if err != nil {
				return nil, c.graph.wrapError(field.line, fmt.Sprintf("field %d of vertex %s", i+1, declared.Name), err)
			}
		}
	}
	return vertices, nil
}

// resolveField checks a field, and returns its full view. The view is empty for a count or a constant.
func (c *compiler) resolveField(field Field, siblings []Field) (view, error) {
	switch {
	case countTrue(field.In != "", field.Out != "", field.InOut != "", field.Count != "", field.Value != nil) != 1:
		return view{}, errors.New("give exactly one of in, out, inout, count and a constant such as {int32: 5}")
	case field.tensor() == "" && (field.Layout != "" || field.Slice != nil || field.Whole):
		return view{}, errors.New("layout, slice and whole go only with in, out and inout")
	case field.Value != nil:
		return view{}, field.Value.Type.check()
	case field.Count != "" && countedField(field, siblings) < 0:
		return view{}, fmt.Errorf("it counts %.200q, which no in, out or inout of this vertex names", field.Count)
	case field.Count != "":
		return view{}, nil
	case !slices.Contains([]Layout{"", Span, OnePtr, Rows}, field.Layout):
		return view{}, fmt.Errorf("unknown layout %.60q; the layouts are span, one_ptr and rows", field.Layout)
	}
	v, err := c.view(field.tensor(), field.Slice)
	if err == nil && field.Layout == Rows && len(v.tensor.Shape) < 2 {
		err = fmt.Errorf("layout rows needs two or more dimensions, and %s has shape %v", v.tensor.name, v.tensor.Shape)
	}
	return v, err
}

// countedField returns the index of the field whose size a count field holds, or -1.
func countedField(count Field, fields []Field) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.tensor() == count.Count })
}

// share is the part of its fields that one vertex gets: the fractions From/total to To/total of each.
type share struct {
	Range
	total int // 0 when the vertex sees whole fields
	tile  int
	lead  view // the field whose mapping decided the share
}

// assignShares decides which tiles run a Vertex, and which share of the fields each one gets.
func (c *compiler) assignShares(declared *Vertex, views []view) ([]share, error) {
	if declared.Tile != nil {
		return []share{{tile: *declared.Tile}}, c.checkTile(*declared.Tile)
	}
	var shares []share
	i := leadField(declared.Fields, views)
	if i < 0 {
		shares = make([]share, 0, c.Tiles())
		for tile := range c.Tiles() {
			shares = append(shares, share{tile: tile})
		}
		return shares, nil
	}
	lead := views[i]
	unit := declared.Fields[i].unitLength(views[i].tensor)
	for piece := range lead.pieces() {
		// A row goes to the tile that holds its first element.
		units := Range{ceilDiv(piece.From-lead.From, unit), ceilDiv(piece.To-lead.From, unit)}
		if units.Len() > 0 {
			shares = append(shares, share{Range: units, total: lead.Len() / unit, tile: piece.tile, lead: lead})
		}
	}
	return shares, nil
}

// leadField returns the index of the field whose mapping places the vertices, or -1 if no field is divided. It prefers
// fields that are written or have the rows layout, and of those the one with the fewest units, because the others can
// be divided to match it. Otherwise it picks the longest input. In a tie, a written field wins.
func leadField(fields []Field, views []view) int {
	lead := -1
	best := [2]int{} // the lowest rank wins
	for i, field := range fields {
		if field.tensor() == "" || field.Whole {
			continue
		}
		units := views[i].Len() / field.unitLength(views[i].tensor)
		rank := [2]int{1, -units}
		if field.writes() || field.Layout == Rows {
			rank = [2]int{0, units}
		}
		winsTie := lead >= 0 && rank == best && field.writes() && !fields[lead].writes()
		if lead < 0 || slices.Compare(rank[:], best[:]) < 0 || winsTie {
			lead = i
			best = rank
		}
	}
	return lead
}

// cut returns the part of a field's view that belongs to the share.
func (s share) cut(field Field, all view) (view, error) {
	if all.tensor == nil || s.total == 0 || field.Whole || all.Len() == 1 && !field.writes() {
		return all, nil
	}
	unit := field.unitLength(all.tensor)
	units := all.Len() / unit
	from, _ := scale(s.From, units, s.total)
	to, exact := scale(s.To, units, s.total)
	if units < s.total && !exact {
		return view{}, fmt.Errorf("the %d elements of %s cannot be shared out like the %d of %s; add `whole: true` for "+
			"each vertex to see them all, or give %[4]s a grain that lines the two up",
			all.Len(), all.tensor.name, s.lead.Len(), s.lead.tensor.name)
	}
	return all.within(from*unit, to*unit), nil
}

// scale returns part * n / total, rounded down, for a part of at most total.
func scale(part, n, total int) (result int, exact bool) {
	high, low := bits.Mul64(uint64(part), uint64(n))
	quotient, remainder := bits.Div64(high, low, uint64(total))
	return int(quotient), remainder == 0
}
