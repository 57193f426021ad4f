package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// accumulators are a worker's hidden float32 sums. They form two chains, the even and the odd ones. Lane N of an
// instruction goes to accumulator 2N, so only gina reaches the odd chain.
type accumulators [16]uint32

func (a *accumulators) lane(i int) float64 { return float64(single(a[2*i])) }

// accumulatorAction returns the action of an instruction that uses the accumulators, and nil for any other.
func accumulatorAction(in *tileasm.Placed) action {
	switch in.Op.Operation {
	case "mac":
		return multiplyAccumulate(in)
	case "cmac":
		return accumulateDotProducts(in)
	case "aop":
		return accumulateOuterProduct(in)
	case "acc":
		return accumulateLanes(in, func(_ *floatUnit, x float64) float64 { return x })
	case "absacc":
		return accumulateLanes(in, func(_ *floatUnit, x float64) float64 { return math.Abs(x) })
	case "sqacc":
		return accumulateLanes(in, func(u *floatUnit, x float64) float64 { return u.product(x, x) })
	case "axpy", "mix":
		return scaledAdd(in)
	case "gacc":
		return func(w *worker) *exception { return w.finish(in.Operands[0], w.readAccumulators(in.Op, 0)) }
	case "gina":
		return shiftAccumulators(in)
	}
	return nil
}

// product and sum round their results to float32.

func (u *floatUnit) product(x, y float64) float64 {
	return singleFormat.lane(u.round(singleFormat, u.raiseFlags(x*y, x, y)), 0)
}

func (u *floatUnit) sum(x, y float64) float64 {
	return singleFormat.lane(u.round(singleFormat, u.raiseFlags(x+y, x, y)), 0)
}

func (u *floatUnit) setAccumulator(lane int, x float64) {
	u.accumulators[2*lane] = uint32(u.round(singleFormat, x))
}

func (u *floatUnit) accumulate(lane int, x float64) {
	u.setAccumulator(lane, u.sum(u.accumulators.lane(lane), x))
}

// readAccumulators returns the start of the even (0) or odd (1) chain, in the format and lanes of an instruction.
func (u *floatUnit) readAccumulators(op *tileasm.Op, chain int) (value uint64) {
	for lane := range op.Lanes {
		x := float64(single(u.accumulators[2*lane+chain]))
		value |= u.round(format(op.FloatBits), x) << (lane * op.FloatBits)
	}
	return value
}

// sourceLane returns one lane of an instruction's operand, which may be a register, a pair or a quad.
func (w *worker) sourceLane(in *tileasm.Placed, operand, lane int) float64 {
	lanesPerRegister := 32 / in.Op.FloatBits
	register := int(in.Operands[operand].Register) + lane/lanesPerRegister
	return format(in.Op.FloatBits).lane(uint64(w.r[register]), lane%lanesPerRegister)
}

// finish writes an instruction's result, unless one of the flags that it raised is a fault.
func (w *worker) finish(destination tileasm.Operand, value uint64) *exception {
	if exc := w.commitFlags(); exc != nil {
		return exc
	}
	w.write(destination, value)
	return nil
}

func multiplyAccumulate(in *tileasm.Placed) action {
	return func(w *worker) *exception {
		for lane := range in.Op.Lanes {
			w.accumulate(lane, w.product(w.sourceLane(in, 0, lane), w.sourceLane(in, 1, lane)))
		}
		return w.commitFlags()
	}
}

// accumulateDotProducts multiplies halves, and adds each two neighbouring products to one accumulator.
func accumulateDotProducts(in *tileasm.Placed) action {
	return func(w *worker) *exception {
		for lane := 0; lane < in.Op.Lanes; lane += 2 {
			low := w.product(w.sourceLane(in, 0, lane), w.sourceLane(in, 1, lane))
			high := w.product(w.sourceLane(in, 0, lane+1), w.sourceLane(in, 1, lane+1))
			w.accumulate(lane/2, w.sum(low, high))
		}
		return w.commitFlags()
	}
}

// accumulateOuterProduct accumulates x0*y0, x1*y0, x0*y1 and x1*y1.
func accumulateOuterProduct(in *tileasm.Placed) action {
	return func(w *worker) *exception {
		for lane := range 4 {
			w.accumulate(lane, w.product(w.sourceLane(in, 0, lane%2), w.sourceLane(in, 1, lane/2)))
		}
		return w.commitFlags()
	}
}

func accumulateLanes(in *tileasm.Placed, term func(*floatUnit, float64) float64) action {
	return func(w *worker) *exception {
		for lane := range in.Op.Lanes {
			w.accumulate(lane, term(&w.floatUnit, w.sourceLane(in, 0, lane)))
		}
		return w.commitFlags()
	}
}

// scaledAdd returns what the accumulators held, and replaces it with a*x + b*y. For floats, $TAS holds a, and b is 1.
// For halves, it holds a and then b.
func scaledAdd(in *tileasm.Placed) action {
	f := format(in.Op.FloatBits)
	return func(w *worker) *exception {
		a := f.lane(uint64(w.scale), 0)
		b := 1.0
		if f == halfFormat {
			b = f.lane(uint64(w.scale), 1)
		}
		previous := w.readAccumulators(in.Op, 0)
		for lane := range in.Op.Lanes {
			ax := w.product(a, w.sourceLane(in, 1, lane))
			by := w.product(b, w.sourceLane(in, 2, lane))
			w.setAccumulator(lane, w.sum(ax, by))
		}
		return w.finish(in.Operands[0], previous)
	}
}

// shiftAccumulators returns the first two accumulators of a chain, moves the others down, and feeds its source in at
// the top.
func shiftAccumulators(in *tileasm.Placed) action {
	chain := int(in.Operands[2].Value)
	return func(w *worker) *exception {
		first := w.readAccumulators(in.Op, chain)
		a := &w.accumulators
		for i := chain; i+4 < len(a); i += 2 {
			a[i] = a[i+4]
		}
		a[12+chain] = uint32(w.round(singleFormat, w.sourceLane(in, 1, 0)))
		a[14+chain] = uint32(w.round(singleFormat, w.sourceLane(in, 1, 1)))
		return w.finish(in.Operands[0], first)
	}
}
