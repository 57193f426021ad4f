package engine

import (
	"cmp"
	"errors"
	"fmt"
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
func (f Field) unitLength(v view) int {
	if f.hasRows() {
		return v.rowLength()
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
			d, err := c.divideFields(&declared[i])
			if err == nil {
				err = c.countParts(len(d.shares) * (1 + len(d.fields)))
			}
			if err != nil {
				return nil, c.graph.wrapError(declared[i].line, "vertex "+declared[i].Name, err)
			}
			counts[name] += len(d.shares)
		}
	}
	return counts, nil
}

// divideFields checks a Vertex, and decides which part of each field each of its vertices gets.
func (c *compiler) divideFields(declared *Vertex) (*division, error) {
	if err := c.checkVertex(declared); err != nil {
		return nil, err
	}
	views := make([]view, len(declared.Fields))
	err := c.checkFields(declared, func(i int, field Field) (err error) {
		views[i], err = c.resolveField(field, declared.Fields)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.divide(declared, views)
}

// checkVertex checks the keys of a Vertex that say who runs it, and the number of its fields.
func (c *compiler) checkVertex(declared *Vertex) error {
	entry, _ := c.code.Index(c.code.Entries[declared.Name])
	switch {
	case len(declared.Fields) > maxFields:
		return fmt.Errorf("it has %d fields, over the limit of %d", len(declared.Fields), maxFields)
	case !slices.Contains([]Per{"", PerTile, PerWorker}, declared.Per):
		return fmt.Errorf("per is %.60q, and must be tile or worker", declared.Per)
	case declared.Per == PerWorker && declared.Multi:
		return errors.New("give only one of `per: worker`, which makes a vertex for each worker, " +
			"and `multi: true`, which makes all workers run one vertex")
	case declared.Supervisor && (declared.Per == PerWorker || declared.Multi):
		return errors.New("a vertex with `supervisor: true` starts the workers itself; " +
			"remove `multi: true` or `per: worker`")
	case c.code.Code[entry].Supervisor && !declared.Supervisor:
		return fmt.Errorf("it starts with supervisor code, at %s; add `supervisor: true`", c.code.Code[entry].Source())
	}
	return nil
}

// checkFields calls check for each field of a Vertex. It returns the first error, with the field's number and line.
func (c *compiler) checkFields(declared *Vertex, check func(i int, field Field) error) error {
	for i, field := range declared.Fields {
		if err := check(i, field); err != nil {
			return c.graph.wrapError(field.line, fmt.Sprintf("field %d of vertex %s", i+1, declared.Name), err)
		}
	}
	return nil
}

func (c *compiler) expandVertex(declared *Vertex) ([]vertex, error) {
	d, err := c.divideFields(declared)
	if err != nil {
		return nil, err
	}
	vertices := make([]vertex, len(d.shares))
	for n, share := range d.shares {
		vertices[n] = vertex{Vertex: declared, tile: share.tile, operands: make([]operand, len(d.fields))}
	}
	return vertices, c.checkFields(declared, func(i int, field Field) error {
		for n, share := range d.shares {
			part := d.cut(i, share)
			if err := field.checkCounts(part, c.target); err != nil {
				return err
			}
			vertices[n].operands[i].view = part
		}
		return nil
	})
}

// resolveField checks a field, and returns its full view. The view is empty for a count or a constant.
func (c *compiler) resolveField(field Field, siblings []Field) (view, error) {
	switch {
	case countTrue(field.In != "", field.Out != "", field.InOut != "", field.Count != "", field.Value != nil) != 1:
		return view{}, errors.New("give exactly one of in, out, inout, count and a constant such as {int32: 5}")
	case field.tensor() == "" && field.hasTensorKeys():
		return view{}, errors.New("slice, whole, halo and the keys of a layout go only with in, out and inout")
	case field.Value != nil:
		return view{}, field.Value.Type.check()
	case field.Count != "" && countedField(field, siblings) < 0:
		return view{}, fmt.Errorf("it counts %.200q, which no in, out or inout of this vertex names", field.Count)
	case field.Count != "":
		return view{}, nil
	case field.Halo < 0 || field.Halo > maxElements:
		return view{}, fmt.Errorf("halo is %d, and must be from 0 to %d", field.Halo, maxElements)
	case field.Halo > 0 && field.writes():
		return view{}, errors.New("halo goes only with in, because neighbouring vertices would write the same elements; " +
			"to update a tensor in place, name it in an in with a halo and in an out with a slice")
	case field.Halo > 0 && field.Whole:
		return view{}, errors.New("give only one of halo and whole")
	}
	v, err := c.view(field.tensor(), field.Slice, field.InnerSlices)
	if err != nil {
		return view{}, err
	}
	return v, field.checkLayout(v)
}

// hasTensorKeys reports whether the field sets anything that only a tensor field can have.
func (f Field) hasTensorKeys() bool {
	hasLayout := f.Layout != "" || f.Outer != "" || f.Inner != "" || f.Align != 0
	return hasLayout || f.Slice != nil || f.InnerSlices != nil || f.Whole || f.Halo != 0
}

// countedField returns the index of the field whose size a count field holds, or -1.
func countedField(count Field, fields []Field) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.tensor() == count.Count })
}
