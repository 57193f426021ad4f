package inspect

import (
	"slices"

	"example.com/gctools/tileasm"
)

// region is a loop's own instructions, or those of a function that are in no loop, grouped by kind.
type region struct {
	Counts
	code   []*tileasm.Instruction
	anchor *tileasm.Instruction // whose .loc stands for the whole region, or nil

	main, aux  int // instructions for each pipeline
	arithmetic []*tileasm.Instruction
	data       []*tileasm.Instruction // loads and stores
	invariant  []*tileasm.Instruction // loads from the same address in every iteration
	spills     []*tileasm.Instruction
	calls      []*tileasm.Instruction
	wideStack  bool // some stack access is of 64 bits

	written     registers
	inInnerLoop bool
}

// registers is a set.
type registers uint32

func registersOf(operand tileasm.Operand) registers {
	return (1<<operand.Count - 1) << operand.Register
}

// callerSaved are $m0 to $m6 and $lr, which a call may change.
const callerSaved registers = 1<<7 - 1 | 1<<tileasm.LinkRegister

func isNop(in *tileasm.Instruction) bool { return in.Op.Name == "nop" || in.Op.Name == "fnop" }

// scanRegion classifies the instructions of some blocks. loop is nil for the blocks that are in no loop.
func (a *analyzer) scanRegion(blocks []int, loop *cycle) *region {
	r := &region{Counts: Counts{Loads: Widths{}, Stores: Widths{}}}
	r.inInnerLoop = loop != nil && len(loop.children) == 0
	code := a.flow.function.Code
	for _, b := range blocks {
		for i := a.flow.blocks[b].start; i < a.flow.blocks[b].end; i++ {
			if in := &code[i]; !isNop(in) {
				r.code = append(r.code, in)
				if in.Position == tileasm.Second && i > 0 && !isNop(&code[i-1]) {
					r.Bundled += 2
				}
				a.classifyInstruction(r, in)
			}
		}
	}
	r.Instructions = len(r.code)
	for _, in := range r.code {
		if bits := storeRoutineBits(in); bits > 0 {
			r.Stores = r.Stores.with(bits, 1)
		} else if in.Op.AccessBits > 0 {
			a.classifyAccess(r, in, loop)
		}
	}
	for _, in := range r.arithmetic {
		r.Lanes = max(r.Lanes, in.Op.Lanes)
	}
	if r.Lanes == 2 && r.hasScalarHalves() {
		r.Lanes = 1
	}
	return r
}

func (a *analyzer) classifyInstruction(r *region, in *tileasm.Instruction) {
	if in.IsAux() {
		r.aux++
	} else {
		r.main++
	}
	r.written |= a.writtenBy(in)
	switch {
	case in.Op.Class == tileasm.Float || in.Op.Wider() != nil:
		r.arithmetic = append(r.arithmetic, in)
	case a.isCall(in):
		r.calls = append(r.calls, in)
	}
}

func (a *analyzer) isCall(in *tileasm.Instruction) bool {
	return in.Op.Class == tileasm.Call || in.Op.Class == tileasm.Indirect && a.flow.indirectCalls[in]
}

// writtenBy returns the registers that an instruction may change, with those of the function that it calls.
func (a *analyzer) writtenBy(in *tileasm.Instruction) registers {
	result, stepped := in.Writes()
	written := registersOf(result) | registersOf(stepped)
	if a.isCall(in) {
		written |= callerSaved
	}
	return written
}

// addressRegisters returns the registers from which a load or store makes its address.
func addressRegisters(in *tileasm.Instruction) registers {
	var address registers
	for _, operand := range in.Operands[min(1, len(in.Operands)):] {
		address |= registersOf(operand)
	}
	return address
}

func isVertexField(address registers) bool {
	return address&^(1<<tileasm.MZero) == 1<<tileasm.VertexBase
}

func (a *analyzer) classifyAccess(r *region, in *tileasm.Instruction, loop *cycle) {
	address := addressRegisters(in)
	known := len(in.Operands) > 1 && in.Problem == nil
	pointers := a.stack.pointers[in]
	if loop != nil {
		pointers &^= r.written // by the next iteration it may point anywhere
	}
	if slot, ok := stackSlot(in); isMarkedSpill(in) || ok && a.stack.spillSlots[slot] {
		r.Spills++
		r.spills = append(r.spills, in)
		address = stackBases
	}
	switch {
	case address&(stackBases|pointers) != 0:
		r.StackAccesses++
		r.wideStack = r.wideStack || in.Op.AccessBits == 64
		return
	case r.inInnerLoop && in.Op.Class == tileasm.Load && known && address&r.written == 0:
		r.invariant = append(r.invariant, in)
		return
	case isVertexField(address):
		return
	}
	r.data = append(r.data, in)
	if in.Op.Class != tileasm.Store {
		r.Loads = r.Loads.with(in.Op.AccessBits, 1)
	}
	if in.Op.Class != tileasm.Load {
		r.Stores = r.Stores.with(in.Op.AccessBits, 1)
	}
}

// storeRoutineBits returns the size of the store for which an instruction calls the runtime, or 0.
func storeRoutineBits(in *tileasm.Instruction) int {
	if target := in.Target(); target != nil && in.Op.Class == tileasm.Call {
		if routine := tileasm.Routine(target.Name); routine != nil {
			return routine.AccessBits
		}
	}
	return 0
}

// hasScalarHalves reports whether the region works on one half at a time. The tile has no scalar half arithmetic,
// so such code uses two-lane instructions too. It is recognised by loads and stores of single halves.
func (r *region) hasScalarHalves() bool {
	wide := func(in *tileasm.Instruction) bool { return in.Op.AccessBits > 16 && isAuxAccess(in) }
	single := func(in *tileasm.Instruction) bool {
		return in.Op.AccessBits == 16 && isAuxAccess(in) || storeRoutineBits(in) == 16
	}
	singleVector := func(in *tileasm.Instruction) bool { return in.Op.FloatBits == 32 && in.Op.Lanes > 1 }
	return (slices.ContainsFunc(r.data, single) || slices.ContainsFunc(r.calls, single)) &&
		!slices.ContainsFunc(r.data, wide) && !slices.ContainsFunc(r.arithmetic, singleVector)
}

func isAuxAccess(in *tileasm.Instruction) bool {
	return len(in.Operands) > 0 && in.Operands[0].Register.IsAux()
}
