package tile

import (
	"math"
	"strings"

	"github.com/x448/float16"

	"example.com/gctools/tileasm"
)

// These are the flag bits of $FP_STS. Setting the same bit in $FP_CTL turns the flag into a fault.
const (
	flagInvalid = 1 << iota
	flagDivideByZero
	flagOverflow
	allFlags = 1<<iota - 1
	// flagRefused is not in $FP_STS. A function raises it when its operands are a fault.
	flagRefused = allFlags + 1
)

const (
	clearAccumulators = 1 << 3  // in $FP_CLR
	roundingShift     = 16      // in $FP_CTL
	halfOverflowIsNaN = 1 << 20 // in $FP_CTL

	signBit   = 1 << 31
	singleNaN = 0x7fc00000
	halfNaN   = 0x7e00
	halfMax   = 0x7bff
	halfSign  = 0x8000
)

// floatUnit is a worker's floating-point state, apart from $TAS and the accumulators.
type floatUnit struct {
	control, flags uint32
	raised         uint32 // the flags that the current instruction has raised
	random         [4]uint32
}

func (u *floatUnit) floatCSR(number uint32) uint32 {
	switch number {
	case tileasm.CSRFloatStatus:
		return u.flags
	case tileasm.CSRFloatControl:
		return u.control
	case tileasm.CSRRandomSeed:
		return 0
	}
	return u.random[number-tileasm.CSRRandom]
}

func (u *floatUnit) putCSR(number, value uint32) {
	switch number {
	case tileasm.CSRFloatControl:
		u.control = value
	case tileasm.CSRRandomSeed:
		u.random = [4]uint32{value, ^value, value<<13 | ^value>>19, ^value<<13 | value>>19}
	default:
		u.random[number-tileasm.CSRRandom] = value
	}
}

// commitFlags ends an instruction. It records the flags that were raised, and faults on those that $FP_CTL enables.
func (u *floatUnit) commitFlags() *exception {
	trapped := u.raised & u.control & allFlags
	u.flags |= u.raised
	u.raised = 0
	if trapped == 0 {
		return nil
	}
	var causes []string
	for i, name := range []string{"invalid operation", "division by zero", "overflow"} {
		if trapped>>i&1 != 0 {
			causes = append(causes, name)
		}
	}
	return raise(FloatException, "%s, and $FP_CTL is set to fault on that", strings.Join(causes, " and "))
}

// A format is the width of a lane, 16 or 32 bits. Arithmetic is done in float64 and then rounded to the format.
// For sums, products, quotients and roots, that gives the same result as arithmetic in the format itself.
type format int

const (
	byteFormat   format = 8 // only for the results of the class instructions
	halfFormat   format = 16
	singleFormat format = 32
)

// lane returns one lane of a register's or a pair's bits.
func (f format) lane(value uint64, i int) float64 {
	if f == halfFormat {
		return float64(float16.Frombits(uint16(value >> (16 * i))).Float32())
	}
	return float64(single(flushSubnormal(uint32(value >> (32 * i)))))
}

// flushSubnormal turns a subnormal float32 into a zero of the same sign.
func flushSubnormal(bits uint32) uint32 {
	if bits&exponentMask == 0 {
		return bits & signBit
	}
	return bits
}

// round returns the bits of x in a format. Every NaN becomes the same one, so that results do not depend on the host.
func (u *floatUnit) round(f format, x float64) uint64 {
	if f == halfFormat {
		return uint64(u.roundHalf(x))
	}
	if math.IsNaN(x) {
		return singleNaN
	}
	bits := math.Float32bits(float32(x))
	if bits&^signBit == exponentMask && !math.IsInf(x, 0) {
		u.raised |= flagOverflow
	}
	return uint64(flushSubnormal(bits))
}

func (u *floatUnit) roundHalf(x float64) uint16 {
	h := float16.Fromfloat32(float32(x))
	switch {
	case math.IsNaN(x):
		return halfNaN
	case !h.IsInf(0) || math.IsInf(x, 0):
		return h.Bits()
	}
	u.raised |= flagOverflow
	if u.control&halfOverflowIsNaN != 0 {
		return halfNaN
	}
	return h.Bits()&halfSign | halfMax
}

// raiseFlags raises the flags for a result that was computed from x and y, and returns the result.
func (u *floatUnit) raiseFlags(result, x, y float64) float64 {
	switch {
	case math.Abs(result) <= math.MaxFloat64:
	case math.IsNaN(result):
		if !math.IsNaN(x) && !math.IsNaN(y) {
			u.raised |= flagInvalid
		}
	case x == 0 || y == 0:
		if !math.IsInf(x, 0) && !math.IsInf(y, 0) {
			u.raised |= flagDivideByZero
		}
	case !math.IsInf(x, 0) && !math.IsInf(y, 0):
		return math.Copysign(math.MaxFloat64, result) // too large even for float64: round will see an overflow
	}
	return result
}
