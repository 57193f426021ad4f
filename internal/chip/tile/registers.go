package tile

import (
	"iter"
	"math/bits"
	"unsafe"

	"example.com/gctools/tileasm"
)

// These are indexes into worker.r. The hidden state that arithmetic uses is kept in registers too.
const (
	zero = uint8(tileasm.MZero)
	a0   = uint8(tileasm.A0)

	discard          = 32 // this pair receives the writes to registers that ignore writes, such as $mzero
	sparePair        = 34 // this pair and spareWord pass values between the ops of one instruction
	spareWord        = 36
	scaleRegister    = 37 // $TAS
	weightPointer    = 38 // $CCCSLOAD
	firstAccumulator = 39
	accumulatorCount = 16
	registerCount    = firstAccumulator + accumulatorCount
)

// registerSlots makes any uint8, and the register after it, a valid index. That avoids bounds checks.
const registerSlots = 256 + 1

// registerSet has a bit for each register.
type registerSet uint64

const (
	allRegisters   registerSet = 1<<registerCount - 1
	namedRegisters registerSet = 1<<discard - 1 // those that instructions can name
	// constantRegisters always read as zero, or are never read.
	constantRegisters registerSet = 1<<zero | 1<<(zero-1) | 0xff<<(a0+8) | 3<<discard

	// These stand for kinds of op, in op.touches and worker.watched.
	everyOp      registerSet = 1 << 62
	memoryOrSlow registerSet = 1 << 63
)

func setOf(registers ...uint8) (set registerSet) {
	for _, register := range registers {
		set |= 1 << register
	}
	return set &^ constantRegisters
}

// setOfRange returns count registers from the first on.
func setOfRange(first, count uint8) registerSet {
	return (1<<count - 1) << first &^ constantRegisters
}

// setOfOperands returns the registers that the operands name.
func setOfOperands(operands ...tileasm.Operand) (set registerSet) {
	for _, operand := range operands {
		set |= setOfRange(uint8(operand.Register), operand.Count)
	}
	return set
}

func (s registerSet) has(register uint8) bool { return s>>(register&63)&1 != 0 }

// all yields the registers in ascending order.
func (s registerSet) all() iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for rest := uint64(s & allRegisters); rest != 0; rest &= rest - 1 {
			if !yield(uint8(bits.TrailingZeros64(rest))) {
				return
			}
		}
	}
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
	case low < discard && operand.Register.DropsWrites():
		return discard, discard
	case operand.Count > 1:
		return low, low + 1
	}
	return low, discard
}

func join(low, high uint32) uint64 { return uint64(low) | uint64(high)<<32 }

// upper returns the second register of a pair.
func upper(register uint8) int { return int(register) + 1 }

func (w *worker) pair(low, high uint8) uint64 { return join(w.r[low], w.r[high]) }

// pairAt returns a register pair as one number.
func (w *worker) pairAt(register uint8) *uint64 { return (*uint64)(unsafe.Pointer(&w.r[register])) }

// floats returns the registers as floats, which the host then loads directly into its floating-point unit.
func (w *worker) floats() *[registerSlots]float32 {
	return (*[registerSlots]float32)(unsafe.Pointer(&w.r))
}

func (w *worker) float(register uint8) float64 { return singleFormat.lane(uint64(w.r[register]), 0) }

// read returns the value of a register or a pair.
func (w *worker) read(operand tileasm.Operand) uint64 { return w.pair(sources(operand)) }

func (w *worker) write(operand tileasm.Operand, value uint64) {
	low, high := destinations(operand)
	w.r[low] = uint32(value)
	w.r[high] = uint32(value >> 32)
}

// saved returns the registers that hold values.
func (w *worker) saved() *[registerCount]uint32 { return (*[registerCount]uint32)(w.r[:]) }
