package engine

import (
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

// division says how the fields of a Vertex are divided among its vertices.
type division interface {
	vertices() int
	tile(vertex int) int
	cut(field, vertex int) part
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
				err = c.countParts(d.vertices() * (1 + len(declared[i].Fields)))
			}
			if err != nil {
				return nil, c.graph.wrapError(declared[i].line, "vertex "+declared[i].Name, err)
			}
			counts[name] += d.vertices()
		}
	}
	return counts, nil
}

// divideFields checks a Vertex, and decides which part of each field each of its vertices gets.
func (c *compiler) divideFields(declared *Vertex) (division, error) {
	if err := c.checkVertex(declared); err != nil {
		return nil, err
	}
	views := make([]view, len(declared.Fields))
	err := c.checkFields(declared, func(i int, field *Field) (err error) {
		views[i], err = c.resolveField(field, declared.Fields)
		return err
	})
	if err != nil {
		return nil, err
	}
	if dividesGrid(declared.Fields, views) {
		return c.divideGrid(declared, views)
	}
	return c.divideLine(declared, views)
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
	case declared.Tile != nil:
		return c.checkTile(*declared.Tile)
	}
	return nil
}

// checkFields calls check for each field of a Vertex. It returns the first error, with the field's number and line.
func (c *compiler) checkFields(declared *Vertex, check func(i int, field *Field) error) error {
	for i := range declared.Fields {
		field := &declared.Fields[i]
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
	vertices := make([]vertex, d.vertices())
	for n := range vertices {
		vertices[n] = vertex{Vertex: declared, tile: d.tile(n), operands: make([]operand, len(declared.Fields))}
	}
	return vertices, c.checkFields(declared, func(i int, field *Field) error {
		if field.tensor() == "" {
			return nil
		}
		for n := range vertices {
			if err := c.setOperand(&vertices[n].operands[i], field, d.cut(i, n)); err != nil {
				return err
			}
		}
		return nil
	})
}

// setOperand makes a part of a field an operand, whose addresses planExchange fills in.
func (c *compiler) setOperand(o *operand, field *Field, p part) error {
	vectors := field.countVectors(p)
	if err := c.countParts(vectors); err != nil {
		return err
	}
	*o = operand{view: p.view, addresses: make([]int, vectors), firstRow: int32(p.listed.From)}
	return field.checkCounts(o, c.target)
}
