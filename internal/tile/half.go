package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// Moving the bits of a half to the same fields of a float32 gives a number that is 2^112 times too small. This
// also holds for subnormal halves, so sums and products need no other conversion. A uint64 holds two such floats.
const (
	everyHalf  = 0x0001_0001_0001_0001
	everyFloat = 0x0000_0001_0000_0001
	halfScale  = 0x1p112
	// halfOverflow is the smallest scaled float32 that is too large to round to a finite half.
	halfOverflow = halfMax<<13 + 0x1000
)

// fastHalves is the fast path for sums and products of finite halves. Other values go to the general function. It
// always computes four lanes, and an instruction with two lanes drops the upper two.
type fastHalves struct {
	general function
	negate  uint64
}

func withFastHalves(op *tileasm.Op, general function) function {
	switch op.Operation {
	case "add":
		return (&fastHalves{general: general}).add
	case "sub":
		return (&fastHalves{general: general, negate: halfSign * everyHalf}).add
	case "mul":
		return (&fastHalves{general: general}).multiply
	}
	return general
}

func (q *fastHalves) add(u *floatUnit, x, y uint64) uint64 {
	addend := y ^ q.negate
	even := sums(scaled(x), scaled(addend))
	odd := sums(scaled(x>>16), scaled(addend>>16))
	if notFinite(x)|notFinite(y)|overflows(even)|overflows(odd) != 0 {
		return q.general(u, x, y)
	}
	return nearestHalves(even) | nearestHalves(odd)<<16
}

func (q *fastHalves) multiply(u *floatUnit, x, y uint64) uint64 {
	even := products(scaled(x), scaled(y))
	odd := products(scaled(x>>16), scaled(y>>16))
	// A subnormal float32 has already been rounded, and rounding it again could give the wrong half.
	if notFinite(x)|notFinite(y)|overflows(even)|overflows(odd)|subnormal(even)|subnormal(odd) != 0 {
		return q.general(u, x, y)
	}
	return nearestHalves(even) | nearestHalves(odd)<<16
}

// scaled converts lanes 0 and 2 to two scaled floats.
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
