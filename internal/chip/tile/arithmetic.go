package tile

import "math"

// These define the common instructions. runFast inlines them for one worker, and lanes.go for many. go build
// -gcflags=-m shows that they are inlined.

func plus(x, y uint32) uint32            { return x + y }
func minus(x, y uint32) uint32           { return x - y }
func takenFrom(x, y uint32) uint32       { return y - x }
func times(x, y uint32) uint32           { return x * y }
func bitsOfBoth(x, y uint32) uint32      { return x & y }
func bitsOfFirstOnly(x, y uint32) uint32 { return x &^ y }
func bitsOfEither(x, y uint32) uint32    { return x | y }
func bitsOfOne(x, y uint32) uint32       { return x ^ y }
func shiftedLeft(x, y uint32) uint32     { return x << (y & 31) }
func shiftedRight(x, y uint32) uint32    { return x >> (y & 31) }
func shiftedWithSign(x, y uint32) uint32 { return uint32(int32(x) >> (y & 31)) }
func isEqual(x, y uint32) uint32         { return bit(x == y) }
func isNotEqual(x, y uint32) uint32      { return bit(x != y) }
func isLessUnsigned(x, y uint32) uint32  { return bit(x < y) }
func isLessSigned(x, y uint32) uint32    { return bit(int32(x) < int32(y)) }
func lesser(x, y uint32) uint32          { return uint32(min(int32(x), int32(y))) }
func greater(x, y uint32) uint32         { return uint32(max(int32(x), int32(y))) }

// chosen is the result of movnz.
func chosen(condition, taken, kept uint32) uint32 {
	if condition != 0 {
		return taken
	}
	return kept
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// An extension widens the low 8 or 16 bits of a word to 32 bits, as a load instruction does.
type extension struct{ mask, sign, repeat uint32 }

// extensions has one for each opcode from load8 to load16Twice.
var extensions = [...]extension{{0xff, 0, 1}, {0xff, 0x80, 1}, {0xffff, 0, 1}, {0xffff, 0x8000, 1}, {0xffff, 0, 0x10001}}

// extend returns what a load of 8 or 16 bits gives, from the word that holds its address.
func (o *op) extend(word, address uint32) uint32 {
	e := &extensions[o.code-load8]
	return ((word>>(address%4*8)&e.mask ^ e.sign) - e.sign) * e.repeat
}

// The host's floating-point unit gives the same result as the tile unless a subnormal number, an infinity or a NaN is
// involved. Each of these functions reports whether its result can be used. If not, the op's function gives the result.

func hostSum(x, y float32) (uint32, bool) {
	sum := math.Float32bits(x + y)
	return sum, isPlainSum(sum)
}

func hostDifference(x, y float32) (uint32, bool) {
	difference := math.Float32bits(x - y)
	return difference, isPlainSum(difference)
}

func hostProduct(x, y uint32) (uint32, bool) {
	product := math.Float32bits(single(x) * single(y))
	return product, isNormal(product) && haveExponents(x, y) || isZero(product)
}

func hostQuotient(x, y uint32) (uint32, bool) {
	quotient := math.Float32bits(single(x) / single(y))
	return quotient, isNormal(quotient) && haveExponents(x, y) || isZero(quotient) && y&exponentMask != 0
}

// hostMinimum gives the maximum if flip is the sign bit.
func hostMinimum(x, y, flip uint32) (uint32, bool) {
	least := math.Float32bits(min(single(x^flip), single(y^flip)))
	return flushSubnormal(least ^ flip), least<<1 <= exponentMask<<1
}

// hostComparison takes an ordering from orderings. Its result cannot be used if either number is a NaN.
func hostComparison(x, y float32, ordering uint32) (uint32, bool) {
	return -(ordering >> (bit(x >= y) + bit(x > y)) & 1), x <= y || x > y
}

func single(bits uint32) float32  { return math.Float32frombits(bits) }
func flushed(bits uint32) float32 { return single(flushSubnormal(bits)) }

// Adding one to the exponent of an infinity or NaN wraps it to zero, so one mask tests both ends of the exponent's range.
const (
	exponentMask = 0xff << 23
	exponentOne  = 1 << 23

	normalExponents = 0xfe << 23
	// largeExponents are those of a sum in which a subnormal addend would be lost in rounding.
	largeExponents = 0xe0 << 23
)

// hasExponentIn reports whether a number is finite, and one of the two masks above holds its exponent.
func hasExponentIn(mask, x uint32) bool { return (x+exponentOne)&mask != 0 }

func isPlainSum(sum uint32) bool { return hasExponentIn(largeExponents, sum) || isZero(sum) }

func isZero(x uint32) bool           { return x<<1 == 0 }
func isNormal(x uint32) bool         { return hasExponentIn(normalExponents, x) }
func haveExponents(x, y uint32) bool { return x&exponentMask != 0 && y&exponentMask != 0 }
