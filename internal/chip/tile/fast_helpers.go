package tile

import (
	"math"
	"unsafe"
)

// These helpers must be inlined into runFast, and the compiler does that only up to a cost of 20. go build -gcflags=-m=2
// prints the costs.

// base and offset add up to the address that a load or store of that size is about to use.
func (w *worker) base(o *op) uint32                 { return w.r[o.x] + w.r[o.y] }
func (w *worker) offset(o *op, bytes uint32) uint32 { return w.r[o.z]*bytes + o.imm }

// advanced returns the new value of the register that a load or store steps.
func (w *worker) advanced(o *op, bytes uint32) uint32 {
	return w.r[o.w] + w.r[o.strideRegister]*bytes + o.stride
}

// upper returns the second register of a pair.
func upper(register uint8) int { return int(register) + 1 }

// pairAt returns a register pair as one number.
func (w *worker) pairAt(register uint8) *uint64 { return (*uint64)(unsafe.Pointer(&w.r[register])) }

func join(low, high uint32) uint64 { return uint64(low) | uint64(high)<<32 }

// floats returns the registers as floats, which the host then loads directly into its floating-point unit.
func (w *worker) floats() *[registerSlots]float32 {
	return (*[registerSlots]float32)(unsafe.Pointer(&w.r))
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

func (e *extension) apply(word uint32) uint32 { return ((word&e.mask ^ e.sign) - e.sign) * e.repeat }

func single(bits uint32) float32 { return math.Float32frombits(bits) }

func isNumber(x float32) bool { return !math.IsNaN(float64(x)) }

// The host gives the same result as the tile unless a subnormal number, an infinity or a NaN is involved. Adding
// one to the exponent of an infinity or NaN wraps it to zero, so one mask tests both ends of the exponent's range.
const (
	exponentMask = 0xff << 23
	exponentOne  = 1 << 23
)

// isPlainSum reports whether the host's sum can be used. It must be zero, or finite and so large that a subnormal
// addend would be lost in rounding.
func isPlainSum(sum uint32) bool { return (sum+exponentOne)&(0xe0<<23) != 0 || sum<<1 == 0 }

// The host's product can be used if it is zero, or a normal number whose factors are not subnormal.

func isZero(x uint32) bool           { return x<<1 == 0 }
func isNormal(x uint32) bool         { return (x+exponentOne)&(0xfe<<23) != 0 }
func haveExponents(x, y uint32) bool { return x&exponentMask != 0 && y&exponentMask != 0 }
