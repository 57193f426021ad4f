package tile

import (
	"encoding/binary"
	"math"
)

// op is an instruction as runFast wants it. Where an operand may be a register or a number, it is their sum: the
// register is $mzero, or the number 0.
type op struct {
	code    opcode
	d       uint8 // the result, or the value that is stored
	x, y, z uint8 // the sources
	w       uint8 // the register that a step writes; or the source of x's second lane
	issues  uint8
	shift   uint8 // an access is 1<<shift bytes
	steps   bool
	imm     uint32
	target  int32 // the op that a branch goes to
}

type opcode uint8

const (
	slow opcode = iota // always left to the op's action

	add
	sub
	subFrom
	mul
	and
	andNot
	or
	xor
	shiftLeft
	shiftRight
	shiftRightSigned
	equal
	notEqual
	below
	less
	minimum
	maximum
	moveIf
	move64
	growStack

	load8
	load8Signed
	load16
	load16Signed
	load16Twice
	load32
	load32Step
	load64
	load64Step
	store32
	store32Step
	store64
	store64Step

	branchZero
	branchNotZero
	branchNegative
	branchPositive
	branchDecrement
	jump
	jumpIndirect
	call
	repeatStart
	repeatEnd

	addFloat
	subFloat
	mulFloat
	addFloats
	subFloats
	mulFloats
)

// runFast runs the common instructions in their common cases. It returns true at an op that it cannot do, and false
// at the first jump once the clock has reached until.
//
// It is one long function that calls nothing, so that its variables stay in the host's registers.
func (w *worker) runFast(program *Program, until int64) (stuck bool) {
	ops, pages, r := program.ops, w.tile.pages, &w.r
	pc, budget := w.pc, until-w.clock
	for {
		o := ops[pc]
		pc++
		var target int
		budget -= int64(o.issues)

		// A case ends with continue when the op is done, with goto taken to jump, and otherwise has changed nothing.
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
		case below:
			r[o.d] = bit(r[o.x] < r[o.y]+o.imm)
			continue
		case less:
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
			r[o.d], r[o.d+1] = r[o.x], r[o.x+1]
			continue
		case growStack:
			if pointer := r[o.x] + o.imm; w.stackTop-pointer <= program.stackBytes {
				r[o.d] = pointer
				continue
			}

		case load8, load8Signed, load16, load16Signed, load16Twice:
			address := w.address(o)
			if p := pages.find(address, 0); p != nil && address&uint32(o.shift) == 0 {
				if o.steps {
					r[o.w] = r[o.y] + (r[o.z]+o.imm)<<(o.shift&1)
				}
				r[o.d] = extend(o.code, p.load32(address)>>(address%4*8))
				continue
			}
		case load32:
			address := r[o.x] + r[o.y] + (r[o.z]+o.imm)*4
			if p := pages.find(address, 2); p != nil {
				r[o.d] = p.load32(address)
				continue
			}
		case load32Step:
			address := r[o.x] + r[o.y]
			if p := pages.find(address, 2); p != nil {
				r[o.w] = r[o.y] + (r[o.z]+o.imm)*4
				r[o.d] = p.load32(address)
				continue
			}
		case load64:
			address := r[o.x] + r[o.y] + (r[o.z]+o.imm)*8
			if p := pages.find(address, 3); p != nil {
				r[o.d], r[o.d+1] = p.load32(address), p.load32(address+4)
				continue
			}
		case load64Step:
			address := r[o.x] + r[o.y]
			if p := pages.find(address, 3); p != nil {
				r[o.w] = r[o.y] + (r[o.z]+o.imm)*8
				r[o.d], r[o.d+1] = p.load32(address), p.load32(address+4)
				continue
			}
		case store32:
			address := r[o.x] + r[o.y] + (r[o.z]+o.imm)*4
			if p := pages.find(address, 2); p != nil {
				p.store32(address, r[o.d])
				continue
			}
		case store32Step:
			address := r[o.x] + r[o.y]
			if p := pages.find(address, 2); p != nil {
				p.store32(address, r[o.d])
				r[o.w] = r[o.y] + (r[o.z]+o.imm)*4
				continue
			}
		case store64:
			address := r[o.x] + r[o.y] + (r[o.z]+o.imm)*8
			if p := pages.find(address, 3); p != nil {
				p.store32(address, r[o.d])
				p.store32(address+4, r[o.d+1])
				continue
			}
		case store64Step:
			address := r[o.x] + r[o.y]
			if p := pages.find(address, 3); p != nil {
				p.store32(address, r[o.d])
				p.store32(address+4, r[o.d+1])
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
			if target = program.find(r[o.x]); target != nowhere {
				goto jumped
			}
		case call:
			r[o.d] = o.imm
			goto taken
		case repeatStart:
			if count := r[o.x] + o.imm; count == 0 {
				goto taken
			} else if count <= program.maxRepeat {
				w.repeat = count - 1
				continue
			}
		case repeatEnd:
			if w.repeat != 0 {
				w.repeat--
				goto taken
			}
			continue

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
			if product, ok := plainProduct(r[o.x], r[o.y]); ok {
				r[o.d] = product
				continue
			}
		case addFloats:
			low := math.Float32bits(single(r[o.x]) + single(r[o.y]))
			high := math.Float32bits(single(r[o.w]) + single(r[o.y+1]))
			if isPlainSum(low) && isPlainSum(high) {
				r[o.d], r[o.d+1] = low, high
				continue
			}
		case subFloats:
			low := math.Float32bits(single(r[o.x]) - single(r[o.y]))
			high := math.Float32bits(single(r[o.w]) - single(r[o.y+1]))
			if isPlainSum(low) && isPlainSum(high) {
				r[o.d], r[o.d+1] = low, high
				continue
			}
		case mulFloats:
			if low, ok := plainProduct(r[o.x], r[o.y]); ok {
				if high, ok := plainProduct(r[o.w], r[o.y+1]); ok {
					r[o.d], r[o.d+1] = low, high
					continue
				}
			}
		}
		w.pc, w.clock = pc-1, until-budget-int64(o.issues)
		return true

	taken:
		target = int(o.target)
	jumped:
		w.profile.leave(pc)
		w.profile.enter(target)
		if pc = target; budget <= 0 {
			w.pc, w.clock = pc, until-budget
			return false
		}
	}
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// extend makes a register's value of the low bits of word.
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

func (p *page) load32(address uint32) uint32 {
	at := int(address & (pageBytes - 4))
	return binary.LittleEndian.Uint32(p[at : at+4])
}

func (p *page) store32(address, value uint32) {
	at := int(address & (pageBytes - 4))
	binary.LittleEndian.PutUint32(p[at:at+4], value)
}

func single(bits uint32) float32 { return math.Float32frombits(bits) }

// The host's arithmetic is the tile's as long as no subnormal number, infinity or NaN has a say in the result.
// These bounds apply to a float's bits shifted left by one, which drops the sign.
const (
	smallestNormal = 1 << 24
	smallestSum    = 28 << 24 // a subnormal addend is lost in the rounding of a sum as large as this
	infinity       = 255 << 24
)

func isPlainSum(sum uint32) bool { return sum<<1-smallestSum < infinity-smallestSum || sum<<1 == 0 }

func plainProduct(x, y uint32) (product uint32, ok bool) {
	product = math.Float32bits(single(x) * single(y))
	return product, min(x<<1, y<<1, product<<1) > smallestNormal && product<<1 < infinity || product<<1 == 0
}
