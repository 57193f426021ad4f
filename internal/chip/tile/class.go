package tile

import "math"

// These are the results of the class instructions. Public sources give the numbers of the two NaNs and of negative
// zero, and say only that the others are above those of the NaNs.
const (
	classSignallingNaN = iota + 1
	classQuietNaN
	classNegativeInfinity
	classNegativeNormal
	classNegativeZero
	classNegativeSubnormal
	classPositiveZero
	classPositiveSubnormal
	classPositiveNormal
	classPositiveInfinity
)

// class returns the kind of number in one lane. A subnormal float32 counts as zero, as it does in arithmetic.
func (f format) class(value uint64, lane int) uint64 {
	x := f.lane(value, lane)
	quietBit := uint64(1 << 22)
	smallestNormal := 0x1p-126
	if f == halfFormat {
		quietBit = 1 << 9
		smallestNormal = 0x1p-14
	}
	bySign := func(negative, positive uint64) uint64 {
		if math.Signbit(x) {
			return negative
		}
		return positive
	}
	switch {
	case math.IsNaN(x) && value>>(lane*int(f))&quietBit == 0:
		return classSignallingNaN
	case math.IsNaN(x):
		return classQuietNaN
	case math.IsInf(x, 0):
		return bySign(classNegativeInfinity, classPositiveInfinity)
	case x == 0:
		return bySign(classNegativeZero, classPositiveZero)
	case math.Abs(x) < smallestNormal:
		return bySign(classNegativeSubnormal, classPositiveSubnormal)
	}
	return bySign(classNegativeNormal, classPositiveNormal)
}
