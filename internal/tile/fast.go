package tile

import "math"

// runFast runs the common cases of the common instructions. It returns true at an op that needs runSlow, and false
// at the first jump after the worker's turn has ended.
//
// It is one long function with almost no calls, so that its variables stay in the host's registers.
func (w *worker) runFast() (needsSlowPath bool) {
	next := w.tile.program.ops[w.pc]
	pages := w.tile.pages
	r := &w.r
	_ = pages[0] // one check for nil, in place of one for each access
	// The turn ends at the op whose issuesBefore reaches turnLimit. Each jump adjusts the limit.
	turnLimit := w.turnEnd - w.clock + int64(next.issuesBefore)
	for {
		o := next
		next = o.next

		// A case uses continue when the op is done, and goto for a jump. A case that reaches its end has changed nothing,
		// and leaves the op to runSlow.
		switch o.code {
		case add:
			r[o.d] = r[o.x] + r[o.y] + o.imm
			continue
		case sub:
			r[o.d] = r[o.x] - r[o.y] - o.imm
			continue
		case subFrom:
			r[o.d] = o.imm - r[o.y]
			continue
		case mul:
			r[o.d] = r[o.x] * (r[o.y] + o.imm)
			continue
		case and:
			r[o.d] = r[o.x] & (r[o.y] + o.imm)
			continue
		case andNot:
			r[o.d] = r[o.x] &^ (r[o.y] + o.imm)
			continue
		case or:
			r[o.d] = r[o.x] | (r[o.y] + o.imm)
			continue
		case xor:
			r[o.d] = r[o.x] ^ r[o.y]
			continue
		case shiftLeft:
			r[o.d] = r[o.x] << ((r[o.y] + o.imm) & 31)
			continue
		case shiftRight:
			r[o.d] = r[o.x] >> ((r[o.y] + o.imm) & 31)
			continue
		case shiftRightSigned:
			r[o.d] = uint32(int32(r[o.x]) >> ((r[o.y] + o.imm) & 31))
			continue
		case equal:
			r[o.d] = bit(r[o.x] == r[o.y]+o.imm)
			continue
		case notEqual:
			r[o.d] = bit(r[o.x] != r[o.y])
			continue
		case lessUnsigned:
			r[o.d] = bit(r[o.x] < r[o.y]+o.imm)
			continue
		case lessSigned:
			r[o.d] = bit(int32(r[o.x]) < int32(r[o.y]+o.imm))
			continue
		case minimum:
			r[o.d] = uint32(min(int32(r[o.x]), int32(r[o.y]+o.imm)))
			continue
		case maximum:
			r[o.d] = uint32(max(int32(r[o.x]), int32(r[o.y]+o.imm)))
			continue
		case moveIf:
			if r[o.x] != 0 {
				r[o.d] = r[o.y]
			}
			continue
		case move64:
			low := r[o.x]
			high := r[o.w]
			r[o.d] = low
			r[o.e] = high
			continue
		case growStack:
			if pointer := r[o.x] + o.imm; w.stackTop-pointer <= w.tile.program.stackBytes {
				r[o.d] = pointer
				continue
			}

		case load8, load8Signed, load16, load16Signed, load16Twice:
			address := w.address(o)
			if p := pages.find(address); p != nil && isAligned(address, 1+uint32(o.shift)) {
				if o.steps {
					r[o.w] = r[o.y] + (r[o.z]+o.imm)<<(o.shift&1)
				}
				r[o.d] = extend(o.code, p.load32(address)>>(address%4*8))
				continue
			}
		case load32:
			address := r[o.x] + r[o.y] + (r[o.z]+o.imm)*4
			if p := pages.find(address); p != nil && isAligned(address, 4) {
				r[o.d] = p.load32(address)
				continue
			}
		case load32Step:
			address := r[o.x] + r[o.y]
			if p := pages.find(address); p != nil && isAligned(address, 4) {
				r[o.w] = r[o.y] + (r[o.z]+o.imm)*4
				r[o.d] = p.load32(address)
				continue
			}
		case load64:
			address := r[o.x] + r[o.y] + (r[o.z]+o.imm)*8
			if p := pages.find(address); p != nil && isAligned(address, 8) {
				r[o.d], r[o.e] = p.load64(address)
				continue
			}
		case load64Step:
			address := r[o.x] + r[o.y]
			if p := pages.find(address); p != nil && isAligned(address, 8) {
				r[o.w] = r[o.y] + (r[o.z]+o.imm)*8
				r[o.d], r[o.e] = p.load64(address)
				continue
			}
		case store32:
			address := r[o.x] + r[o.y] + (r[o.z]+o.imm)*4
			if p := pages.find(address); p != nil && isAligned(address, 4) {
				p.store32(address, r[o.d])
				continue
			}
		case store32Step:
			address := r[o.x] + r[o.y]
			if p := pages.find(address); p != nil && isAligned(address, 4) {
				p.store32(address, r[o.d])
				r[o.w] = r[o.y] + (r[o.z]+o.imm)*4
				continue
			}
		case store64:
			address := r[o.x] + r[o.y] + (r[o.z]+o.imm)*8
			if p := pages.find(address); p != nil && isAligned(address, 8) {
				p.store64(address, r[o.d], r[o.e])
				continue
			}
		case store64Step:
			address := r[o.x] + r[o.y]
			if p := pages.find(address); p != nil && isAligned(address, 8) {
				p.store64(address, r[o.d], r[o.e])
				r[o.w] = r[o.y] + (r[o.z]+o.imm)*8
				continue
			}

		case branchZero:
			if r[o.x] == 0 {
				goto taken
			}
			continue
		case branchNotZero:
			if r[o.x] != 0 {
				goto taken
			}
			continue
		case branchNegative:
			if int32(r[o.x]) < 0 {
				goto taken
			}
			continue
		case branchPositive:
			if int32(r[o.x]) >= 0 {
				goto taken
			}
			continue
		case branchDecrement:
			if count := r[o.x]; count != 0 {
				r[o.d] = count - 1
				goto taken
			}
			continue
		case jump:
			goto taken
		case jumpIndirect:
			if i := w.tile.program.find(r[o.x]); i != noInstruction {
				next = w.tile.program.ops[i]
				goto jumped
			}
		case call:
			r[o.d] = o.imm
			goto taken
		case repeatStart:
			count := r[o.x] + o.imm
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
			value := o.function(&w.floatUnit, w.pair(o.x, o.w), w.pair(o.y, o.z))
			if w.raised == 0 {
				r[o.d] = uint32(value)
				r[o.e] = uint32(value >> 32)
				continue
			}
		case compareFloat:
			x := single(flushSubnormal(r[o.x]))
			y := single(flushSubnormal(r[o.y]))
			if x <= y || x > y { // neither is a NaN
				r[o.d] = -(o.imm >> (bit(x >= y) + bit(x > y)) & 1)
				continue
			}
		case addFloat:
			if sum := math.Float32bits(single(r[o.x]) + single(r[o.y])); isPlainSum(sum) {
				r[o.d] = sum
				continue
			}
		case subFloat:
			if sum := math.Float32bits(single(r[o.x]) - single(r[o.y])); isPlainSum(sum) {
				r[o.d] = sum
				continue
			}
		case mulFloat:
			x := r[o.x]
			y := r[o.y]
			if product := math.Float32bits(single(x) * single(y)); isPlainProduct(product, x, y) {
				r[o.d] = product
				continue
			}
		case divFloat:
			x := r[o.x]
			y := r[o.y]
			if quotient := math.Float32bits(single(x) / single(y)); isPlainProduct(quotient, x, y) && y&exponentMask != 0 {
				r[o.d] = quotient
				continue
			}
		case minMaxFloats:
			if low, ok := minFloat(r[o.x]^o.imm, r[o.y]^o.imm); ok {
				if high, ok := minFloat(r[o.w]^o.imm, r[o.z]^o.imm); ok {
					r[o.d] = low ^ o.imm
					r[o.e] = high ^ o.imm
					continue
				}
			}
		case addFloats:
			if low := math.Float32bits(single(r[o.x]) + single(r[o.y])); isPlainSum(low) {
				if high := math.Float32bits(single(r[o.w]) + single(r[o.z])); isPlainSum(high) {
					r[o.d] = low
					r[o.e] = high
					continue
				}
			}
		case subFloats:
			if low := math.Float32bits(single(r[o.x]) - single(r[o.y])); isPlainSum(low) {
				if high := math.Float32bits(single(r[o.w]) - single(r[o.z])); isPlainSum(high) {
					r[o.d] = low
					r[o.e] = high
					continue
				}
			}
		case mulFloats:
			x := r[o.x]
			y := r[o.y]
			if low := math.Float32bits(single(x) * single(y)); isPlainProduct(low, x, y) {
				x = r[o.w]
				y = r[o.z]
				if high := math.Float32bits(single(x) * single(y)); isPlainProduct(high, x, y) {
					r[o.d] = low
					r[o.e] = high
					continue
				}
			}
		}
		w.pc = int(o.index)
		w.clock = w.turnEnd - turnLimit + int64(o.issuesBefore)
		return true

	taken:
		next = o.target
	jumped:
		if p := w.profile; p != nil {
			p.leave(int(o.index) + 1)
			p.enter(int(next.index))
		}
		left := turnLimit - int64(o.issuesAfter)
		if left <= 0 {
			w.pc = int(next.index)
			w.clock = w.turnEnd - left
			return false
		}
		turnLimit = left + int64(next.issuesBefore)
	}
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// extend widens the low 8 or 16 bits of word to 32 bits, as the given load instruction does.
func extend(code opcode, word uint32) uint32 {
	switch code {
	case load8:
		return word & 0xff
	case load8Signed:
		return uint32(int8(word))
	case load16:
		return word & 0xffff
	case load16Signed:
		return uint32(int16(word))
	}
	return word&0xffff | word<<16
}

func single(bits uint32) float32 { return math.Float32frombits(bits) }

// minFloat returns the smaller of two floats. It returns false for a NaN, and for zeros of different sign.
func minFloat(x, y uint32) (uint32, bool) {
	if single(x) < single(y) {
		return flushSubnormal(x), true
	}
	return flushSubnormal(y), single(y) < single(x) || single(y) == single(x) && x == y
}

// The host gives the same result as the tile unless a subnormal number, an infinity or a NaN is involved. Adding
// one to the exponent of an infinity or NaN wraps it to zero, so one mask tests both ends of the exponent's range.
const (
	exponentMask = 0xff << 23
	exponentOne  = 1 << 23
)

// isPlainSum reports whether the host's sum can be used. It must be zero, or finite and so large that a subnormal
// addend would be lost in rounding.
func isPlainSum(sum uint32) bool { return (sum+exponentOne)&(0xe0<<23) != 0 || sum<<1 == 0 }

// isPlainProduct reports whether the host's product can be used. It must be zero, or a normal number whose factors
// are not subnormal.
func isPlainProduct(product, x, y uint32) bool {
	return (product+exponentOne)&(0xfe<<23) != 0 && x&exponentMask != 0 && y&exponentMask != 0 || product<<1 == 0
}
