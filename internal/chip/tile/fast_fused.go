// Code generated from fast.go by go generate. DO NOT EDIT.

//go:build !unfused

package tile

import (
	"math"
	"math/bits"
)

// fusedSequences lists what the cases from firstFused on run. The fuse command writes a copy of this file that has such
// cases. That copy is the one that is built, unless the tag unfused is set.
var fusedSequences = []sequence{
	{add, add},
	{add, addImmediate},
	{add, shiftLeft},
	{add, addFloat},
	{add, mulFloat},
	{add, addFloats},
	{add, mulFloats},
	{add, load32},
	{add, load32Step},
	{add, load32Indexed},
	{add, load64},
	{add, load64Step},
	{add, store32},
	{add, store32Step},
	{add, store32Indexed},
	{add, store64},
	{add, store64Step},
	{add, branchDecrement},
	{add, repeatEnd},
	{add, jump},
	{add, takeTurn},
	{addImmediate, add},
	{addImmediate, addImmediate},
	{addImmediate, shiftLeft},
	{addImmediate, addFloat},
	{addImmediate, mulFloat},
	{addImmediate, addFloats},
	{addImmediate, mulFloats},
	{addImmediate, load32},
	{addImmediate, load32Step},
	{addImmediate, load32Indexed},
	{addImmediate, load64},
	{addImmediate, load64Step},
	{addImmediate, store32},
	{addImmediate, store32Step},
	{addImmediate, store32Indexed},
	{addImmediate, store64},
	{addImmediate, store64Step},
	{addImmediate, branchDecrement},
	{addImmediate, repeatEnd},
	{addImmediate, jump},
	{addImmediate, takeTurn},
	{shiftLeft, add},
	{shiftLeft, addImmediate},
	{shiftLeft, shiftLeft},
	{shiftLeft, addFloat},
	{shiftLeft, mulFloat},
	{shiftLeft, addFloats},
	{shiftLeft, mulFloats},
	{shiftLeft, load32},
	{shiftLeft, load32Step},
	{shiftLeft, load32Indexed},
	{shiftLeft, load64},
	{shiftLeft, load64Step},
	{shiftLeft, store32},
	{shiftLeft, store32Step},
	{shiftLeft, store32Indexed},
	{shiftLeft, store64},
	{shiftLeft, store64Step},
	{shiftLeft, branchDecrement},
	{shiftLeft, repeatEnd},
	{shiftLeft, jump},
	{shiftLeft, takeTurn},
	{addFloat, add},
	{addFloat, addImmediate},
	{addFloat, shiftLeft},
	{addFloat, addFloat},
	{addFloat, mulFloat},
	{addFloat, addFloats},
	{addFloat, mulFloats},
	{addFloat, load32},
	{addFloat, load32Step},
	{addFloat, load32Indexed},
	{addFloat, load64},
	{addFloat, load64Step},
	{addFloat, store32},
	{addFloat, store32Step},
	{addFloat, store32Indexed},
	{addFloat, store64},
	{addFloat, store64Step},
	{addFloat, branchDecrement},
	{addFloat, repeatEnd},
	{addFloat, jump},
	{addFloat, takeTurn},
	{mulFloat, add},
	{mulFloat, addImmediate},
	{mulFloat, shiftLeft},
	{mulFloat, addFloat},
	{mulFloat, mulFloat},
	{mulFloat, addFloats},
	{mulFloat, mulFloats},
	{mulFloat, load32},
	{mulFloat, load32Step},
	{mulFloat, load32Indexed},
	{mulFloat, load64},
	{mulFloat, load64Step},
	{mulFloat, store32},
	{mulFloat, store32Step},
	{mulFloat, store32Indexed},
	{mulFloat, store64},
	{mulFloat, store64Step},
	{mulFloat, branchDecrement},
	{mulFloat, repeatEnd},
	{mulFloat, jump},
	{mulFloat, takeTurn},
	{addFloats, add},
	{addFloats, addImmediate},
	{addFloats, shiftLeft},
	{addFloats, addFloat},
	{addFloats, mulFloat},
	{addFloats, addFloats},
	{addFloats, mulFloats},
	{addFloats, load32},
	{addFloats, load32Step},
	{addFloats, load32Indexed},
	{addFloats, load64},
	{addFloats, load64Step},
	{addFloats, store32},
	{addFloats, store32Step},
	{addFloats, store32Indexed},
	{addFloats, store64},
	{addFloats, store64Step},
	{addFloats, branchDecrement},
	{addFloats, repeatEnd},
	{addFloats, jump},
	{addFloats, takeTurn},
	{mulFloats, add},
	{mulFloats, addImmediate},
	{mulFloats, shiftLeft},
	{mulFloats, addFloat},
	{mulFloats, mulFloat},
	{mulFloats, addFloats},
	{mulFloats, mulFloats},
	{mulFloats, load32},
	{mulFloats, load32Step},
	{mulFloats, load32Indexed},
	{mulFloats, load64},
	{mulFloats, load64Step},
	{mulFloats, store32},
	{mulFloats, store32Step},
	{mulFloats, store32Indexed},
	{mulFloats, store64},
	{mulFloats, store64Step},
	{mulFloats, branchDecrement},
	{mulFloats, repeatEnd},
	{mulFloats, jump},
	{mulFloats, takeTurn},
	{load32, add},
	{load32, addImmediate},
	{load32, shiftLeft},
	{load32, addFloat},
	{load32, mulFloat},
	{load32, addFloats},
	{load32, mulFloats},
	{load32, load32},
	{load32, load32Step},
	{load32, load32Indexed},
	{load32, load64},
	{load32, load64Step},
	{load32, store32},
	{load32, store32Step},
	{load32, store32Indexed},
	{load32, store64},
	{load32, store64Step},
	{load32, branchDecrement},
	{load32, repeatEnd},
	{load32, jump},
	{load32, takeTurn},
	{load32Step, add},
	{load32Step, addImmediate},
	{load32Step, shiftLeft},
	{load32Step, addFloat},
	{load32Step, mulFloat},
	{load32Step, addFloats},
	{load32Step, mulFloats},
	{load32Step, load32},
	{load32Step, load32Step},
	{load32Step, load32Indexed},
	{load32Step, load64},
	{load32Step, load64Step},
	{load32Step, store32},
	{load32Step, store32Step},
	{load32Step, store32Indexed},
	{load32Step, store64},
	{load32Step, store64Step},
	{load32Step, branchDecrement},
	{load32Step, repeatEnd},
	{load32Step, jump},
	{load32Step, takeTurn},
	{load32Indexed, add},
	{load32Indexed, addImmediate},
	{load32Indexed, shiftLeft},
	{load32Indexed, addFloat},
	{load32Indexed, mulFloat},
	{load32Indexed, addFloats},
	{load32Indexed, mulFloats},
	{load32Indexed, load32},
	{load32Indexed, load32Step},
	{load32Indexed, load32Indexed},
	{load32Indexed, load64},
	{load32Indexed, load64Step},
	{load32Indexed, store32},
	{load32Indexed, store32Step},
	{load32Indexed, store32Indexed},
	{load32Indexed, store64},
	{load32Indexed, store64Step},
	{load32Indexed, branchDecrement},
	{load32Indexed, repeatEnd},
	{load32Indexed, jump},
	{load32Indexed, takeTurn},
	{load64, add},
	{load64, addImmediate},
	{load64, shiftLeft},
	{load64, addFloat},
	{load64, mulFloat},
	{load64, addFloats},
	{load64, mulFloats},
	{load64, load32},
	{load64, load32Step},
	{load64, load32Indexed},
	{load64, load64},
	{load64, load64Step},
	{load64, store32},
	{load64, store32Step},
	{load64, store32Indexed},
	{load64, store64},
	{load64, store64Step},
	{load64, branchDecrement},
	{load64, repeatEnd},
	{load64, jump},
	{load64, takeTurn},
	{load64Step, add},
	{load64Step, addImmediate},
	{load64Step, shiftLeft},
	{load64Step, addFloat},
	{load64Step, mulFloat},
	{load64Step, addFloats},
	{load64Step, mulFloats},
	{load64Step, load32},
	{load64Step, load32Step},
	{load64Step, load32Indexed},
	{load64Step, load64},
	{load64Step, load64Step},
	{load64Step, store32},
	{load64Step, store32Step},
	{load64Step, store32Indexed},
	{load64Step, store64},
	{load64Step, store64Step},
	{load64Step, branchDecrement},
	{load64Step, repeatEnd},
	{load64Step, jump},
	{load64Step, takeTurn},
	{store32, add},
	{store32, addImmediate},
	{store32, shiftLeft},
	{store32, addFloat},
	{store32, mulFloat},
	{store32, addFloats},
	{store32, mulFloats},
	{store32, load32},
	{store32, load32Step},
	{store32, load32Indexed},
	{store32, load64},
	{store32, load64Step},
	{store32, store32},
	{store32, store32Step},
	{store32, store32Indexed},
	{store32, store64},
	{store32, store64Step},
	{store32, branchDecrement},
	{store32, repeatEnd},
	{store32, jump},
	{store32, takeTurn},
	{store32Step, add},
	{store32Step, addImmediate},
	{store32Step, shiftLeft},
	{store32Step, addFloat},
	{store32Step, mulFloat},
	{store32Step, addFloats},
	{store32Step, mulFloats},
	{store32Step, load32},
	{store32Step, load32Step},
	{store32Step, load32Indexed},
	{store32Step, load64},
	{store32Step, load64Step},
	{store32Step, store32},
	{store32Step, store32Step},
	{store32Step, store32Indexed},
	{store32Step, store64},
	{store32Step, store64Step},
	{store32Step, branchDecrement},
	{store32Step, repeatEnd},
	{store32Step, jump},
	{store32Step, takeTurn},
	{store32Indexed, add},
	{store32Indexed, addImmediate},
	{store32Indexed, shiftLeft},
	{store32Indexed, addFloat},
	{store32Indexed, mulFloat},
	{store32Indexed, addFloats},
	{store32Indexed, mulFloats},
	{store32Indexed, load32},
	{store32Indexed, load32Step},
	{store32Indexed, load32Indexed},
	{store32Indexed, load64},
	{store32Indexed, load64Step},
	{store32Indexed, store32},
	{store32Indexed, store32Step},
	{store32Indexed, store32Indexed},
	{store32Indexed, store64},
	{store32Indexed, store64Step},
	{store32Indexed, branchDecrement},
	{store32Indexed, repeatEnd},
	{store32Indexed, jump},
	{store32Indexed, takeTurn},
	{store64, add},
	{store64, addImmediate},
	{store64, shiftLeft},
	{store64, addFloat},
	{store64, mulFloat},
	{store64, addFloats},
	{store64, mulFloats},
	{store64, load32},
	{store64, load32Step},
	{store64, load32Indexed},
	{store64, load64},
	{store64, load64Step},
	{store64, store32},
	{store64, store32Step},
	{store64, store32Indexed},
	{store64, store64},
	{store64, store64Step},
	{store64, branchDecrement},
	{store64, repeatEnd},
	{store64, jump},
	{store64, takeTurn},
	{store64Step, add},
	{store64Step, addImmediate},
	{store64Step, shiftLeft},
	{store64Step, addFloat},
	{store64Step, mulFloat},
	{store64Step, addFloats},
	{store64Step, mulFloats},
	{store64Step, load32},
	{store64Step, load32Step},
	{store64Step, load32Indexed},
	{store64Step, load64},
	{store64Step, load64Step},
	{store64Step, store32},
	{store64Step, store32Step},
	{store64Step, store32Indexed},
	{store64Step, store64},
	{store64Step, store64Step},
	{store64Step, branchDecrement},
	{store64Step, repeatEnd},
	{store64Step, jump},
	{store64Step, takeTurn},
	{load32, add, takeTurn},
	{load32, addImmediate, takeTurn},
	{load32, shiftLeft, takeTurn},
	{load32, addFloat, takeTurn},
	{load32, mulFloat, takeTurn},
	{load32, addFloats, takeTurn},
	{load32, mulFloats, takeTurn},
	{load32Step, add, takeTurn},
	{load32Step, addImmediate, takeTurn},
	{load32Step, shiftLeft, takeTurn},
	{load32Step, addFloat, takeTurn},
	{load32Step, mulFloat, takeTurn},
	{load32Step, addFloats, takeTurn},
	{load32Step, mulFloats, takeTurn},
	{load32Indexed, add, takeTurn},
	{load32Indexed, addImmediate, takeTurn},
	{load32Indexed, shiftLeft, takeTurn},
	{load32Indexed, addFloat, takeTurn},
	{load32Indexed, mulFloat, takeTurn},
	{load32Indexed, addFloats, takeTurn},
	{load32Indexed, mulFloats, takeTurn},
	{load64, add, takeTurn},
	{load64, addImmediate, takeTurn},
	{load64, shiftLeft, takeTurn},
	{load64, addFloat, takeTurn},
	{load64, mulFloat, takeTurn},
	{load64, addFloats, takeTurn},
	{load64, mulFloats, takeTurn},
	{load64Step, add, takeTurn},
	{load64Step, addImmediate, takeTurn},
	{load64Step, shiftLeft, takeTurn},
	{load64Step, addFloat, takeTurn},
	{load64Step, mulFloat, takeTurn},
	{load64Step, addFloats, takeTurn},
	{load64Step, mulFloats, takeTurn},
	{store32, add, takeTurn},
	{store32, addImmediate, takeTurn},
	{store32, shiftLeft, takeTurn},
	{store32, addFloat, takeTurn},
	{store32, mulFloat, takeTurn},
	{store32, addFloats, takeTurn},
	{store32, mulFloats, takeTurn},
	{store32Step, add, takeTurn},
	{store32Step, addImmediate, takeTurn},
	{store32Step, shiftLeft, takeTurn},
	{store32Step, addFloat, takeTurn},
	{store32Step, mulFloat, takeTurn},
	{store32Step, addFloats, takeTurn},
	{store32Step, mulFloats, takeTurn},
	{store32Indexed, add, takeTurn},
	{store32Indexed, addImmediate, takeTurn},
	{store32Indexed, shiftLeft, takeTurn},
	{store32Indexed, addFloat, takeTurn},
	{store32Indexed, mulFloat, takeTurn},
	{store32Indexed, addFloats, takeTurn},
	{store32Indexed, mulFloats, takeTurn},
	{store64, add, takeTurn},
	{store64, addImmediate, takeTurn},
	{store64, shiftLeft, takeTurn},
	{store64, addFloat, takeTurn},
	{store64, mulFloat, takeTurn},
	{store64, addFloats, takeTurn},
	{store64, mulFloats, takeTurn},
	{store64Step, add, takeTurn},
	{store64Step, addImmediate, takeTurn},
	{store64Step, shiftLeft, takeTurn},
	{store64Step, addFloat, takeTurn},
	{store64Step, mulFloat, takeTurn},
	{store64Step, addFloats, takeTurn},
	{store64Step, mulFloats, takeTurn},
	{and, branchZero},
	{and, branchNotZero},
	{equal, branchZero},
	{equal, branchNotZero},
	{lessUnsigned, branchZero},
	{lessUnsigned, branchNotZero},
	{lessSigned, branchZero},
	{lessSigned, branchNotZero},
	{addImmediate, and, branchZero},
	{addImmediate, and, branchNotZero},
	{addImmediate, equal, branchZero},
	{addImmediate, equal, branchNotZero},
	{addImmediate, lessUnsigned, branchZero},
	{addImmediate, lessUnsigned, branchNotZero},
	{addImmediate, lessSigned, branchZero},
	{addImmediate, lessSigned, branchNotZero},
	{load32, and, branchZero},
	{load32, and, branchNotZero},
	{load32, equal, branchZero},
	{load32, equal, branchNotZero},
	{load32, lessUnsigned, branchZero},
	{load32, lessUnsigned, branchNotZero},
	{load32, lessSigned, branchZero},
	{load32, lessSigned, branchNotZero},
	{load32Indexed, and, branchZero},
	{load32Indexed, and, branchNotZero},
	{load32Indexed, equal, branchZero},
	{load32Indexed, equal, branchNotZero},
	{load32Indexed, lessUnsigned, branchZero},
	{load32Indexed, lessUnsigned, branchNotZero},
	{load32Indexed, lessSigned, branchZero},
	{load32Indexed, lessSigned, branchNotZero},
}

