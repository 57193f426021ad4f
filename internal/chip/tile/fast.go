package tile

import "math/bits"

// runFast runs the common cases of the common instructions, from w.resume on. It stops at an op that needs runSlow, or
// at the first jump once the clock has reached the scheduler's deadline. It returns the worker that has stopped, which
// in a MultiVertex may be a different one. Until the clock quietUntil, a jump neither ends the turn nor has to be counted.
//
// It is one long function, so that its variables stay in the host's registers. Its speed is limited by the host's loads,
// which is why some cases copy a field of the op before they use it twice. It is also a third slower if the few
// instructions that choose a case straddle two cache lines, so the Makefile aligns functions to 64 bytes. After a change,
// compare make bench ONLY=tile.
func runFast(w *worker, quietUntil int64) (stopped *worker, needsSlowPath bool) {
	memory := w.tile.view()
resume:
	next := w.resume
	origin := w.origin
	for {
		o := next
		next = o.following()

		// A case uses continue when the op is done, and goto for a jump. A case that reaches its end has changed nothing,
		// and leaves the op to runSlow.
		switch o.code {
		case slow, wrongThread:
		case add:
			w.r[o.d] = plus(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case addImmediate:
			w.r[o.d] = plus(w.r[o.x], o.imm)
			continue
		case sub:
			w.r[o.d] = minus(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case subFrom:
			w.r[o.d] = takenFrom(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case mul:
			w.r[o.d] = times(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case and:
			w.r[o.d] = bitsOfBoth(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case andNot:
			w.r[o.d] = bitsOfFirstOnly(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case or:
			w.r[o.d] = bitsOfEither(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case xor:
			w.r[o.d] = bitsOfOne(w.r[o.x], w.r[o.y])
			continue
		case shiftLeft:
			w.r[o.d] = shiftedLeft(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case shiftRight:
			w.r[o.d] = shiftedRight(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case shiftRightSigned:
			w.r[o.d] = shiftedWithSign(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case equal:
			w.r[o.d] = isEqual(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case notEqual:
			w.r[o.d] = isNotEqual(w.r[o.x], w.r[o.y])
			continue
		case lessUnsigned:
			w.r[o.d] = isLessUnsigned(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case lessSigned:
			w.r[o.d] = isLessSigned(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case minimum:
			w.r[o.d] = lesser(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case maximum:
			w.r[o.d] = greater(w.r[o.x], w.r[o.y]+o.imm)
			continue
		case moveIf:
			w.r[o.d] = chosen(w.r[o.x], w.r[o.y], w.r[o.z])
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
			if address := w.address(o, bytes); w.words[o.slot].holds(address&^(4-bytes), 2) {
				w.r[o.stepped] = w.advanced(o, bytes)
				w.r[o.d] = o.extend(*memory.word(address &^ 3), address)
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
			if address := w.address(o, 4); w.words[o.slot].holds(address, 2) {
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
			if address := w.address(o, 8); w.doubleWords[o.slot].holds(address, 3) {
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
			if address := w.address(o, 4); w.words[o.slot].holds(address, 2) {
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
			if address := w.address(o, 8); w.doubleWords[o.slot].holds(address, 3) {
				d := o.d
				*memory.doubleWord(address) = join(w.r[d], w.r[upper(d)])
				w.r[o.stepped] = w.advanced(o, 8)
				continue
			}

		case takeTurn:
			w.resume = next
			w.origin = origin
			w.turn = w.turnAt(origin + int64(o.issuesBefore))
			if w.turn < w.ahead.turn {
				w = w.waitForTurn()
			} else { // it becomes the last in the queue, so the ring is still in order
				w = w.behind
			}
			goto resume
		case watch:
			if w.watched&o.touches == 0 {
				continue
			}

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

		case compute:
			// Reloading these after the call saves every other case from spilling them.
			w.resume = o
			w.origin = origin
			value := o.function(&w.floatUnit, join(w.r[o.x], w.r[o.w]), join(w.r[o.y], w.r[o.z]))
			o = w.resume
			next = o.following()
			origin = w.origin
			if w.raised == 0 {
				w.r[o.d] = uint32(value)
				w.r[o.e] = uint32(value >> 32)
				continue
			}
		case compareFloat:
			if mask, ok := hostComparison(flushed(w.r[o.x]), flushed(w.r[o.y]), o.imm); ok {
				w.r[o.d] = mask
				continue
			}
		case addFloat:
			if sum, ok := hostSum(w.floats()[o.x], w.floats()[o.y]); ok {
				w.r[o.d] = sum
				continue
			}
		case subFloat:
			if difference, ok := hostDifference(w.floats()[o.x], w.floats()[o.y]); ok {
				w.r[o.d] = difference
				continue
			}
		case mulFloat:
			if product, ok := hostProduct(w.r[o.x], w.r[o.y]); ok {
				w.r[o.d] = product
				continue
			}
		case divFloat:
			if quotient, ok := hostQuotient(w.r[o.x], w.r[o.y]); ok {
				w.r[o.d] = quotient
				continue
			}
		case minMaxFloat:
			if least, ok := hostMinimum(w.r[o.x], w.r[o.y], o.imm); ok {
				w.r[o.d] = least
				continue
			}
		case addFloats:
			if low, ok := hostSum(w.floats()[o.x], w.floats()[o.y]); ok {
				if high, ok := hostSum(w.floats()[o.w], w.floats()[o.z]); ok {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case subFloats:
			if low, ok := hostDifference(w.floats()[o.x], w.floats()[o.y]); ok {
				if high, ok := hostDifference(w.floats()[o.w], w.floats()[o.z]); ok {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case mulFloats:
			if low, ok := hostProduct(w.r[o.x], w.r[o.y]); ok {
				if high, ok := hostProduct(w.r[o.w], w.r[o.z]); ok {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}
		case minMaxFloats:
			if low, ok := hostMinimum(w.r[o.x], w.r[o.y], o.imm); ok {
				if high, ok := hostMinimum(w.r[o.w], w.r[o.z], o.imm); ok {
					*w.pairAt(o.d) = join(low, high)
					continue
				}
			}

		default: // a host predicts these few comparisons better than the jump that chooses among the other cases
			switch {
			case o.code == branchDecrement:
				if count := w.r[o.x]; count != 0 {
					w.r[o.d] = count - 1
					goto taken
				}
			case o.code == repeatEnd:
				if w.repeat != 0 {
					w.repeat--
					goto taken
				}
			case o.code == branchNotZero:
				if w.r[o.x] != 0 {
					goto taken
				}
			case w.r[o.x] == 0: // branchZero
				goto taken
			}
			continue
		}
		w.resume = o
		w.origin = origin
		return w, true

	taken:
		next = o.target
	jumped:
		w.jumps.add(o.index, next.index)
		clock := origin + int64(o.issuesAfter)
		origin = clock - int64(next.issuesBefore)
		if clock < quietUntil {
			continue
		}
		if p := w.profile; p != nil {
			p.runDeltas[o.index+1] -= p.tiles
			p.runDeltas[next.index] += p.tiles
		}
		if clock >= w.scheduler.deadline {
			w.resume = next
			w.origin = origin
			return w, false
		}
	}
}

// address returns the address that a load or store of that size is about to use.
func (w *worker) address(o *op, bytes uint32) uint32 {
	return w.r[o.x] + w.r[o.y] + w.r[o.z]*bytes + o.imm
}

// advanced returns the new value of the register that a load or store steps.
func (w *worker) advanced(o *op, bytes uint32) uint32 {
	return w.r[o.w] + w.r[o.strideRegister]*bytes + o.stride
}
