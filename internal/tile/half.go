package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// A half's bits, moved to their places in a float32, make a number 2^112 times too small. That holds for subnormal
// halves too, so sums and products need no other conversion. Two such floats are converted at once, in a uint64.
const (
	everyHalf  = 0x0001_0001_0001_0001
	everyFloat = 0x0000_0001_0000_0001
	halfScale  = 0x1p112
	// halfOverflow is the first scaled float32 that rounds to no half.
	halfOverflow = halfMax<<13 + 0x1000
)

// quickHalves is a short cut for the sums and products of finite halves. Anything else is left to general.
// It always works on four lanes; of a result of two, the others are dropped.
type quickHalves struct {
	general function
	negate  uint64
}

func withQuickHalves(op *tileasm.Op, general function) function {
	switch op.Operation {
	case "add":
		return (&quickHalves{general: general}).add
	case "sub":
		return (&quickHalves{general: general, negate: halfSign * everyHalf}).add
	case "mul":
		return (&quickHalves{general: general}).multiply
	}
	return general
}

func (q *quickHalves) add(u *floatUnit, x, y uint64) uint64 {
	addend := y ^ q.negate
	even := sums(scaled(x), scaled(addend))
	odd := sums(scaled(x>>16), scaled(addend>>16))
	if notFinite(x)|notFinite(y)|overflows(even)|overflows(odd) != 0 {
		return q.general(u, x, y)
	}
	return nearestHalves(even) | nearestHalves(odd)<<16
}

func (q *quickHalves) multiply(u *floatUnit, x, y uint64) uint64 {
	even := products(scaled(x), scaled(y))
	odd := products(scaled(x>>16), scaled(y>>16))
	// A subnormal float32 has been rounded once already.
	if notFinite(x)|notFinite(y)|overflows(even)|overflows(odd)|subnormal(even)|subnormal(odd) != 0 {
		return q.general(u, x, y)
	}
	return nearestHalves(even) | nearestHalves(odd)<<16
}

// scaled makes two floats of lanes 0 and 2.
func scaled(halves uint64) uint64 {
	return halves&((halfSign-1)*everyFloat)<<13 | halves&(halfSign*everyFloat)<<16
}

// nearestHalves undoes scaled, with ties to even.
func nearestHalves(floats uint64) uint64 {
	rounded := floats + 0xfff*everyFloat + floats>>13&everyFloat
	return rounded>>13&((halfSign-1)*everyFloat) | floats>>16&(halfSign*everyFloat)
}

func sums(x, y uint64) uint64 {
	return uint64(math.Float32bits(single(uint32(x))+single(uint32(y)))) |
		uint64(math.Float32bits(single(uint32(x>>32))+single(uint32(y>>32))))<<32
}

func products(x, y uint64) uint64 {
	return uint64(math.Float32bits(single(uint32(x))*(single(uint32(y))*halfScale))) |
		uint64(math.Float32bits(single(uint32(x>>32))*(single(uint32(y>>32))*halfScale)))<<32
}

// Each of these tests adds to a lane's magnitude just enough to carry into its sign, and returns the signs.

func notFinite(halves uint64) uint64 {
	return (halves&(0x7c00*everyHalf) + 0x400*everyHalf) & (halfSign * everyHalf)
}

func overflows(floats uint64) uint64 { return atLeast(floats, halfOverflow) }
func subnormal(floats uint64) uint64 { return atLeast(floats, 1) &^ atLeast(floats, exponentOne) }

func atLeast(floats, magnitude uint64) uint64 {
	return (floats&^(signBit*everyFloat) + (signBit-magnitude)*everyFloat) & (signBit * everyFloat)
}
