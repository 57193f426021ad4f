package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// The accumulators are a worker's hidden float32 sums. They form two chains, the even and the odd ones. Lane N of an
// instruction goes to accumulator 2N, so only gina reaches the odd chain.

// accumulatorAt returns the register of one lane of the even (0) or odd (1) chain.
func accumulatorAt(lane, chain int) uint8 { return uint8(firstAccumulator + 2*lane + chain) }

// accumulatorsUpTo returns the first lanes of a chain.
func accumulatorsUpTo(lanes, chain int) (set registerSet) {
	for lane := range lanes {
		set |= setOf(accumulatorAt(lane, chain))
	}
	return set
}

// translateAccumulation reports false for an instruction that does not use the accumulators.
func translateAccumulation(in *tileasm.Placed) (detail opDetail, ok bool) {
	used := accumulatorsUpTo(in.Op.Lanes, 0)
	switch in.Op.Operation {
	case "mac":
		detail.act = multiplyAccumulate(in)
	case "cmac":
		detail.act = accumulateDotProducts(in)
		used = accumulatorsUpTo(in.Op.Lanes/2, 0)
	case "aop":
		detail.act = accumulateOuterProduct(in)
		used = accumulatorsUpTo(4, 0)
	case "acc":
		detail.act = accumulateLanes(in, func(_ *floatUnit, x float64) float64 { return x })
	case "absacc":
		detail.act = accumulateLanes(in, func(_ *floatUnit, x float64) float64 { return math.Abs(x) })
	case "sqacc":
		detail.act = accumulateLanes(in, func(u *floatUnit, x float64) float64 { return u.product(x, x) })
	case "axpy", "mix":
		detail.act = scaledAdd(in)
		detail.reads = setOf(scaleRegister)
	case "gacc":
		detail.act = func(w *worker) *exception { return w.finish(in.Operands[0], w.readAccumulators(in.Op, 0)) }
	case "gina":
		detail.act = shiftAccumulators(in)
		used = accumulatorsUpTo(accumulatorCount/2, int(in.Operands[2].Value))
	default:
		return detail, false
	}
	results := in.Op.Results()
	detail.reads |= used | setOfOperands(in.Operands[results:]...)
	detail.writes = used | setOfOperands(in.Operands[:results]...)
	detail.effect = computes
	return detail, true
}

// product and sum round their results to float32.

func (u *floatUnit) product(x, y float64) float64 {
	return singleFormat.lane(u.round(singleFormat, u.raiseFlags(x*y, x, y)), 0)
}

func (u *floatUnit) sum(x, y float64) float64 {
	return singleFormat.lane(u.round(singleFormat, u.raiseFlags(x+y, x, y)), 0)
}

func (w *worker) setAccumulator(lane int, x float64) {
	w.r[accumulatorAt(lane, 0)] = uint32(w.round(singleFormat, x))
}

func (w *worker) accumulate(lane int, x float64) {
	w.setAccumulator(lane, w.sum(w.float(accumulatorAt(lane, 0)), x))
}

// readAccumulators returns the start of a chain, in the format and lanes of an instruction.
func (w *worker) readAccumulators(op *tileasm.Op, chain int) (value uint64) {
	for lane := range op.Lanes {
		value |= w.round(format(op.FloatBits), w.float(accumulatorAt(lane, chain))) << (lane * op.FloatBits)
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
		a := f.lane(uint64(w.r[scaleRegister]), 0)
		b := 1.0
		if f == halfFormat {
			b = f.lane(uint64(w.r[scaleRegister]), 1)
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
		const kept = accumulatorCount/2 - 2
		for lane := range kept {
			w.r[accumulatorAt(lane, chain)] = w.r[accumulatorAt(lane+2, chain)]
		}
		for lane := range 2 {
			w.r[accumulatorAt(kept+lane, chain)] = uint32(w.round(singleFormat, w.sourceLane(in, 1, lane)))
		}
		return w.finish(in.Operands[0], first)
	}
}
