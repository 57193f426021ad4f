//go:build unfused

package tile

import (
	"math"
	"math/bits"
)

// fusedSequences lists what the cases from firstFused on run. The fuse command writes a copy of this file that has such
// cases. That copy is the one that is built, unless the tag unfused is set.
var fusedSequences = []sequence{}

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
