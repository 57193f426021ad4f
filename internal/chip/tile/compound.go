package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// This file splits the instructions that use several addresses, or more than 64 bits, into ordinary ops. So the memory
// checks, the tracker and the gang need to know nothing about them.

// translateCompound returns nil for an instruction that is one ordinary op.
func translateCompound(in *tileasm.Placed, target tileasm.Target) []part {
	operands := in.Operands
	switch in.Op.Name {
	case "tapack":
		return []part{packAddresses(operands)}
	case "ld2x64pace":
		return pace(operands, pacedAccess{addressA, operands[0]}, pacedAccess{addressB, operands[1]})
	case "ldst64pace":
		return pace(operands, pacedAccess{addressA, operands[0]}, pacedAccess{addressC, operands[1]})
	case "ld2xst64pace":
		low, high := pairsOf(operands[0])
		return pace(operands, pacedAccess{addressA, low}, pacedAccess{addressB, high}, pacedAccess{addressC, operands[1]})
	case "st64pace":
		return pace(operands, pacedAccess{addressC, operands[0]})
	case "ld128", "ld128step":
		return load128(operands, target)
	case "ld64putcs", "ld128putcs":
		return loadWeights(in.Op.AccessBits, target)
	case "ldd16b16":
		return loadWithDelta(operands, load16Twice, 2)
	case "ldd16a32":
		return loadWithDelta(operands, load32, 4)
	case "ldd16a64":
		return loadWithDelta(operands, load64, 8)
	}
	return nil
}

func pairsOf(quad tileasm.Operand) (low, high tileasm.Operand) {
	return tileasm.Operand{Register: quad.Register, Count: 2}, tileasm.Operand{Register: quad.Register + 2, Count: 2}
}

// arithmeticOp returns the part for d = x code (y + imm).
func arithmeticOp(code opcode, d, x, y uint8, imm uint32) part {
	o := newOp(code)
	o.d = d
	o.x = x
	o.y = y
	o.imm = imm
	return integer(o)
}

// loadOp returns a load from the address in a register.
func loadOp(code opcode, bytes uint8, destination tileasm.Operand, pointer uint8) op {
	o := newOp(code)
	o.bytes = bytes
	o.d, o.e = destinations(destination)
	o.x = pointer
	return o
}

// checkedFunction returns the part for an op with a function. explain words the fault if that raises flagRefused.
func checkedFunction(o op, explain action) part {
	return computing(o, func(w *worker) *exception {
		value := o.function(&w.floatUnit, w.pair(o.x, o.w), w.pair(o.y, o.z))
		if w.raised != 0 {
			w.raised = 0
			return explain(w)
		}
		w.r[o.d] = uint32(value)
		w.r[o.e] = uint32(value >> 32)
		return nil
	})
}

func load128(operands []tileasm.Operand, target tileasm.Target) []part {
	const bytes = 16
	delta := operands[2]
	offset := operands[3]
	parts := []part{arithmeticOp(add, spareWord, source(operands[1]), source(delta), 0)}
	advanced := uint8(spareWord)
	if delta.IsStepped() {
		advanced, _ = destinations(delta)
	}
	advance := []part{
		arithmeticOp(mul, sparePair, source(offset), zero, bytes),
		arithmeticOp(add, advanced, advanced, sparePair, offset.Value*bytes),
	}
	if !delta.IsStepped() {
		parts = append(parts, advance...)
		advance = nil
	}

	check := newOp(compute)
	check.x = spareWord
	check.function = func(u *floatUnit, address, _ uint64) uint64 {
		if address%bytes != 0 || address < uint64(target.InterleavedBase) {
			u.raised |= flagRefused
		}
		return 0
	}
	parts = append(parts, checkedFunction(check, func(w *worker) *exception {
		return raise(BadAddress, "a 128-bit load from %#x, which is not a multiple of 16 in interleaved memory (from %#x); "+
			"its field needs `align: 16` and `interleaved: true`", w.r[spareWord], target.InterleavedBase)
	}))

	low, high := pairsOf(operands[0])
	second := loadOp(load64, 8, high, spareWord)
	second.imm = 8
	parts = append(parts, accessing(loadOp(load64, 8, low, spareWord)), accessing(second))
	return append(parts, advance...)
}

// loadWeights makes the load and steps $CCCSLOAD. It drops the weights, because only the matrix unit could read them.
func loadWeights(bits int, target tileasm.Target) []part {
	nowhere := tileasm.Operand{Register: tileasm.A0 + 12, Count: 4}
	if bits == 128 {
		pointer := tileasm.Operand{Register: weightPointer, Count: 1, Step: tileasm.StepByOperand}
		return load128([]tileasm.Operand{nowhere, {}, pointer, {Value: 1}}, target)
	}
	load := loadOp(load64, 8, nowhere, weightPointer)
	load.w = weightPointer
	load.stepped = weightPointer
	load.stride = 8
	return []part{accessing(load)}
}

