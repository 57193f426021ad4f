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

// translate returns the ops of an instruction. next is the address after it, or after its bundle.
func (p *Program) translate(in *tileasm.Placed, next uint32) []part {
	if parts := translateCompound(in, p.linked.Target); parts != nil {
		return parts
	}
	o := newOp(opcodes[strings.TrimSuffix(in.Op.Name, "step")])
	if result, _ := in.Writes(); result.IsRegister() {
		o.d, o.e = destinations(result)
	}
	switch in.Op.Class {
	case tileasm.Native:
		return []part{translateRoutine(in.Op)}
	case tileasm.Load, tileasm.Store:
		return []part{translateAccess(o, in)}
	case tileasm.Float, tileasm.Convert:
		return []part{translateFloat(o, in)}
	case tileasm.Exit:
		return []part{translateExit(in)}
	case tileasm.System:
		return []part{p.translateSystem(in)}
	case tileasm.Other:
		return []part{translateInteger(o, in)}
	}
	return []part{p.translateControl(o, in, next)}
}

// newOp returns an op that reads and writes nothing yet.
func newOp(code opcode) op {
	return op{
		code: code, d: discard, e: discard, x: zero, y: zero, z: zero, w: zero, stepped: discard, strideRegister: zero,
	}
}

func (p *Program) translateControl(o op, in *tileasm.Placed, next uint32) part {
	var act action
	switch in.Op.Class {
	case tileasm.Branch:
		o.x = source(in.Operands[0])
	case tileasm.Call:
		o.imm = next
	case tileasm.Indirect:
		o.x = source(in.Operands[0])
		act = func(w *worker) *exception {
			if w.endsSupervisorVertex(w.r[o.x]) {
				return nil
			}
			return badJump(w.r[o.x])
		}
	case tileasm.Repeat:
		o.x = source(in.Operands[0])
		o.imm = in.Operands[0].Value
		act = func(w *worker) *exception {
			return raise(BadOperand, "the largest rpt count is %d on %s, not %d",
				p.maxRepeat, p.linked.Target.Name, w.r[o.x])
		}
	}
	return part{o, opDetail{act: act, reads: setOf(o.x), writes: setOf(o.d), effect: controls}}
}

// computing returns the part for an op that computes from x, y, z and w.
func computing(o op, act action) part {
	return part{o, opDetail{act: act, reads: setOf(o.x, o.y, o.z, o.w), writes: setOf(o.d, o.e), effect: computes}}
}

// orderings says when a comparison is true: bit 0 stands for less, bit 1 for equal and bit 2 for greater.
var orderings = map[string]uint32{
	"f32cmplt": 0b001, "f32cmpeq": 0b010, "f32cmple": 0b011, "f32cmpgt": 0b100, "f32cmpne": 0b101, "f32cmpge": 0b110,
}

func translateFloat(o op, in *tileasm.Placed) part {
	if detail, ok := translateAccumulation(in); ok {
		return part{opDetail: detail}
	}
	o.imm = orderings[in.Op.Name]
	if o.imm != 0 {
		o.code = compareFloat
	} else if in.Op.Operation == "max" {
		o.imm = signBit
	}
	return translateFunction(o, in, floatFunction(in))
}

// translateFunction makes runFast call f, unless the op has its own case there. The action is for the values that
// runFast cannot handle. An instruction with one source passes it twice.
func translateFunction(o op, in *tileasm.Placed, f function) part {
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
	return computing(o, func(w *worker) *exception {
		return w.finish(in.Operands[0], f(&w.floatUnit, w.read(x), w.read(y)))
	})
}

func translateAccess(o op, in *tileasm.Placed) part {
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
	if _, stepped := in.Writes(); stepped.IsRegister() {
		o.w = o.y
		o.stepped, _ = destinations(stepped)
		o.strideRegister = source(offset)
		o.stride = offset.Value * uint32(o.bytes)
	} else {
		o.z = source(offset)
		o.imm = offset.Value * uint32(o.bytes)
	}
	return accessing(o)
}

// accessing returns the part for a load or store, in the fastest form that its operands allow.
func accessing(o op) part {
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
	detail := opDetail{needs: setOf(o.x, o.y, o.z, o.strideRegister), writes: setOf(o.stepped), effect: accesses}
	detail.reads = detail.needs
	if o.code.isStore() {
		detail.reads |= setOf(o.d, o.e)
	} else {
		detail.writes |= setOf(o.d, o.e)
	}
	return part{o, detail}
}

func translateInteger(o op, in *tileasm.Placed) part {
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
	case o.code == moveIf:
		return conditionalMove(o)
	case len(operands) > 0 && operands[0].Count == 2:
		o.code = move64
		if len(operands) == 1 {
			o.x = uint8(tileasm.AZeros)
		}
		o.w = o.x + 1
	case o.code == sub && !operands[1].IsRegister():
		o.code = subFrom
		o.x, o.y = o.y, o.x
	case in.StackGrowth() > 0:
		o.code = growStack
		o.imm = -in.StackGrowth()
		return part{o, opDetail{act: growStackAction(o), reads: setOf(o.x), writes: setOf(o.d), effect: controls}}
	case o.code == add && o.y == zero:
		o.code = addImmediate
	}
	return integer(o)
}

// integer returns the part for an op that has a laneLoop. Its action runs that loop on one lane.
func integer(o op) part {
	loop := laneLoops[o.code]
	return computing(o, func(w *worker) *exception {
		loop(w.r[o.d:][:1], w.r[o.x:], w.r[o.y:], o.imm)
		loop(w.r[o.e:][:1], w.r[o.w:], w.r[o.z:], o.imm)
		return nil
	})
}

func conditionalMove(o op) part {
	o.z = o.d // it may keep its old value
	return computing(o, func(w *worker) *exception {
		w.r[o.d] = chosen(w.r[o.x], w.r[o.y], w.r[o.z])
		return nil
	})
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
