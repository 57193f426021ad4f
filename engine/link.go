package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"example.com/gctools/tileasm"
)

func (c *compiler) parseCodelets() error {
	parse := tileasm.Parse
	if c.graph.version == 1 {
		parse = tileasm.ParseFormat1
	}
	for _, codelet := range c.graph.Codelets {
		name := cmp.Or(codelet.path, codelet.Name)
		if err := checkPath(name); err != nil {
			return c.graph.errorf(0, "codelet: %w", err)
		}
		listing, err := parse(name, codelet.Text)
		if err != nil {
			return err
		}
		c.listings = append(c.listings, listing)
		c.log.printf(levelDebug, "Codelet %s has %d functions", name, len(listing.Functions))
	}
	return nil
}

// vertexLines checks the names of the compute sets and their vertices. It returns a line where each vertex is used.
func (c *compiler) vertexLines() (map[string]int, error) {
	lines := map[string]int{}
	for name, vertices := range byName(c.graph.ComputeSets) {
		line := 0 // after the loop, the line of the set's first vertex
		for _, vertex := range slices.Backward(vertices) {
			line = vertex.line
			lines[vertex.Name] = line
			if err := checkName(vertex.Name); err != nil {
				return nil, c.graph.errorf(line, "vertex: %w", err)
			}
		}
		if err := checkName(name); err != nil {
			return nil, c.graph.errorf(line, "compute set: %w", err)
		}
	}
	return lines, nil
}

func (c *compiler) linkCodelets() error {
	lines, err := c.vertexLines()
	if err != nil {
		return err
	}
	if c.graph.Stack < 0 || c.graph.Stack > tileasm.MaxStackBytes {
		return c.graph.errorf(0, "stack is %d bytes, and must be from 1 to %d", c.graph.Stack, tileasm.MaxStackBytes)
	}
	names := slices.Sorted(maps.Keys(lines))
	link := func(names []string, stack int) (*tileasm.Program, error) {
		return tileasm.Link(c.listings, names, tileasm.Options{Target: c.target, StackBytes: uint32(aligned(stack))})
	}

	c.code, err = link(names, c.graph.Stack)
	if errors.Is(err, tileasm.ErrNoVertex) {
		// Link each vertex alone, to find the line of the missing one.
		for _, name := range names {
			if _, err := link([]string{name}, 0); errors.Is(err, tileasm.ErrNoVertex) {
				return c.graph.errorf(lines[name], "%w", err)
			}
		}
	}
	if err != nil {
		return err
	}
	// The stack size depends on which functions were linked, and the linked code depends on the stack size. So a
	// default stack needs a second link.
	if frames := c.maxCallStackBytes(); c.graph.Stack == 0 && frames > 0 {
		c.code, err = link(names, min(tileasm.DefaultStackBytes+frames, tileasm.MaxStackBytes))
		if err != nil {
			return err
		}
	}
	stacks := c.stacks() * c.stackBytes()
	for tile := range c.memory {
		c.memory[tile].Code = int(c.code.Size())
		c.memory[tile].Stacks = stacks
	}
	return nil
}
