package tile

import (
	"math"
	"sync"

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

// withFastHalves adds a fast path for sums and products of finite halves. Other values go to the general function. It
// always computes four lanes, and an instruction with two lanes drops the upper two.
func withFastHalves(op *tileasm.Op, general function) function {
	switch op.Operation {
	case "add":
		return addHalves(general, 0)
	case "sub":
		return addHalves(general, halfSign*everyHalf)
	case "mul":
		return multiplyHalves(general)
	}
	return general
}

// scaledHalves holds the scaled float of every finite half, and a NaN for the others.
type scaledHalves [1 << 16]float32

var allScaledHalves = sync.OnceValue(func() *scaledHalves {
	table := new(scaledHalves)
	for half := range uint32(len(table)) {
		table[half] = single(half&halfSign<<16 | half&^halfSign<<13)
		if half&^halfSign > halfMax {
			table[half] = single(singleNaN)
		}
	}
	return table
})

func (t *scaledHalves) lane(halves uint64, i int) float32 { return t[uint16(halves>>(16*i))] }

// The compiler would not inline the helpers into these closures if it inlined the functions that return them.

//go:noinline
func addHalves(general function, negate uint64) function {
	t := allScaledHalves()
	return func(u *floatUnit, x, y uint64) uint64 {
		addend := y ^ negate
		even := pack(t.lane(x, 0)+t.lane(addend, 0), t.lane(x, 2)+t.lane(addend, 2))
		odd := pack(t.lane(x, 1)+t.lane(addend, 1), t.lane(x, 3)+t.lane(addend, 3))
		if overflows(even)|overflows(odd) != 0 {
			return general(u, x, y)
		}
		return nearestHalves(even) | nearestHalves(odd)<<16
	}
}

//go:noinline
func multiplyHalves(general function) function {
	t := allScaledHalves()
	return func(u *floatUnit, x, y uint64) uint64 {
		product := func(i int) float32 { return t.lane(x, i) * (t.lane(y, i) * halfScale) }
		even := pack(product(0), product(2))
		odd := pack(product(1), product(3))
		// A subnormal float32 has already been rounded, and rounding it again could give the wrong half.
		if overflows(even)|overflows(odd)|subnormal(even)|subnormal(odd) != 0 {
			return general(u, x, y)
		}
		return nearestHalves(even) | nearestHalves(odd)<<16
	}
}

func pack(low, high float32) uint64 {
	return join(math.Float32bits(low), math.Float32bits(high))
}

// nearestHalves converts two scaled floats to lanes 0 and 2, with ties to even.
func nearestHalves(floats uint64) uint64 {
	rounded := floats + 0xfff*everyFloat + floats>>13&everyFloat
	return rounded>>13&((halfSign-1)*everyFloat) | floats>>16&(halfSign*everyFloat)
}

// Each of these tests adds to a lane's magnitude just enough to carry into its sign, and returns the signs. A NaN
// counts as an overflow.

func overflows(floats uint64) uint64 { return atLeast(floats, halfOverflow) }
func subnormal(floats uint64) uint64 { return atLeast(floats, 1) &^ atLeast(floats, exponentOne) }

func atLeast(floats, magnitude uint64) uint64 {
	return (floats&^(signBit*everyFloat) + (signBit-magnitude)*everyFloat) & (signBit * everyFloat)
}