// loadWithDelta loads from a base plus a 16-bit delta, and then loads the next delta from a list.
func loadWithDelta(operands []tileasm.Operand, code opcode, bytes uint8) []part {
	list := operands[1]
	delta := operands[3]
	data := loadOp(code, bytes, operands[0], source(operands[2]))
	data.y = spareWord
	nextDelta := loadOp(load16, 2, delta, source(list))
	nextDelta.w = nextDelta.x
	nextDelta.stepped, _ = destinations(list)
	nextDelta.stride = 2
	return []part{arithmeticOp(and, spareWord, source(delta), zero, math.MaxUint16), accessing(data), accessing(nextDelta)}
}

// A pair of registers holds three packed addresses. A and B are in the low bits of the two registers, and C is split over
// their high bits.
const (
	addressA = iota
	addressB
	addressC

	packedBits = 21
	packedMask = 1<<packedBits - 1
	lowBitsOfC = 32 - packedBits
	strideBits = 10
)

type packedAddresses [3]uint32

func unpack(pair uint64) packedAddresses {
	low := uint32(pair)
	high := uint32(pair >> 32)
	return packedAddresses{low & packedMask, high & packedMask, (low>>packedBits | high>>packedBits<<lowBitsOfC) & packedMask}
}

func (p packedAddresses) pack() uint64 {
	c := p[addressC] & packedMask
	return join(p[addressA]&packedMask|c<<packedBits, p[addressB]&packedMask|c>>lowBitsOfC<<packedBits)
}

func packAddresses(operands []tileasm.Operand) part {
	o := newOp(compute)
	o.d, o.e = destinations(operands[0])
	o.x = source(operands[1])
	o.w = source(operands[2])
	o.y = source(operands[3])
	o.function = func(_ *floatUnit, ab, c uint64) uint64 {
		return packedAddresses{uint32(ab), uint32(ab >> 32), uint32(c)}.pack()
	}
	packing := checkedFunction(o, nil)
	packing.keepsPointers = true
	return packing
}

// pacedAccess is a load from address A or B, or a store to address C.
type pacedAccess struct {
	address   int
	registers tileasm.Operand
}

// pace returns the ops of an instruction that makes the accesses, and then steps their addresses. The store comes first,
// because it takes its registers' values from before the loads.
func pace(operands []tileasm.Operand, paced ...pacedAccess) []part {
	pointers := operands[len(operands)-3]
	step := newOp(compute)
	step.d = sparePair
	step.e = sparePair + 1
	step.x, step.w = sources(pointers)
	step.y = source(operands[len(operands)-2])
	step.function = stepAddresses(paced, operands[len(operands)-1].Value)
	stepping := checkedFunction(step, func(*worker) *exception {
		return raise(BadOperand, "it loads and stores one address, or steps an address out of its %d bits; "+
			"what a chip does then is not public", packedBits)
	})
	stepping.keepsPointers = true

	parts := []part{stepping}
	if last := paced[len(paced)-1]; last.address == addressC {
		parts = append(parts, storeAtC(pointers, last.registers)...)
		paced = paced[:len(paced)-1]
	}
	for _, load := range paced {
		parts = append(parts, arithmeticOp(and, spareWord, source(pointers)+uint8(load.address), zero, packedMask))
		parts = append(parts, accessing(loadOp(load64, 8, load.registers, spareWord)))
	}
	update := newOp(move64)
	update.d, update.e = destinations(pointers)
	update.x = sparePair
	update.w = sparePair + 1
	return append(parts, integer(update))
}

func storeAtC(pointers, value tileasm.Operand) []part {
	address := newOp(compute)
	address.d = spareWord
	address.x, address.w = sources(pointers)
	address.function = func(_ *floatUnit, pair, _ uint64) uint64 { return uint64(unpack(pair)[addressC]) }
	store := newOp(store64)
	store.bytes = 8
	store.d, store.e = sources(value)
	store.x = spareWord
	return []part{checkedFunction(address, nil), accessing(store)}
}

// stepAddresses returns the function that steps packed addresses. Two bits of selectors choose each access's stride: one
// double word, or one of the three signed fields of the strides.
func stepAddresses(paced []pacedAccess, selectors uint32) function {
	stores := paced[len(paced)-1].address == addressC
	return func(u *floatUnit, pair, strides uint64) uint64 {
		before := unpack(pair)
		after := before
		for i, access := range paced {
			stride := int32(1)
			if field := selectors >> (2 * i) & 3; field != 0 {
				stride = int32(strides) << (32 - strideBits*field) >> (32 - strideBits)
			}
			after[access.address] += uint32(8 * stride)
			clashes := stores && access.address != addressC && before[access.address] == before[addressC]
			if clashes || after[access.address] > packedMask {
				u.raised |= flagRefused
			}
		}
		return after.pack()
	}
}
