package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// mathFunctions are the functions of C's math.h, keyed by the name of the version for doubles.
var mathFunctions = map[string]func(x, y float64) float64{
	"fabs": unary(math.Abs), "copysign": math.Copysign, "fmin": minNumber, "fmax": maxNumber,
	"floor": unary(math.Floor), "ceil": unary(math.Ceil), "trunc": unary(math.Trunc), "round": unary(math.Round),
	"rint": unary(math.RoundToEven), "nearbyint": unary(math.RoundToEven),
	"sqrt": unary(math.Sqrt), "cbrt": unary(math.Cbrt), "hypot": math.Hypot, "pow": math.Pow,
	"exp": unary(math.Exp), "exp2": unary(math.Exp2), "expm1": unary(math.Expm1),
	"log": unary(math.Log), "log2": unary(math.Log2), "log10": unary(math.Log10), "log1p": unary(math.Log1p),
	"sin": unary(math.Sin), "cos": unary(math.Cos), "tan": unary(math.Tan),
	"asin": unary(math.Asin), "acos": unary(math.Acos), "atan": unary(math.Atan), "atan2": math.Atan2,
	"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
	"asinh": unary(math.Asinh), "acosh": unary(math.Acosh), "atanh": unary(math.Atanh),
	"fmod": math.Mod, "remainder": math.Remainder, "erf": unary(math.Erf), "erfc": unary(math.Erfc),
	"fdim": math.Dim, "exp10": func(x, _ float64) float64 { return math.Pow(10, x) },
	"tgamma": unary(math.Gamma), "lgamma": logGamma,
	"rsqrt": arithmetic["oorx"], "sigmoid": arithmetic["sigm"],
}

func logGamma(x, _ float64) float64 {
	logarithm, _ := math.Lgamma(x)
	return logarithm
}

// mixedRoutines take floats in $a0 to $a2 and an integer in $m0, and return a float in $a0.
var mixedRoutines = map[string]func(x, y, z float64, n int) float64{
	"fmaf":      func(x, y, z float64, _ int) float64 { return x*y + z }, // the product of two floats is an exact double
	"ldexpf":    func(x, _, _ float64, n int) float64 { return math.Ldexp(x, n) },
	"scalbnf":   func(x, _, _ float64, n int) float64 { return math.Ldexp(x, n) },
	"__powisf2": func(x, _, _ float64, n int) float64 { return math.Pow(x, float64(n)) },
}

// toLong are the routines that round $a0 to a long, which has 32 bits, in $m0.
var toLong = map[string]func(float64) float64{"lroundf": math.Round, "lrintf": math.RoundToEven}

// mathRoutine applies a math function to a double, or to each lane of floats or halves.
func mathRoutine(routine *tileasm.Op) opDetail {
	compute, ok := mathFunctions[routine.Operation]
	if !ok {
		panic("the interpreter does not implement the runtime routine " + routine.Name)
	}
	if routine.FloatBits == 64 {
		return longRoutine(onDoubles(compute))
	}
	f := format(routine.FloatBits)
	count := uint8(max(1, routine.FloatBits*routine.Lanes/32))
	first := tileasm.Operand{Register: tileasm.A0, Count: count}
	second := tileasm.Operand{Register: tileasm.A0 + tileasm.Register(count), Count: count}
	return pureRoutine(setOfOperands(first, second), setOfOperands(first), func(w *worker) *exception {
		var result uint64
		for lane := range routine.Lanes {
			result |= w.round(f, compute(f.lane(w.read(first), lane), f.lane(w.read(second), lane))) << (lane * int(f))
		}
		w.write(first, result)
		return w.commitFlags()
	})
}

func longRoutine(compute func(x, y uint64) uint64) opDetail {
	return pureRoutine(setOfOperands(firstLong, secondLong), setOfOperands(firstLong), func(w *worker) *exception {
		w.write(firstLong, compute(w.read(firstLong), w.read(secondLong)))
		return nil
	})
}