// runFast runs the common cases of the common instructions, from w.resume on. It stops at an op that needs runSlow, or
// at the first jump once the clock has reached the scheduler's deadline. It returns the worker that has stopped, which
// in a MultiVertex may be a different one.
//
// It is one long function with a single call, so that its variables stay in the host's registers. Its speed is limited
// by the host's loads, which is why some cases copy a field of the op before they use it twice. The compiler inlines
// only the smallest helpers into a function of this size; see fast_helpers.go.
func runFast(w *worker) (stopped *worker, needsSlowPath bool) {
	memory := w.tile.view()
	// Until this clock, a jump neither ends the turn nor has to be counted.
	quietUntil := w.scheduler.deadline
	if w.profile != nil {
		quietUntil = 0
	}
resume:
	next := w.resume
	origin := w.origin
	for {
		o := next
		next = o.next

		// A case uses continue when the op is done, and goto for a jump. A case that reaches its end has changed nothing,
		// and leaves the op to runSlow.
		switch o.code {
		case slow:
		case add:
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case addImmediate:
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case sub:
			w.r[o.d] = w.r[o.x] - w.r[o.y] - o.imm
			continue
		case subFrom:
			w.r[o.d] = o.imm - w.r[o.y]
			continue
		case mul:
			w.r[o.d] = w.r[o.x] * (w.r[o.y] + o.imm)
			continue
		case and:
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			continue
		case andNot:
			w.r[o.d] = w.r[o.x] &^ (w.r[o.y] + o.imm)
			continue
		case or:
			w.r[o.d] = w.r[o.x] | (w.r[o.y] + o.imm)
			continue
		case xor:
			w.r[o.d] = w.r[o.x] ^ w.r[o.y]
			continue
		case shiftLeft:
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case shiftRight:
			w.r[o.d] = w.r[o.x] >> ((w.r[o.y] + o.imm) & 31)
			continue
		case shiftRightSigned:
			w.r[o.d] = uint32(int32(w.r[o.x]) >> ((w.r[o.y] + o.imm) & 31))
			continue
		case equal:
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			continue
		case notEqual:
			w.r[o.d] = bit(w.r[o.x] != w.r[o.y])
			continue
		case lessUnsigned:
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			continue
		case lessSigned:
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			continue
		case minimum:
			w.r[o.d] = uint32(min(int32(w.r[o.x]), int32(w.r[o.y]+o.imm)))
			continue
		case maximum:
			w.r[o.d] = uint32(max(int32(w.r[o.x]), int32(w.r[o.y]+o.imm)))
			continue
		case moveIf:
			if w.r[o.x] != 0 {
				w.r[o.d] = w.r[o.y]
			}
			continue
		case move64:
			low := w.r[o.x]
			high := w.r[o.w]
			w.r[o.d] = low
			w.r[o.e] = high
			continue
		case growStack:
			if pointer := w.r[o.x] + o.imm; w.stackTop-pointer <= w.tile.program.stackBytes {
				w.r[o.d] = pointer
				continue
			}

		case load8, load8Signed, load16, load16Signed, load16Twice:
			bytes := uint32(o.bytes)
			if address := w.base(o) + w.offset(o, bytes); w.words[o.slot].holds(address&^(4-bytes), 2) {
				w.r[o.stepped] = w.advanced(o, bytes)
				w.r[o.d] = extensions[o.kind-load8].apply(*memory.word(address &^ 3) >> (address % 4 * 8))
				continue
			}
		case load32:
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case load32Step:
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case load32Indexed:
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case load64:
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case load64Step:
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case load64Indexed:
			if address := w.base(o) + w.offset(o, 8); w.doubleWords[o.slot].holds(address, 3) {
				w.r[o.stepped] = w.advanced(o, 8)
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case store32:
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case store32Step:
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case store32Indexed:
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case store64:
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case store64Step:
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case store64Indexed:
			if address := w.base(o) + w.offset(o, 8); w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[o.stepped] = w.advanced(o, 8)
				continue
			}

		case takeTurn:
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume

		case branchZero:
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case branchNotZero:
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case branchNegative:
			if int32(w.r[o.x]) < 0 {
				goto taken
			}
			continue
		case branchPositive:
			if int32(w.r[o.x]) >= 0 {
				goto taken
			}
			continue
		case branchDecrement:
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case jump:
			goto taken
		case jumpIndirect:
			p := w.tile.program
			if i := uint(bits.RotateLeft32(w.r[o.x]-p.base, -2)); i < uint(len(p.starts)) && p.starts[i] != noInstruction {
				next = w.code[p.starts[i]]
				goto jumped
			}
		case call:
			w.r[o.d] = o.imm
			goto taken
		case repeatStart:
			count := w.r[o.x] + o.imm
			if count == 0 {
				goto taken
			}
			if count <= w.tile.program.maxRepeat {
				w.repeat = count - 1
				continue
			}
		case repeatEnd:
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue

		case compute:
			// Reloading these after the call saves every other case from spilling them.
			w.resume = o
			w.origin = origin
			value := o.function(&w.floatUnit, join(w.r[o.x], w.r[o.w]), join(w.r[o.y], w.r[o.z]))
			o = w.resume
			next = o.next
			origin = w.origin
			if w.raised == 0 {
				w.r[o.d] = uint32(value)
				w.r[o.e] = uint32(value >> 32)
				continue
			}
		case compareFloat:
			x := single(flushSubnormal(w.r[o.x]))
			y := single(flushSubnormal(w.r[o.y]))
			if x <= y || x > y { // neither is a NaN
				w.r[o.d] = -(o.imm >> (bit(x >= y) + bit(x > y)) & 1)
				continue
			}
		case addFloat:
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case subFloat:
			if sum := math.Float32bits(w.floats()[o.x] - w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case mulFloat:
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case divFloat:
			x := w.r[o.x]
			y := w.r[o.y]
			quotient := math.Float32bits(single(x) / single(y))
			if isNormal(quotient) && haveExponents(x, y) || isZero(quotient) && y&exponentMask != 0 {
				w.r[o.d] = quotient
				continue
			}
		case minMaxFloat:
			if least := min(single(w.r[o.x]^o.imm), single(w.r[o.y]^o.imm)); isNumber(least) {
				w.r[o.d] = flushSubnormal(math.Float32bits(least) ^ o.imm)
				continue
			}
		case minMaxFloats:
			low := min(single(w.r[o.x]^o.imm), single(w.r[o.y]^o.imm))
			high := min(single(w.r[o.w]^o.imm), single(w.r[o.z]^o.imm))
			if isNumber(low) && isNumber(high) {
				w.r[o.d] = flushSubnormal(math.Float32bits(low) ^ o.imm)
				w.r[o.e] = flushSubnormal(math.Float32bits(high) ^ o.imm)
				continue
			}
		case addFloats:
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case subFloats:
			y := o.y
			low := math.Float32bits(w.floats()[o.x] - w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] - w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case mulFloats:
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 0: // add, add
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 1: // add, addImmediate
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 2: // add, shiftLeft
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 3: // add, addFloat
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 4: // add, mulFloat
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 5: // add, addFloats
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 6: // add, mulFloats
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 7: // add, load32
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 8: // add, load32Step
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 9: // add, load32Indexed
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 10: // add, load64
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 11: // add, load64Step
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 12: // add, store32
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 13: // add, store32Step
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 14: // add, store32Indexed
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 15: // add, store64
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 16: // add, store64Step
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 17: // add, branchDecrement
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 18: // add, repeatEnd
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 19: // add, jump
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			goto taken
		case firstFused + 20: // add, takeTurn
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 21: // addImmediate, add
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 22: // addImmediate, addImmediate
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 23: // addImmediate, shiftLeft
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 24: // addImmediate, addFloat
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 25: // addImmediate, mulFloat
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 26: // addImmediate, addFloats
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 27: // addImmediate, mulFloats
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 28: // addImmediate, load32
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 29: // addImmediate, load32Step
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 30: // addImmediate, load32Indexed
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 31: // addImmediate, load64
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 32: // addImmediate, load64Step
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 33: // addImmediate, store32
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 34: // addImmediate, store32Step
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 35: // addImmediate, store32Indexed
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 36: // addImmediate, store64
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 37: // addImmediate, store64Step
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 38: // addImmediate, branchDecrement
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 39: // addImmediate, repeatEnd
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 40: // addImmediate, jump
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			goto taken
		case firstFused + 41: // addImmediate, takeTurn
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 42: // shiftLeft, add
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 43: // shiftLeft, addImmediate
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 44: // shiftLeft, shiftLeft
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 45: // shiftLeft, addFloat
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 46: // shiftLeft, mulFloat
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 47: // shiftLeft, addFloats
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 48: // shiftLeft, mulFloats
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 49: // shiftLeft, load32
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 50: // shiftLeft, load32Step
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 51: // shiftLeft, load32Indexed
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 52: // shiftLeft, load64
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 53: // shiftLeft, load64Step
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 54: // shiftLeft, store32
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 55: // shiftLeft, store32Step
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 56: // shiftLeft, store32Indexed
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 57: // shiftLeft, store64
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 58: // shiftLeft, store64Step
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 59: // shiftLeft, branchDecrement
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 60: // shiftLeft, repeatEnd
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 61: // shiftLeft, jump
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			goto taken
		case firstFused + 62: // shiftLeft, takeTurn
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 63: // addFloat, add
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused63b
				}
			}
			break
		fused63b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 64: // addFloat, addImmediate
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused64b
				}
			}
			break
		fused64b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 65: // addFloat, shiftLeft
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused65b
				}
			}
			break
		fused65b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 66: // addFloat, addFloat
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused66b
				}
			}
			break
		fused66b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 67: // addFloat, mulFloat
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused67b
				}
			}
			break
		fused67b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 68: // addFloat, addFloats
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused68b
				}
			}
			break
		fused68b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 69: // addFloat, mulFloats
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused69b
				}
			}
			break
		fused69b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 70: // addFloat, load32
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused70b
				}
			}
			break
		fused70b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 71: // addFloat, load32Step
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused71b
				}
			}
			break
		fused71b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 72: // addFloat, load32Indexed
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused72b
				}
			}
			break
		fused72b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 73: // addFloat, load64
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused73b
				}
			}
			break
		fused73b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 74: // addFloat, load64Step
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused74b
				}
			}
			break
		fused74b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 75: // addFloat, store32
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused75b
				}
			}
			break
		fused75b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 76: // addFloat, store32Step
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused76b
				}
			}
			break
		fused76b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 77: // addFloat, store32Indexed
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused77b
				}
			}
			break
		fused77b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 78: // addFloat, store64
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused78b
				}
			}
			break
		fused78b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 79: // addFloat, store64Step
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused79b
				}
			}
			break
		fused79b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 80: // addFloat, branchDecrement
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused80b
				}
			}
			break
		fused80b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 81: // addFloat, repeatEnd
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused81b
				}
			}
			break
		fused81b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 82: // addFloat, jump
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused82b
				}
			}
			break
		fused82b:
			o = o.nextFused()
			goto taken
		case firstFused + 83: // addFloat, takeTurn
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused83b
				}
			}
			break
		fused83b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 84: // mulFloat, add
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused84b
				}
			}
			break
		fused84b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 85: // mulFloat, addImmediate
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused85b
				}
			}
			break
		fused85b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 86: // mulFloat, shiftLeft
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused86b
				}
			}
			break
		fused86b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 87: // mulFloat, addFloat
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused87b
				}
			}
			break
		fused87b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 88: // mulFloat, mulFloat
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused88b
				}
			}
			break
		fused88b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 89: // mulFloat, addFloats
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused89b
				}
			}
			break
		fused89b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 90: // mulFloat, mulFloats
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused90b
				}
			}
			break
		fused90b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 91: // mulFloat, load32
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused91b
				}
			}
			break
		fused91b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 92: // mulFloat, load32Step
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused92b
				}
			}
			break
		fused92b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 93: // mulFloat, load32Indexed
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused93b
				}
			}
			break
		fused93b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 94: // mulFloat, load64
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused94b
				}
			}
			break
		fused94b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 95: // mulFloat, load64Step
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused95b
				}
			}
			break
		fused95b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 96: // mulFloat, store32
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused96b
				}
			}
			break
		fused96b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 97: // mulFloat, store32Step
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused97b
				}
			}
			break
		fused97b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 98: // mulFloat, store32Indexed
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused98b
				}
			}
			break
		fused98b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 99: // mulFloat, store64
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused99b
				}
			}
			break
		fused99b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 100: // mulFloat, store64Step
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused100b
				}
			}
			break
		fused100b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 101: // mulFloat, branchDecrement
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused101b
				}
			}
			break
		fused101b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 102: // mulFloat, repeatEnd
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused102b
				}
			}
			break
		fused102b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 103: // mulFloat, jump
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused103b
				}
			}
			break
		fused103b:
			o = o.nextFused()
			goto taken
		case firstFused + 104: // mulFloat, takeTurn
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused104b
				}
			}
			break
		fused104b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 105: // addFloats, add
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused105b
				}
			}
			break
		fused105b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 106: // addFloats, addImmediate
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused106b
				}
			}
			break
		fused106b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 107: // addFloats, shiftLeft
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused107b
				}
			}
			break
		fused107b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 108: // addFloats, addFloat
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused108b
				}
			}
			break
		fused108b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 109: // addFloats, mulFloat
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused109b
				}
			}
			break
		fused109b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 110: // addFloats, addFloats
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused110b
				}
			}
			break
		fused110b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 111: // addFloats, mulFloats
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused111b
				}
			}
			break
		fused111b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 112: // addFloats, load32
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused112b
				}
			}
			break
		fused112b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 113: // addFloats, load32Step
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused113b
				}
			}
			break
		fused113b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 114: // addFloats, load32Indexed
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused114b
				}
			}
			break
		fused114b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 115: // addFloats, load64
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused115b
				}
			}
			break
		fused115b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 116: // addFloats, load64Step
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused116b
				}
			}
			break
		fused116b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 117: // addFloats, store32
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused117b
				}
			}
			break
		fused117b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 118: // addFloats, store32Step
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused118b
				}
			}
			break
		fused118b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 119: // addFloats, store32Indexed
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused119b
				}
			}
			break
		fused119b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 120: // addFloats, store64
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused120b
				}
			}
			break
		fused120b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 121: // addFloats, store64Step
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused121b
				}
			}
			break
		fused121b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 122: // addFloats, branchDecrement
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused122b
				}
			}
			break
		fused122b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 123: // addFloats, repeatEnd
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused123b
				}
			}
			break
		fused123b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 124: // addFloats, jump
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused124b
				}
			}
			break
		fused124b:
			o = o.nextFused()
			goto taken
		case firstFused + 125: // addFloats, takeTurn
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused125b
				}
			}
			break
		fused125b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 126: // mulFloats, add
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused126b
					}
				}
			}
			break
		fused126b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 127: // mulFloats, addImmediate
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused127b
					}
				}
			}
			break
		fused127b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 128: // mulFloats, shiftLeft
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused128b
					}
				}
			}
			break
		fused128b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 129: // mulFloats, addFloat
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused129b
					}
				}
			}
			break
		fused129b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 130: // mulFloats, mulFloat
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused130b
					}
				}
			}
			break
		fused130b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 131: // mulFloats, addFloats
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused131b
					}
				}
			}
			break
		fused131b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 132: // mulFloats, mulFloats
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused132b
					}
				}
			}
			break
		fused132b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 133: // mulFloats, load32
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused133b
					}
				}
			}
			break
		fused133b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 134: // mulFloats, load32Step
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused134b
					}
				}
			}
			break
		fused134b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 135: // mulFloats, load32Indexed
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused135b
					}
				}
			}
			break
		fused135b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 136: // mulFloats, load64
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused136b
					}
				}
			}
			break
		fused136b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 137: // mulFloats, load64Step
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused137b
					}
				}
			}
			break
		fused137b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 138: // mulFloats, store32
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused138b
					}
				}
			}
			break
		fused138b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 139: // mulFloats, store32Step
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused139b
					}
				}
			}
			break
		fused139b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 140: // mulFloats, store32Indexed
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused140b
					}
				}
			}
			break
		fused140b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 141: // mulFloats, store64
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused141b
					}
				}
			}
			break
		fused141b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 142: // mulFloats, store64Step
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused142b
					}
				}
			}
			break
		fused142b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 143: // mulFloats, branchDecrement
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused143b
					}
				}
			}
			break
		fused143b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 144: // mulFloats, repeatEnd
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused144b
					}
				}
			}
			break
		fused144b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 145: // mulFloats, jump
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused145b
					}
				}
			}
			break
		fused145b:
			o = o.nextFused()
			goto taken
		case firstFused + 146: // mulFloats, takeTurn
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused146b
					}
				}
			}
			break
		fused146b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 147: // load32, add
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused147b
				}
			}
			break
		fused147b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 148: // load32, addImmediate
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused148b
				}
			}
			break
		fused148b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 149: // load32, shiftLeft
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused149b
				}
			}
			break
		fused149b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 150: // load32, addFloat
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused150b
				}
			}
			break
		fused150b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 151: // load32, mulFloat
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused151b
				}
			}
			break
		fused151b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 152: // load32, addFloats
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused152b
				}
			}
			break
		fused152b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 153: // load32, mulFloats
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused153b
				}
			}
			break
		fused153b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 154: // load32, load32
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused154b
				}
			}
			break
		fused154b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 155: // load32, load32Step
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused155b
				}
			}
			break
		fused155b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 156: // load32, load32Indexed
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused156b
				}
			}
			break
		fused156b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 157: // load32, load64
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused157b
				}
			}
			break
		fused157b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 158: // load32, load64Step
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused158b
				}
			}
			break
		fused158b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 159: // load32, store32
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused159b
				}
			}
			break
		fused159b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 160: // load32, store32Step
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused160b
				}
			}
			break
		fused160b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 161: // load32, store32Indexed
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused161b
				}
			}
			break
		fused161b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 162: // load32, store64
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused162b
				}
			}
			break
		fused162b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 163: // load32, store64Step
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused163b
				}
			}
			break
		fused163b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 164: // load32, branchDecrement
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused164b
				}
			}
			break
		fused164b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 165: // load32, repeatEnd
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused165b
				}
			}
			break
		fused165b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 166: // load32, jump
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused166b
				}
			}
			break
		fused166b:
			o = o.nextFused()
			goto taken
		case firstFused + 167: // load32, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused167b
				}
			}
			break
		fused167b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 168: // load32Step, add
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused168b
				}
			}
			break
		fused168b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 169: // load32Step, addImmediate
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused169b
				}
			}
			break
		fused169b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 170: // load32Step, shiftLeft
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused170b
				}
			}
			break
		fused170b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 171: // load32Step, addFloat
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused171b
				}
			}
			break
		fused171b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 172: // load32Step, mulFloat
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused172b
				}
			}
			break
		fused172b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 173: // load32Step, addFloats
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused173b
				}
			}
			break
		fused173b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 174: // load32Step, mulFloats
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused174b
				}
			}
			break
		fused174b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 175: // load32Step, load32
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused175b
				}
			}
			break
		fused175b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 176: // load32Step, load32Step
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused176b
				}
			}
			break
		fused176b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 177: // load32Step, load32Indexed
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused177b
				}
			}
			break
		fused177b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 178: // load32Step, load64
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused178b
				}
			}
			break
		fused178b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 179: // load32Step, load64Step
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused179b
				}
			}
			break
		fused179b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 180: // load32Step, store32
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused180b
				}
			}
			break
		fused180b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 181: // load32Step, store32Step
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused181b
				}
			}
			break
		fused181b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 182: // load32Step, store32Indexed
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused182b
				}
			}
			break
		fused182b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 183: // load32Step, store64
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused183b
				}
			}
			break
		fused183b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 184: // load32Step, store64Step
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused184b
				}
			}
			break
		fused184b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 185: // load32Step, branchDecrement
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused185b
				}
			}
			break
		fused185b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 186: // load32Step, repeatEnd
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused186b
				}
			}
			break
		fused186b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 187: // load32Step, jump
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused187b
				}
			}
			break
		fused187b:
			o = o.nextFused()
			goto taken
		case firstFused + 188: // load32Step, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused188b
				}
			}
			break
		fused188b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 189: // load32Indexed, add
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused189b
				}
			}
			break
		fused189b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 190: // load32Indexed, addImmediate
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused190b
				}
			}
			break
		fused190b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 191: // load32Indexed, shiftLeft
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused191b
				}
			}
			break
		fused191b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 192: // load32Indexed, addFloat
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused192b
				}
			}
			break
		fused192b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 193: // load32Indexed, mulFloat
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused193b
				}
			}
			break
		fused193b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 194: // load32Indexed, addFloats
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused194b
				}
			}
			break
		fused194b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 195: // load32Indexed, mulFloats
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused195b
				}
			}
			break
		fused195b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 196: // load32Indexed, load32
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused196b
				}
			}
			break
		fused196b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 197: // load32Indexed, load32Step
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused197b
				}
			}
			break
		fused197b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 198: // load32Indexed, load32Indexed
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused198b
				}
			}
			break
		fused198b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 199: // load32Indexed, load64
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused199b
				}
			}
			break
		fused199b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 200: // load32Indexed, load64Step
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused200b
				}
			}
			break
		fused200b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 201: // load32Indexed, store32
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused201b
				}
			}
			break
		fused201b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 202: // load32Indexed, store32Step
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused202b
				}
			}
			break
		fused202b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 203: // load32Indexed, store32Indexed
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused203b
				}
			}
			break
		fused203b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 204: // load32Indexed, store64
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused204b
				}
			}
			break
		fused204b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 205: // load32Indexed, store64Step
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused205b
				}
			}
			break
		fused205b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 206: // load32Indexed, branchDecrement
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused206b
				}
			}
			break
		fused206b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 207: // load32Indexed, repeatEnd
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused207b
				}
			}
			break
		fused207b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 208: // load32Indexed, jump
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused208b
				}
			}
			break
		fused208b:
			o = o.nextFused()
			goto taken
		case firstFused + 209: // load32Indexed, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused209b
				}
			}
			break
		fused209b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 210: // load64, add
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused210b
				}
			}
			break
		fused210b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 211: // load64, addImmediate
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused211b
				}
			}
			break
		fused211b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 212: // load64, shiftLeft
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused212b
				}
			}
			break
		fused212b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 213: // load64, addFloat
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused213b
				}
			}
			break
		fused213b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 214: // load64, mulFloat
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused214b
				}
			}
			break
		fused214b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 215: // load64, addFloats
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused215b
				}
			}
			break
		fused215b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 216: // load64, mulFloats
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused216b
				}
			}
			break
		fused216b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 217: // load64, load32
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused217b
				}
			}
			break
		fused217b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 218: // load64, load32Step
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused218b
				}
			}
			break
		fused218b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 219: // load64, load32Indexed
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused219b
				}
			}
			break
		fused219b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 220: // load64, load64
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused220b
				}
			}
			break
		fused220b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 221: // load64, load64Step
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused221b
				}
			}
			break
		fused221b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 222: // load64, store32
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused222b
				}
			}
			break
		fused222b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 223: // load64, store32Step
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused223b
				}
			}
			break
		fused223b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 224: // load64, store32Indexed
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused224b
				}
			}
			break
		fused224b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 225: // load64, store64
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused225b
				}
			}
			break
		fused225b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 226: // load64, store64Step
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused226b
				}
			}
			break
		fused226b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 227: // load64, branchDecrement
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused227b
				}
			}
			break
		fused227b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 228: // load64, repeatEnd
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused228b
				}
			}
			break
		fused228b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 229: // load64, jump
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused229b
				}
			}
			break
		fused229b:
			o = o.nextFused()
			goto taken
		case firstFused + 230: // load64, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused230b
				}
			}
			break
		fused230b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 231: // load64Step, add
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused231b
				}
			}
			break
		fused231b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 232: // load64Step, addImmediate
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused232b
				}
			}
			break
		fused232b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 233: // load64Step, shiftLeft
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused233b
				}
			}
			break
		fused233b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 234: // load64Step, addFloat
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused234b
				}
			}
			break
		fused234b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 235: // load64Step, mulFloat
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused235b
				}
			}
			break
		fused235b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 236: // load64Step, addFloats
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused236b
				}
			}
			break
		fused236b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 237: // load64Step, mulFloats
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused237b
				}
			}
			break
		fused237b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 238: // load64Step, load32
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused238b
				}
			}
			break
		fused238b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 239: // load64Step, load32Step
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused239b
				}
			}
			break
		fused239b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 240: // load64Step, load32Indexed
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused240b
				}
			}
			break
		fused240b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 241: // load64Step, load64
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused241b
				}
			}
			break
		fused241b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 242: // load64Step, load64Step
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused242b
				}
			}
			break
		fused242b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 243: // load64Step, store32
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused243b
				}
			}
			break
		fused243b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 244: // load64Step, store32Step
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused244b
				}
			}
			break
		fused244b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 245: // load64Step, store32Indexed
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused245b
				}
			}
			break
		fused245b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 246: // load64Step, store64
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused246b
				}
			}
			break
		fused246b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 247: // load64Step, store64Step
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused247b
				}
			}
			break
		fused247b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 248: // load64Step, branchDecrement
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused248b
				}
			}
			break
		fused248b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 249: // load64Step, repeatEnd
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused249b
				}
			}
			break
		fused249b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 250: // load64Step, jump
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused250b
				}
			}
			break
		fused250b:
			o = o.nextFused()
			goto taken
		case firstFused + 251: // load64Step, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused251b
				}
			}
			break
		fused251b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 252: // store32, add
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused252b
				}
			}
			break
		fused252b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 253: // store32, addImmediate
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused253b
				}
			}
			break
		fused253b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 254: // store32, shiftLeft
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused254b
				}
			}
			break
		fused254b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 255: // store32, addFloat
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused255b
				}
			}
			break
		fused255b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 256: // store32, mulFloat
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused256b
				}
			}
			break
		fused256b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 257: // store32, addFloats
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused257b
				}
			}
			break
		fused257b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 258: // store32, mulFloats
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused258b
				}
			}
			break
		fused258b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 259: // store32, load32
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused259b
				}
			}
			break
		fused259b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 260: // store32, load32Step
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused260b
				}
			}
			break
		fused260b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 261: // store32, load32Indexed
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused261b
				}
			}
			break
		fused261b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 262: // store32, load64
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused262b
				}
			}
			break
		fused262b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 263: // store32, load64Step
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused263b
				}
			}
			break
		fused263b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 264: // store32, store32
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused264b
				}
			}
			break
		fused264b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 265: // store32, store32Step
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused265b
				}
			}
			break
		fused265b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 266: // store32, store32Indexed
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused266b
				}
			}
			break
		fused266b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 267: // store32, store64
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused267b
				}
			}
			break
		fused267b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 268: // store32, store64Step
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused268b
				}
			}
			break
		fused268b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 269: // store32, branchDecrement
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused269b
				}
			}
			break
		fused269b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 270: // store32, repeatEnd
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused270b
				}
			}
			break
		fused270b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 271: // store32, jump
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused271b
				}
			}
			break
		fused271b:
			o = o.nextFused()
			goto taken
		case firstFused + 272: // store32, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused272b
				}
			}
			break
		fused272b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 273: // store32Step, add
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused273b
				}
			}
			break
		fused273b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 274: // store32Step, addImmediate
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused274b
				}
			}
			break
		fused274b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 275: // store32Step, shiftLeft
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused275b
				}
			}
			break
		fused275b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 276: // store32Step, addFloat
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused276b
				}
			}
			break
		fused276b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 277: // store32Step, mulFloat
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused277b
				}
			}
			break
		fused277b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 278: // store32Step, addFloats
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused278b
				}
			}
			break
		fused278b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 279: // store32Step, mulFloats
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused279b
				}
			}
			break
		fused279b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 280: // store32Step, load32
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused280b
				}
			}
			break
		fused280b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 281: // store32Step, load32Step
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused281b
				}
			}
			break
		fused281b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 282: // store32Step, load32Indexed
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused282b
				}
			}
			break
		fused282b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 283: // store32Step, load64
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused283b
				}
			}
			break
		fused283b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 284: // store32Step, load64Step
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused284b
				}
			}
			break
		fused284b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 285: // store32Step, store32
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused285b
				}
			}
			break
		fused285b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 286: // store32Step, store32Step
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused286b
				}
			}
			break
		fused286b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 287: // store32Step, store32Indexed
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused287b
				}
			}
			break
		fused287b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 288: // store32Step, store64
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused288b
				}
			}
			break
		fused288b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 289: // store32Step, store64Step
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused289b
				}
			}
			break
		fused289b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 290: // store32Step, branchDecrement
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused290b
				}
			}
			break
		fused290b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 291: // store32Step, repeatEnd
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused291b
				}
			}
			break
		fused291b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 292: // store32Step, jump
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused292b
				}
			}
			break
		fused292b:
			o = o.nextFused()
			goto taken
		case firstFused + 293: // store32Step, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused293b
				}
			}
			break
		fused293b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 294: // store32Indexed, add
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused294b
				}
			}
			break
		fused294b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 295: // store32Indexed, addImmediate
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused295b
				}
			}
			break
		fused295b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 296: // store32Indexed, shiftLeft
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused296b
				}
			}
			break
		fused296b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 297: // store32Indexed, addFloat
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused297b
				}
			}
			break
		fused297b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 298: // store32Indexed, mulFloat
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused298b
				}
			}
			break
		fused298b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 299: // store32Indexed, addFloats
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused299b
				}
			}
			break
		fused299b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 300: // store32Indexed, mulFloats
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused300b
				}
			}
			break
		fused300b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 301: // store32Indexed, load32
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused301b
				}
			}
			break
		fused301b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 302: // store32Indexed, load32Step
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused302b
				}
			}
			break
		fused302b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 303: // store32Indexed, load32Indexed
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused303b
				}
			}
			break
		fused303b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 304: // store32Indexed, load64
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused304b
				}
			}
			break
		fused304b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 305: // store32Indexed, load64Step
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused305b
				}
			}
			break
		fused305b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 306: // store32Indexed, store32
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused306b
				}
			}
			break
		fused306b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 307: // store32Indexed, store32Step
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused307b
				}
			}
			break
		fused307b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 308: // store32Indexed, store32Indexed
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused308b
				}
			}
			break
		fused308b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 309: // store32Indexed, store64
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused309b
				}
			}
			break
		fused309b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 310: // store32Indexed, store64Step
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused310b
				}
			}
			break
		fused310b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 311: // store32Indexed, branchDecrement
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused311b
				}
			}
			break
		fused311b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 312: // store32Indexed, repeatEnd
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused312b
				}
			}
			break
		fused312b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 313: // store32Indexed, jump
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused313b
				}
			}
			break
		fused313b:
			o = o.nextFused()
			goto taken
		case firstFused + 314: // store32Indexed, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused314b
				}
			}
			break
		fused314b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 315: // store64, add
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused315b
				}
			}
			break
		fused315b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 316: // store64, addImmediate
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused316b
				}
			}
			break
		fused316b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 317: // store64, shiftLeft
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused317b
				}
			}
			break
		fused317b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 318: // store64, addFloat
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused318b
				}
			}
			break
		fused318b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 319: // store64, mulFloat
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused319b
				}
			}
			break
		fused319b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 320: // store64, addFloats
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused320b
				}
			}
			break
		fused320b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 321: // store64, mulFloats
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused321b
				}
			}
			break
		fused321b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 322: // store64, load32
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused322b
				}
			}
			break
		fused322b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 323: // store64, load32Step
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused323b
				}
			}
			break
		fused323b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 324: // store64, load32Indexed
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused324b
				}
			}
			break
		fused324b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 325: // store64, load64
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused325b
				}
			}
			break
		fused325b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 326: // store64, load64Step
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused326b
				}
			}
			break
		fused326b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 327: // store64, store32
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused327b
				}
			}
			break
		fused327b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 328: // store64, store32Step
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused328b
				}
			}
			break
		fused328b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 329: // store64, store32Indexed
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused329b
				}
			}
			break
		fused329b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 330: // store64, store64
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused330b
				}
			}
			break
		fused330b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 331: // store64, store64Step
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused331b
				}
			}
			break
		fused331b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 332: // store64, branchDecrement
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused332b
				}
			}
			break
		fused332b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 333: // store64, repeatEnd
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused333b
				}
			}
			break
		fused333b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 334: // store64, jump
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused334b
				}
			}
			break
		fused334b:
			o = o.nextFused()
			goto taken
		case firstFused + 335: // store64, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused335b
				}
			}
			break
		fused335b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 336: // store64Step, add
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused336b
				}
			}
			break
		fused336b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			continue
		case firstFused + 337: // store64Step, addImmediate
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused337b
				}
			}
			break
		fused337b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			continue
		case firstFused + 338: // store64Step, shiftLeft
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused338b
				}
			}
			break
		fused338b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			continue
		case firstFused + 339: // store64Step, addFloat
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused339b
				}
			}
			break
		fused339b:
			o = o.nextFused()
			if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
				w.r[o.d] = sum
				continue
			}
		case firstFused + 340: // store64Step, mulFloat
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused340b
				}
			}
			break
		fused340b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			product := math.Float32bits(single(x) * single(y))
			if isNormal(product) && haveExponents(x, y) || isZero(product) {
				w.r[o.d] = product
				continue
			}
		case firstFused + 341: // store64Step, addFloats
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused341b
				}
			}
			break
		fused341b:
			o = o.nextFused()
			y := o.y
			low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
			high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
			if isPlainSum(low) && isPlainSum(high) {
				*w.pairAt(o.d) = join(low, high)
				continue
			}
		case firstFused + 342: // store64Step, mulFloats
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused342b
				}
			}
			break
		fused342b:
			o = o.nextFused()
			x := w.r[o.x]
			y := w.r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
				x = w.r[o.w]
				y = w.r[upper(o.y)]
				if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case firstFused + 343: // store64Step, load32
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused343b
				}
			}
			break
		fused343b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 344: // store64Step, load32Step
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused344b
				}
			}
			break
		fused344b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				w.r[x] = address + o.stride
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 345: // store64Step, load32Indexed
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused345b
				}
			}
			break
		fused345b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				w.r[o.stepped] = w.advanced(o, 4)
				w.r[o.d] = *memory.word(address)
				continue
			}
		case firstFused + 346: // store64Step, load64
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused346b
				}
			}
			break
		fused346b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 347: // store64Step, load64Step
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused347b
				}
			}
			break
		fused347b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				w.r[x] = address + o.stride
				*w.pairAt(o.d) = *memory.doubleWord(address)
				continue
			}
		case firstFused + 348: // store64Step, store32
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused348b
				}
			}
			break
		fused348b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				continue
			}
		case firstFused + 349: // store64Step, store32Step
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused349b
				}
			}
			break
		fused349b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 350: // store64Step, store32Indexed
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused350b
				}
			}
			break
		fused350b:
			o = o.nextFused()
			if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
				*memory.word(address) = w.r[o.d]
				w.r[o.stepped] = w.advanced(o, 4)
				continue
			}
		case firstFused + 351: // store64Step, store64
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused351b
				}
			}
			break
		fused351b:
			o = o.nextFused()
			if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				continue
			}
		case firstFused + 352: // store64Step, store64Step
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused352b
				}
			}
			break
		fused352b:
			o = o.nextFused()
			x := o.x
			if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[x] = address + o.stride
				continue
			}
		case firstFused + 353: // store64Step, branchDecrement
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused353b
				}
			}
			break
		fused353b:
			o = o.nextFused()
			if count := w.r[o.x]; count != 0 {
				w.r[o.d] = count - 1
				goto taken
			}
			continue
		case firstFused + 354: // store64Step, repeatEnd
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused354b
				}
			}
			break
		fused354b:
			o = o.nextFused()
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue
		case firstFused + 355: // store64Step, jump
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused355b
				}
			}
			break
		fused355b:
			o = o.nextFused()
			goto taken
		case firstFused + 356: // store64Step, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused356b
				}
			}
			break
		fused356b:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 357: // load32, add, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused357b
				}
			}
			break
		fused357b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 358: // load32, addImmediate, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused358b
				}
			}
			break
		fused358b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 359: // load32, shiftLeft, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused359b
				}
			}
			break
		fused359b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 360: // load32, addFloat, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused360b
				}
			}
			break
		fused360b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused360c
				}
			}
			break
		fused360c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 361: // load32, mulFloat, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused361b
				}
			}
			break
		fused361b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused361c
				}
			}
			break
		fused361c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 362: // load32, addFloats, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused362b
				}
			}
			break
		fused362b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused362c
				}
			}
			break
		fused362c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 363: // load32, mulFloats, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused363b
				}
			}
			break
		fused363b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused363c
					}
				}
			}
			break
		fused363c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 364: // load32Step, add, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused364b
				}
			}
			break
		fused364b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 365: // load32Step, addImmediate, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused365b
				}
			}
			break
		fused365b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 366: // load32Step, shiftLeft, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused366b
				}
			}
			break
		fused366b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 367: // load32Step, addFloat, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused367b
				}
			}
			break
		fused367b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused367c
				}
			}
			break
		fused367c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 368: // load32Step, mulFloat, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused368b
				}
			}
			break
		fused368b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused368c
				}
			}
			break
		fused368c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 369: // load32Step, addFloats, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused369b
				}
			}
			break
		fused369b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused369c
				}
			}
			break
		fused369c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 370: // load32Step, mulFloats, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					w.r[x] = address + o.stride
					w.r[o.d] = *memory.word(address)
					goto fused370b
				}
			}
			break
		fused370b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused370c
					}
				}
			}
			break
		fused370c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 371: // load32Indexed, add, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused371b
				}
			}
			break
		fused371b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 372: // load32Indexed, addImmediate, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused372b
				}
			}
			break
		fused372b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 373: // load32Indexed, shiftLeft, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused373b
				}
			}
			break
		fused373b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 374: // load32Indexed, addFloat, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused374b
				}
			}
			break
		fused374b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused374c
				}
			}
			break
		fused374c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 375: // load32Indexed, mulFloat, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused375b
				}
			}
			break
		fused375b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused375c
				}
			}
			break
		fused375c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 376: // load32Indexed, addFloats, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused376b
				}
			}
			break
		fused376b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused376c
				}
			}
			break
		fused376c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 377: // load32Indexed, mulFloats, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused377b
				}
			}
			break
		fused377b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused377c
					}
				}
			}
			break
		fused377c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 378: // load64, add, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused378b
				}
			}
			break
		fused378b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 379: // load64, addImmediate, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused379b
				}
			}
			break
		fused379b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 380: // load64, shiftLeft, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused380b
				}
			}
			break
		fused380b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 381: // load64, addFloat, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused381b
				}
			}
			break
		fused381b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused381c
				}
			}
			break
		fused381c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 382: // load64, mulFloat, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused382b
				}
			}
			break
		fused382b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused382c
				}
			}
			break
		fused382c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 383: // load64, addFloats, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused383b
				}
			}
			break
		fused383b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused383c
				}
			}
			break
		fused383c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 384: // load64, mulFloats, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused384b
				}
			}
			break
		fused384b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused384c
					}
				}
			}
			break
		fused384c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 385: // load64Step, add, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused385b
				}
			}
			break
		fused385b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 386: // load64Step, addImmediate, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused386b
				}
			}
			break
		fused386b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 387: // load64Step, shiftLeft, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused387b
				}
			}
			break
		fused387b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 388: // load64Step, addFloat, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused388b
				}
			}
			break
		fused388b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused388c
				}
			}
			break
		fused388c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 389: // load64Step, mulFloat, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused389b
				}
			}
			break
		fused389b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused389c
				}
			}
			break
		fused389c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 390: // load64Step, addFloats, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused390b
				}
			}
			break
		fused390b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused390c
				}
			}
			break
		fused390c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 391: // load64Step, mulFloats, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					w.r[x] = address + o.stride
					*w.pairAt(o.d) = *memory.doubleWord(address)
					goto fused391b
				}
			}
			break
		fused391b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused391c
					}
				}
			}
			break
		fused391c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 392: // store32, add, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused392b
				}
			}
			break
		fused392b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 393: // store32, addImmediate, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused393b
				}
			}
			break
		fused393b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 394: // store32, shiftLeft, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused394b
				}
			}
			break
		fused394b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 395: // store32, addFloat, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused395b
				}
			}
			break
		fused395b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused395c
				}
			}
			break
		fused395c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 396: // store32, mulFloat, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused396b
				}
			}
			break
		fused396b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused396c
				}
			}
			break
		fused396c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 397: // store32, addFloats, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused397b
				}
			}
			break
		fused397b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused397c
				}
			}
			break
		fused397c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 398: // store32, mulFloats, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					goto fused398b
				}
			}
			break
		fused398b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused398c
					}
				}
			}
			break
		fused398c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 399: // store32Step, add, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused399b
				}
			}
			break
		fused399b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 400: // store32Step, addImmediate, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused400b
				}
			}
			break
		fused400b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 401: // store32Step, shiftLeft, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused401b
				}
			}
			break
		fused401b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 402: // store32Step, addFloat, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused402b
				}
			}
			break
		fused402b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused402c
				}
			}
			break
		fused402c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 403: // store32Step, mulFloat, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused403b
				}
			}
			break
		fused403b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused403c
				}
			}
			break
		fused403c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 404: // store32Step, addFloats, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused404b
				}
			}
			break
		fused404b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused404c
				}
			}
			break
		fused404c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 405: // store32Step, mulFloats, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[x] = address + o.stride
					goto fused405b
				}
			}
			break
		fused405b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused405c
					}
				}
			}
			break
		fused405c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 406: // store32Indexed, add, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused406b
				}
			}
			break
		fused406b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 407: // store32Indexed, addImmediate, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused407b
				}
			}
			break
		fused407b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 408: // store32Indexed, shiftLeft, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused408b
				}
			}
			break
		fused408b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 409: // store32Indexed, addFloat, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused409b
				}
			}
			break
		fused409b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused409c
				}
			}
			break
		fused409c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 410: // store32Indexed, mulFloat, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused410b
				}
			}
			break
		fused410b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused410c
				}
			}
			break
		fused410c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 411: // store32Indexed, addFloats, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused411b
				}
			}
			break
		fused411b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused411c
				}
			}
			break
		fused411c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 412: // store32Indexed, mulFloats, takeTurn
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					*memory.word(address) = w.r[o.d]
					w.r[o.stepped] = w.advanced(o, 4)
					goto fused412b
				}
			}
			break
		fused412b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused412c
					}
				}
			}
			break
		fused412c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 413: // store64, add, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused413b
				}
			}
			break
		fused413b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 414: // store64, addImmediate, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused414b
				}
			}
			break
		fused414b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 415: // store64, shiftLeft, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused415b
				}
			}
			break
		fused415b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 416: // store64, addFloat, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused416b
				}
			}
			break
		fused416b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused416c
				}
			}
			break
		fused416c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 417: // store64, mulFloat, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused417b
				}
			}
			break
		fused417b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused417c
				}
			}
			break
		fused417c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 418: // store64, addFloats, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused418b
				}
			}
			break
		fused418b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused418c
				}
			}
			break
		fused418c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 419: // store64, mulFloats, takeTurn
			{
				if address := w.r[o.x] + o.imm; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					goto fused419b
				}
			}
			break
		fused419b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused419c
					}
				}
			}
			break
		fused419c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 420: // store64Step, add, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused420b
				}
			}
			break
		fused420b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + w.r[o.y] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 421: // store64Step, addImmediate, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused421b
				}
			}
			break
		fused421b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 422: // store64Step, shiftLeft, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused422b
				}
			}
			break
		fused422b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] << ((w.r[o.y] + o.imm) & 31)
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 423: // store64Step, addFloat, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused423b
				}
			}
			break
		fused423b:
			o = o.nextFused()
			{
				if sum := math.Float32bits(w.floats()[o.x] + w.floats()[o.y]); isPlainSum(sum) {
					w.r[o.d] = sum
					goto fused423c
				}
			}
			break
		fused423c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 424: // store64Step, mulFloat, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused424b
				}
			}
			break
		fused424b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				product := math.Float32bits(single(x) * single(y))
				if isNormal(product) && haveExponents(x, y) || isZero(product) {
					w.r[o.d] = product
					goto fused424c
				}
			}
			break
		fused424c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 425: // store64Step, addFloats, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused425b
				}
			}
			break
		fused425b:
			o = o.nextFused()
			{
				y := o.y
				low := math.Float32bits(w.floats()[o.x] + w.floats()[y])
				high := math.Float32bits(w.floats()[o.w] + w.floats()[upper(y)])
				if isPlainSum(low) && isPlainSum(high) {
					*w.pairAt(o.d) = join(low, high)
					goto fused425c
				}
			}
			break
		fused425c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 426: // store64Step, mulFloats, takeTurn
			{
				x := o.x
				if address := w.r[x]; w.doubleWords[o.slot].holds(address, 3) {
					d := o.d
					*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
					w.r[x] = address + o.stride
					goto fused426b
				}
			}
			break
		fused426b:
			o = o.nextFused()
			{
				x := w.r[o.x]
				y := w.r[o.y]
				if low := math.Float32bits(single(x) * single(y)); isNormal(low) && haveExponents(x, y) || isZero(low) {
					x = w.r[o.w]
					y = w.r[upper(o.y)]
					if high := math.Float32bits(single(x) * single(y)); isNormal(high) && haveExponents(x, y) || isZero(high) {
						*w.pairAt(o.d) = join(low, high)
						goto fused426c
					}
				}
			}
			break
		fused426c:
			o = o.nextFused()
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			w.resume = next
			w.origin = origin
			if w.turn < w.ahead.turn {
				goto outOfOrder
			}
			w = w.behind // w becomes the last in the queue, so the ring is still in order
			goto resume
		case firstFused + 427: // and, branchZero
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 428: // and, branchNotZero
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 429: // equal, branchZero
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 430: // equal, branchNotZero
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 431: // lessUnsigned, branchZero
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 432: // lessUnsigned, branchNotZero
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 433: // lessSigned, branchZero
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 434: // lessSigned, branchNotZero
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 435: // addImmediate, and, branchZero
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 436: // addImmediate, and, branchNotZero
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 437: // addImmediate, equal, branchZero
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 438: // addImmediate, equal, branchNotZero
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 439: // addImmediate, lessUnsigned, branchZero
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 440: // addImmediate, lessUnsigned, branchNotZero
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 441: // addImmediate, lessSigned, branchZero
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 442: // addImmediate, lessSigned, branchNotZero
			w.r[o.d] = w.r[o.x] + o.imm
			o = o.nextFused()
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 443: // load32, and, branchZero
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused443b
				}
			}
			break
		fused443b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 444: // load32, and, branchNotZero
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused444b
				}
			}
			break
		fused444b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 445: // load32, equal, branchZero
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused445b
				}
			}
			break
		fused445b:
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 446: // load32, equal, branchNotZero
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused446b
				}
			}
			break
		fused446b:
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 447: // load32, lessUnsigned, branchZero
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused447b
				}
			}
			break
		fused447b:
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 448: // load32, lessUnsigned, branchNotZero
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused448b
				}
			}
			break
		fused448b:
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 449: // load32, lessSigned, branchZero
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused449b
				}
			}
			break
		fused449b:
			o = o.nextFused()
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 450: // load32, lessSigned, branchNotZero
			{
				if address := w.r[o.x] + o.imm; w.words[o.slot].holds(address, 2) {
					w.r[o.d] = *memory.word(address)
					goto fused450b
				}
			}
			break
		fused450b:
			o = o.nextFused()
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 451: // load32Indexed, and, branchZero
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused451b
				}
			}
			break
		fused451b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 452: // load32Indexed, and, branchNotZero
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused452b
				}
			}
			break
		fused452b:
			o = o.nextFused()
			w.r[o.d] = w.r[o.x] & (w.r[o.y] + o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 453: // load32Indexed, equal, branchZero
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused453b
				}
			}
			break
		fused453b:
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 454: // load32Indexed, equal, branchNotZero
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused454b
				}
			}
			break
		fused454b:
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] == w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 455: // load32Indexed, lessUnsigned, branchZero
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused455b
				}
			}
			break
		fused455b:
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 456: // load32Indexed, lessUnsigned, branchNotZero
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused456b
				}
			}
			break
		fused456b:
			o = o.nextFused()
			w.r[o.d] = bit(w.r[o.x] < w.r[o.y]+o.imm)
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		case firstFused + 457: // load32Indexed, lessSigned, branchZero
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused457b
				}
			}
			break
		fused457b:
			o = o.nextFused()
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			o = o.nextFused()
			if w.r[o.x] == 0 {
				goto taken
			}
			continue
		case firstFused + 458: // load32Indexed, lessSigned, branchNotZero
			{
				if address := w.base(o) + w.offset(o, 4); w.words[o.slot].holds(address, 2) {
					w.r[o.stepped] = w.advanced(o, 4)
					w.r[o.d] = *memory.word(address)
					goto fused458b
				}
			}
			break
		fused458b:
			o = o.nextFused()
			w.r[o.d] = bit(int32(w.r[o.x]) < int32(w.r[o.y]+o.imm))
			o = o.nextFused()
			if w.r[o.x] != 0 {
				goto taken
			}
			continue
		}
		w.resume = o
		w.origin = origin
		return w, true

	outOfOrder: // move w from the head of the queue to the place for its turn, unless it is still the earliest
		if head := w.behind; head.turn < w.turn {
			w.ahead.linkTo(head)
			place := w.ahead
			for place.turn > w.turn {
				place = place.ahead
			}
			w.linkTo(place.behind)
			place.linkTo(w)
			w = head
		}
		goto resume

	taken:
		next = o.target
	jumped:
		clock := origin + int64(o.issuesAfter)
		origin = clock - int64(next.issuesBefore)
		if clock < quietUntil {
			continue
		}
		if p := w.profile; p != nil {
			p.runDeltas[o.index+1]--
			p.runDeltas[next.index]++
		}
		if clock >= w.scheduler.deadline {
			w.resume = next
			w.origin = origin
			return w, false
		}
	}
}
