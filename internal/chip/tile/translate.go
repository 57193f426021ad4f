package tile

import (
	"strings"

	"example.com/gctools/tileasm"
)

// opcodes lists the instructions that runFast handles. A stepping load or store is looked up without "step".
var opcodes = map[string]opcode{
	"add": add, "sub": sub, "mul": mul, "and": and, "andc": andNot, "or": or, "xor": xor,
	"shl": shiftLeft, "shr": shiftRight, "shrs": shiftRightSigned,
	"cmpeq": equal, "cmpne": notEqual, "cmpult": lessUnsigned, "cmpslt": lessSigned,
	"min": minimum, "max": maximum, "movnz": moveIf,
	"mov": add, "setzi": add, "ldconst": add, "zero": add, "nop": add, "fnop": add,

	"ldz8": load8, "lds8": load8Signed, "ldz16": load16, "lds16": load16Signed, "ldb16": load16Twice,
	"ld32": load32, "ld64": load64, "st32": store32, "stm32": store32, "st64": store64,

	"brz": branchZero, "brnz": branchNotZero, "brneg": branchNegative, "brpos": branchPositive,
	"brnzdec": branchDecrement, "bri": jump, "br": jumpIndirect, "call": call, "rpt": repeatStart,

	"f32add": addFloat, "f32sub": subFloat, "f32mul": mulFloat, "f32div": divFloat,
	"f32v2add": addFloats, "f32v2sub": subFloats, "f32v2mul": mulFloats,
	"f32min": minMaxFloat, "f32max": minMaxFloat, "f32v2min": minMaxFloats, "f32v2max": minMaxFloats,
}

// translate returns the op for an instruction. next is the address after it, or after its bundle.
func (p *Program) translate(in *tileasm.Placed, next uint32) (op, opDetail) {
	o := op{code: opcodes[strings.TrimSuffix(in.Op.Name, "step")], d: discard, e: discard, x: zero, y: zero, z: zero}
	if result, _ := in.Writes(); result.IsRegister() {
		o.d, o.e = destinations(result)
	}
	var act action
	switch in.Op.Class {
	case tileasm.Native:
		return op{}, opDetail{act: routineAction(in.Op), returns: true, storesPart: in.Op.AccessBits > 0}
	case tileasm.Load, tileasm.Store:
		translateAccess(&o, in)
	case tileasm.Float, tileasm.Convert:
		act = translateFloat(&o, in)
	case tileasm.Branch:
		o.x = source(in.Operands[0])
	case tileasm.Jump:
	case tileasm.Call:
		o.imm = next
	case tileasm.Indirect:
		o.x = source(in.Operands[0])
		act = func(w *worker) *exception { return badJump(w.r[o.x]) }
	case tileasm.Repeat:
		o.x = source(in.Operands[0])
		o.imm = in.Operands[0].Value
		act = func(w *worker) *exception {
			return raise(BadOperand, "the largest rpt count is %d on %s, not %d",
				p.maxRepeat, p.linked.Target.Name, w.r[o.x])
		}
	case tileasm.Exit:
		act = exitAction(in)
	case tileasm.System:
		act = systemAction(in)
	case tileasm.Other:
		act = translateInteger(&o, in)
	}
	return o, opDetail{act: act}
}

func source(operand tileasm.Operand) uint8 {
	if !operand.IsRegister() {
		return zero
	}
	return uint8(operand.Register)
}

// sources returns the registers that hold an operand's low and high words.
func sources(operand tileasm.Operand) (low, high uint8) {
	low = source(operand)
	switch {
	case operand.Count > 1:
		return low, low + 1
	case operand.Broadcast != tileasm.NoBroadcast:
		return low, low
	}
	return low, zero
}

// destinations returns the registers that take an operand's low and high words.
func destinations(operand tileasm.Operand) (low, high uint8) {
	low = uint8(operand.Register)
	switch {
	case operand.Register.DropsWrites():
		return discard, discard
	case operand.Count > 1:
		return low, low + 1
	}
	return low, discard
}

// orderings says when a comparison is true: bit 0 stands for less, bit 1 for equal and bit 2 for greater.
var orderings = map[string]uint32{
	"f32cmplt": 0b001, "f32cmpeq": 0b010, "f32cmple": 0b011, "f32cmpgt": 0b100, "f32cmpne": 0b101, "f32cmpge": 0b110,
}

func translateFloat(o *op, in *tileasm.Placed) action {
	if act := accumulatorAction(in); act != nil {
		return act
	}
	o.imm = orderings[in.Op.Name]
	if o.imm != 0 {
		o.code = compareFloat
	} else if in.Op.Operation == "max" {
		o.imm = signBit
	}
	return translateFunction(o, in, floatFunction(in))
}