func onDoubles(compute func(x, y float64) float64) func(x, y uint64) uint64 {
	return func(x, y uint64) uint64 {
		result := compute(double(x), double(y))
		if math.IsNaN(result) {
			result = math.NaN() // the same on every host
		}
		return math.Float64bits(result)
	}
}

func double(bits uint64) float64 { return math.Float64frombits(bits) }

// toSingle are the routines that convert the value in $m0:1 to a float in $a0.
var toSingle = map[string]func(uint64) float64{
	"__truncdfsf2":  double,
	"__floatdisf":   func(x uint64) float64 { return float64(float32(int64(x))) },
	"__floatundisf": func(x uint64) float64 { return float64(float32(x)) },
}

// longRoutines are the compiler's helpers that take $m0:1 and $m2:3 and return $m0:1. A 32-bit value is the low
// word of its pair.
var longRoutines = map[string]func(x, y uint64) uint64{
	"__muldi3":  func(x, y uint64) uint64 { return x * y },
	"__ashldi3": func(x, y uint64) uint64 { return x << (y & 63) },
	"__lshrdi3": func(x, y uint64) uint64 { return x >> (y & 63) },
	"__ashrdi3": func(x, y uint64) uint64 { return uint64(int64(x) >> (y & 63)) },

	"__adddf3": onDoubles(arithmetic["add"]), "__subdf3": onDoubles(arithmetic["sub"]),
	"__muldf3": onDoubles(arithmetic["mul"]), "__divdf3": onDoubles(arithmetic["div"]),

	"__floatsidf":   func(x, _ uint64) uint64 { return math.Float64bits(float64(int32(x))) },
	"__floatunsidf": func(x, _ uint64) uint64 { return math.Float64bits(float64(uint32(x))) },
	"__floatdidf":   func(x, _ uint64) uint64 { return math.Float64bits(float64(int64(x))) },
	"__floatundidf": func(x, _ uint64) uint64 { return math.Float64bits(float64(x)) },

	"__fixdfsi": truncateSigned(32), "__fixdfdi": truncateSigned(64),
	"__fixunsdfsi": truncateUnsigned(32), "__fixunsdfdi": truncateUnsigned(64),

	"__eqdf2": compareDoubles(1), "__nedf2": compareDoubles(1), "__ltdf2": compareDoubles(1), "__ledf2": compareDoubles(1),
	"__gtdf2": compareDoubles(-1), "__gedf2": compareDoubles(-1),
	"__unorddf2": func(x, y uint64) uint64 { return uint64(bit(math.IsNaN(double(x)) || math.IsNaN(double(y)))) },
}

// truncateSigned converts a double to a signed integer. It saturates explicitly, because in Go the result of an
// out-of-range conversion depends on the host.
func truncateSigned(bits int) func(x, _ uint64) uint64 {
	limit := math.Ldexp(1, bits-1)
	return func(x, _ uint64) uint64 {
		switch x := double(x); {
		case x >= limit:
			return 1<<(bits-1) - 1
		case x > -limit:
			return uint64(int64(x))
		case x <= -limit:
			return math.MaxUint64 << (bits - 1)
		}
		return 0
	}
}

func truncateUnsigned(bits int) func(x, _ uint64) uint64 {
	limit := math.Ldexp(1, bits)
	return func(x, _ uint64) uint64 {
		switch x := double(x); {
		case x >= limit:
			return math.MaxUint64
		case x > 0:
			return uint64(x)
		}
		return 0
	}
}

// compareDoubles returns a routine that gives -1, 0 or 1. For a NaN it gives unordered, which is chosen so that
// the caller's comparison is false.
func compareDoubles(unordered int64) func(x, y uint64) uint64 {
	return func(xBits, yBits uint64) uint64 {
		x := double(xBits)
		y := double(yBits)
		switch {
		case x < y:
			return math.MaxUint64
		case x == y:
			return 0
		case x > y:
			return 1
		}
		return uint64(unordered)
	}
}
