package engine

import (
	"slices"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// stacks is the number of stacks on each tile. They follow the code: one for each worker, and then one for the
// supervisor if it runs any vertex.
func (e *Executable) stacks() int {
	for _, vertices := range e.graph.ComputeSets {
		if slices.ContainsFunc(vertices, func(v Vertex) bool { return v.Supervisor }) {
			return ipuchip.Contexts
		}
	}
	return tileasm.Workers
}

// stackBytes is the size of one stack, with the scratch memory above it.
func (e *Executable) stackBytes() int { return int(e.code.StackBytes + tileasm.ScratchBytes) }

// stackTop returns the address at which a stack starts, and from which it grows down.
func (e *Executable) stackTop(stack int) uint32 {
	return e.code.End() + uint32(stack*e.stackBytes()) + e.code.StackBytes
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