// translateFunction makes runFast call f, unless the op has its own case there. It returns the action for the
// values that runFast cannot handle. An instruction with one source passes it twice.
func translateFunction(o *op, in *tileasm.Placed, f function) action {
	x := in.Operands[1]
	y := in.Operands[len(in.Operands)-1]
	if x.Count == 4 { // a quad is read as two pairs
		y.Register += 2
	}
	o.x, o.w = sources(x)
	o.y, o.z = sources(y)
	o.function = f
	if o.code == slow {
		o.code = compute
	}
	return func(w *worker) *exception {
		return w.finish(in.Operands[0], f(&w.floatUnit, w.read(x), w.read(y)))
	}
}

func translateAccess(o *op, in *tileasm.Placed) {
	operands := in.Operands
	offset := operands[len(operands)-1]
	o.bytes = uint8(in.Op.AccessBits / 8)
	o.y = source(operands[len(operands)-2])
	if len(operands) == 4 { // stm32 has only three operands
		o.x = source(operands[1])
	}
	if in.Op.Class == tileasm.Store {
		o.d, o.e = sources(operands[0])
	}
	o.w = o.y
	o.stepped = discard
	o.strideRegister = zero
	if _, stepped := in.Writes(); stepped.IsRegister() {
		o.stepped, _ = destinations(stepped)
		o.strideRegister = source(offset)
		o.stride = offset.Value * uint32(o.bytes)
	} else {
		o.z = source(offset)
		o.imm = offset.Value * uint32(o.bytes)
	}
	if o.x == zero {
		o.x, o.y = o.y, o.x
	}
	switch {
	case o.bytes < 4:
	case o.y != zero || o.z != zero || o.strideRegister != zero:
		o.code += indexedForm
	case o.stepped == o.x:
		o.code += stepForm
	case o.stepped != discard:
		o.code += indexedForm
	}
}

func translateInteger(o *op, in *tileasm.Placed) action {
	if o.code == slow {
		return translateFunction(o, in, broadcastHalf(in.Operands[1].Broadcast, bitFunction(in.Op.Name)))
	}
	operands := in.Operands
	if len(operands) > 1 {
		o.x = source(operands[1])
		o.imm = operands[1].Value
	}
	if len(operands) > 2 {
		o.y = source(operands[2])
		o.imm += operands[2].Value
	}
	switch {
	case len(operands) == 0:
	case operands[0].Count == 2:
		o.code = move64
		if len(operands) == 1 {
			o.x = uint8(tileasm.AZeros)
		}
		o.w = o.x + 1
	case o.code == sub && !operands[1].IsRegister():
		o.code = subFrom
	case in.StackGrowth() > 0:
		o.code = growStack
		o.imm = -in.StackGrowth()
		return growStackAction(*o)
	case o.code == add && o.y == zero:
		o.code = addImmediate
	}
	return nil
}

// growStackAction runs when the new stack pointer would be outside the worker's stack. If the old one was inside,
// that is a stack overflow. Otherwise the code is using the register for something else.
func growStackAction(o op) action {
	return func(w *worker) *exception {
		if stackBytes := w.tile.program.stackBytes; w.stackTop-w.r[o.x] <= stackBytes {
			return raise(StackOverflow, "it needs at least %d bytes of stack, and has %d",
				w.stackTop-w.r[o.x]-o.imm, stackBytes)
		}
		w.r[o.d] = w.r[o.x] + o.imm
		return nil
	}
}

func exitAction(in *tileasm.Placed) action {
	succeeds := map[string]func(int32) bool{
		"exitz":   func(n int32) bool { return n == 0 },
		"exitnz":  func(n int32) bool { return n != 0 },
		"exitneg": func(n int32) bool { return n < 0 },
		"exitpos": func(n int32) bool { return n >= 0 },
	}[in.Op.Name]
	register := in.Operands[0].Register
	return func(w *worker) *exception {
		if !succeeds(int32(w.r[register])) {
			return raise(ReturnedFalse, "the vertex reported failure")
		}
		w.status = Done
		return nil
	}
}

func systemAction(in *tileasm.Placed) action {
	first := in.Operands[0]
	last := in.Operands[len(in.Operands)-1]
	return func(w *worker) *exception {
		switch {
		case in.Op.Name == "trap":
			return raise(Trap, "a breakpoint, failed assertion or unreachable code")
		case in.Op.Name == "put":
			w.putCSR(first.Value, w.r[last.Register])
		case in.IsAux():
			w.write(first, uint64(w.floatCSR(last.Value)))
		default:
			w.write(first, w.mainCSR(last.Value, in.Address))
		}
		return nil
	}
}

func (w *worker) mainCSR(number, pc uint32) uint64 {
	cycles := w.tile.cycles + uint64(w.clock)*tileasm.CyclesPerIssue
	switch number {
	case tileasm.CSRPC:
		return uint64(pc)
	case tileasm.CSRWorkerStatus:
		return uint64(w.id)
	case tileasm.CSRVertexBase:
		return uint64(w.r[tileasm.VertexBase])
	case tileasm.CSRWorkerBase:
		return uint64(w.stackTop)
	case tileasm.CSRCountLow:
		return cycles
	case tileasm.CSRCountHigh:
		return cycles >> 32
	}
	return uint64(w.repeat)
}
