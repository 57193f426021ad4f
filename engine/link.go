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
	for tile := range c.memory {
		c.memory[tile].Code = int(c.code.Size())
		c.memory[tile].Stacks = tileasm.Workers * int(c.code.StackBytes+tileasm.ScratchBytes)
	}
	return nil
}

// maxCallStackBytes returns the most stack that a chain of direct calls needs, using the frame sizes in the listings. A
// recursive function counts once.
func (c *compiler) maxCallStackBytes() (deepest int) {
	type function struct{ file, name string }
	frames := map[function]int{}
	callees := map[function][]function{}
	for _, listing := range c.listings {
		for _, f := range listing.Functions {
			frames[function{listing.Name, f.Name}] = max(f.FrameBytes, 0)
		}
	}
	code := c.code.Code
	for i := range code {
		if in := &code[i]; in.Op.Class == tileasm.Call && in.Unrunnable == nil {
			if target, ok := c.code.Index(in.Operands[1].Value); ok {
				caller := function{in.File, in.Function}
				callees[caller] = append(callees[caller], function{code[target].File, code[target].Function})
			}
		}
	}
	depths := map[function]int{}
	var depth func(function) int
	depth = func(f function) int {
		if _, seen := depths[f]; !seen {
			depths[f] = 0
			below := 0
			for _, callee := range callees[f] {
				below = max(below, depth(callee))
			}
			depths[f] = frames[f] + below
		}
		return depths[f]
	}
	for i := range code {
		deepest = max(deepest, depth(function{code[i].File, code[i].Function}))
	}
	return deepest
}
