package inspect

import (
	"strings"

	"example.com/gctools/tileasm"
)

// stackBases always point into the stack.
const stackBases registers = 1<<tileasm.StackPointer | 1<<tileasm.WorkerBase

// stackUse describes how a function uses its stack, found by reading its code from top to bottom.
type stackUse struct {
	frameBytes int
	spillSlots map[uint32]bool // the compiler prints no comment on an access that it has bundled
	// pointers are the other registers that hold an address in the stack at an access, such as a frame pointer.
	pointers map[*tileasm.Instruction]registers
}

func findStackUse(code []tileasm.Instruction) stackUse {
	use := stackUse{spillSlots: map[uint32]bool{}, pointers: map[*tileasm.Instruction]registers{}}
	var pointers registers
	depth := 0
	for i := range code {
		in := &code[i]
		if slot, ok := stackSlot(in); ok && isMarkedSpill(in) {
			use.spillSlots[slot] = true
		}
		if in.Op.AccessBits > 0 && pointers != 0 {
			use.pointers[in] = pointers
		}
		result, stepped := in.Writes()
		offsets := (in.Op.Name == "add" || in.Op.Name == "sub" || in.Op.Name == "mov") && len(in.Operands) > 1 &&
			registersOf(in.Operands[1])&(stackBases|pointers) != 0
		pointers &^= registersOf(result) | registersOf(stepped)
		switch {
		case result.Is(tileasm.StackPointer):
			depth = depthAfter(code[:i+1], depth)
			use.frameBytes = max(use.frameBytes, depth)
		case offsets:
			pointers |= registersOf(result) &^ (1 << tileasm.MZero)
		case in.Op.Class == tileasm.Call:
			pointers &^= callerSaved
		}
	}
	return use
}

// depthAfter returns the depth of the stack after the last instruction of code, which writes the stack pointer.
// Any write that does not lower the pointer is assumed to free the frame, because an epilogue can be anywhere.
func depthAfter(code []tileasm.Instruction, depth int) int {
	in := code[len(code)-1]
	// A size that is too large for an immediate operand is loaded into a register by the previous instruction.
	if len(code) > 1 && len(in.Operands) == 3 && in.Operands[2].IsRegister() {
		if before := &code[len(code)-2]; (before.Op.Name == "setzi" || before.Op.Name == "ldconst") &&
			len(before.Operands) == 2 && before.Operands[0].Is(in.Operands[2].Register) {
			in.Operands = []tileasm.Operand{in.Operands[0], in.Operands[1], before.Operands[1]}
		}
	}
	growth := int(in.StackGrowth())
	if growth > 0 && in.Operands[1].Is(tileasm.StackPointer) {
		return depth + growth
	}
	return growth
}

func isMarkedSpill(in *tileasm.Instruction) bool {
	return in.Op.AccessBits > 0 && strings.Contains(in.Comment, "-byte ") &&
		(strings.HasSuffix(in.Comment, "Spill") || strings.HasSuffix(in.Comment, "Reload"))
}

// stackSlot returns the offset from the stack pointer of an access that has a fixed one.
func stackSlot(in *tileasm.Instruction) (uint32, bool) {
	if len(in.Operands) != 4 || !in.Operands[1].Is(tileasm.StackPointer) || !in.Operands[2].Is(tileasm.MZero) {
		return 0, false
	}
	offset, ok := in.Operands[3].Constant()
	return offset * uint32(in.Op.AccessBits/8), ok
}
