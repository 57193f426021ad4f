package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// A half's bits, moved to their places in a float32, make a number 2^112 times too small. That holds for subnormal
// halves too, so sums and products need no other conversion.
const (
	everyHalf = 0x0001_0001_0001_0001
	halfScale = 0x1p112
	// halfOverflow is the first scaled float32 that rounds to no half.
	halfOverflow = halfMax<<13 + 0x1000
)

// quickHalves is a short cut for the sums and products of finite halves. Anything else is left to general.
type quickHalves struct {
	general  function
	bits     int // of all lanes
	multiply bool
	negate   uint64
}

func withQuickHalves(op *tileasm.Op, general function) function {
	q := &quickHalves{general: general, bits: 16 * op.Lanes, multiply: op.Operation == "mul"}
	switch op.Operation {
	case "sub":
		q.negate = halfSign * everyHalf
	case "add", "mul":
	default:
		return general
	}
	return q.apply
}

func (q *quickHalves) apply(u *floatUnit, x, y uint64) (value uint64) {
	if !allFinite(x) || !allFinite(y) {
		return q.general(u, x, y)
	}
	for shift := 0; shift < q.bits; shift += 16 {
		a, b := scaled(x>>(shift&63)), scaled((y^q.negate)>>(shift&63))
		result := math.Float32bits(a + b)
		if q.multiply {
			// A subnormal float32 has been rounded once already.
			if result = math.Float32bits(a * (b * halfScale)); result&exponentMask == 0 && result<<1 != 0 {
				return q.general(u, x, y)
			}
		}
		magnitude := result &^ signBit
		if magnitude >= halfOverflow {
			return q.general(u, x, y)
		}
		nearestEven := (magnitude + 0xfff + magnitude>>13&1) >> 13
		value |= uint64(result>>16&halfSign|nearestEven) << (shift & 63)
	}
	return value
}

func allFinite(halves uint64) bool {
	return (halves&(0x7c00*everyHalf)+0x400*everyHalf)&(halfSign*everyHalf) == 0
}

func scaled(half uint64) float32 { return single(uint32(int16(half)) << 13 & 0x8fffe000) }
