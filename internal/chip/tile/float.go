package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// arithmetic maps the end of an instruction's name to what it does to each lane. An instruction with one source
// passes that source as both x and y.
var arithmetic = map[string]func(x, y float64) float64{
	"add":    func(x, y float64) float64 { return x + y },
	"sub":    func(x, y float64) float64 { return x - y },
	"mul":    func(x, y float64) float64 { return x * y },
	"div":    func(x, y float64) float64 { return x / y },
	"min":    minNumber,
	"max":    maxNumber,
	"absadd": func(x, y float64) float64 { return math.Abs(x) + math.Abs(y) },
	"absmax": func(x, y float64) float64 { return maxNumber(math.Abs(x), math.Abs(y)) },
	"sqrt":   unary(math.Sqrt),
	"oox":    func(x, _ float64) float64 { return 1 / x },
	"oorx":   func(x, _ float64) float64 { return 1 / math.Sqrt(x) },
	"exp":    unary(math.Exp),
	"exp2":   unary(math.Exp2),
	"ln":     unary(math.Log),
	"log2":   unary(math.Log2),
	"tanh":   unary(math.Tanh),
	"sigm":   func(x, _ float64) float64 { return 1 / (1 + math.Exp(-x)) },
}

var comparisons = map[string]func(x, y float64) bool{
	"cmpeq": func(x, y float64) bool { return x == y },
	"cmpne": func(x, y float64) bool { return x != y },
	"cmplt": func(x, y float64) bool { return x < y },
	"cmple": func(x, y float64) bool { return x <= y },
	"cmpgt": func(x, y float64) bool { return x > y },
	"cmpge": func(x, y float64) bool { return x >= y },
}

// roundings are the modes of f32int and of $FP_CTL.
var roundings = [8]func(float64) float64{
	math.RoundToEven, math.Ceil, math.Floor, math.Trunc, math.Round,
	math.RoundToEven, math.RoundToEven, math.RoundToEven, // no meaning is known for these
}

func unary(f func(float64) float64) func(x, _ float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

// minNumber is C's fmin. If one argument is a NaN, it returns the other.
func minNumber(x, y float64) float64 {
	switch {
	case math.IsNaN(x):
		return y
	case math.IsNaN(y):
		return x
	}
	return min(x, y)
}

func maxNumber(x, y float64) float64 { return -minNumber(-x, -y) }

// saturate converts a whole number to an integer between low and high. A NaN gives 0.
func (u *floatUnit) saturate(x, low, high float64) uint64 {
	if !(x >= low && x <= high) {
		u.raised |= flagInvalid
	}
	if math.IsNaN(x) {
		return 0
	}
	return uint64(int64(max(low, min(high, x))))
}

// laneFunction returns the bits of one lane of an instruction's result, given the whole of its sources.
type laneFunction func(u *floatUnit, x, y uint64, lane int) uint64

func floatFunction(in *tileasm.Placed) function {
	each, to, lanes := floatLane(in)
	f := func(u *floatUnit, x, y uint64) (value uint64) {
		for lane := range lanes {
			value |= each(u, x, y, lane) << (lane * int(to) & 63)
		}
		return value
	}
	if in.Op.FloatBits == 16 {
		f = withFastHalves(in.Op, f)
	}
	var shift int
	switch in.Operands[1].Broadcast {
	case tileasm.BroadcastUpper:
		shift = 16
	case tileasm.NoBroadcast, tileasm.BroadcastWord:
		return f
	}
	return func(u *floatUnit, x, y uint64) uint64 { return f(u, x>>shift&0xffff*everyHalf, y) }
}

// floatLane returns what an instruction does, and the format and number of its result's lanes.
func floatLane(in *tileasm.Placed) (each laneFunction, to format, lanes int) {
	op := in.Op
	from := format(op.FloatBits)
	if compute, ok := arithmetic[op.Operation]; ok {
		return func(u *floatUnit, xs, ys uint64, lane int) uint64 {
			x := from.lane(xs, lane)
			y := from.lane(ys, lane)
			return u.round(from, u.raiseFlags(compute(x, y), x, y))
		}, from, op.Lanes
	}
	if compare, ok := comparisons[op.Operation]; ok {
		return func(_ *floatUnit, x, y uint64, lane int) uint64 {
			return uint64(bit(compare(from.lane(x, lane), from.lane(y, lane)))) * (1<<from - 1)
		}, from, op.Lanes
	}
	switch op.Operation {
	case "clamp":
		return func(u *floatUnit, x, bounds uint64, lane int) uint64 {
			return u.round(from, max(from.lane(bounds, 0), min(from.lane(bounds, 1), from.lane(x, lane))))
		}, from, op.Lanes
	case "int":
		whole := roundings[in.Operands[2].Value]
		return func(u *floatUnit, x, _ uint64, _ int) uint64 { return u.round(from, whole(from.lane(x, 0))) }, from, 1
	case "sum":
		return func(u *floatUnit, xs, _ uint64, lane int) uint64 {
			x := halfFormat.lane(xs, 2*lane)
			y := halfFormat.lane(xs, 2*lane+1)
			return u.round(singleFormat, u.raiseFlags(x+y, x, y))
		}, singleFormat, op.Lanes / 2
	case "maxc":
		return func(u *floatUnit, x, _ uint64, lane int) uint64 {
			first := 2 * lane % op.Lanes // a single result goes to both halves
			return u.round(from, maxNumber(from.lane(x, first), from.lane(x, first+1)))
		}, from, 2
	case "class":
		return func(_ *floatUnit, x, _ uint64, lane int) uint64 { return from.class(x, lane) }, byteFormat, op.Lanes
	case "tof32":
		return func(u *floatUnit, x, _ uint64, lane int) uint64 {
			return u.round(singleFormat, halfFormat.lane(x, lane))
		}, singleFormat, op.Lanes
	case "tof16":
		return func(u *floatUnit, x, y uint64, lane int) uint64 {
			lane %= op.Lanes
			if lane >= 2 { // one float goes to both halves
				x = y
			}
			return u.round(halfFormat, singleFormat.lane(x, lane%2))
		}, halfFormat, max(2, op.Lanes)
	case "toi32", "toui32":
		low := float64(math.MinInt32)
		high := float64(math.MaxInt32)
		if op.Operation == "toui32" {
			low = 0
			high = math.MaxUint32
		}
		return func(u *floatUnit, x, _ uint64, _ int) uint64 {
			return u.saturate(roundings[u.control>>roundingShift&7](from.lane(x, 0)), low, high)
		}, from, 1
	case "fromi32":
		return func(u *floatUnit, x, _ uint64, _ int) uint64 { return u.round(from, float64(int32(x))) }, from, 1
	case "fromui32":
		return func(u *floatUnit, x, _ uint64, _ int) uint64 { return u.round(from, float64(x)) }, from, 1
	}
	panic("the interpreter does not implement the instruction " + op.Name)
}
