package tile

// A laneLoop runs a common instruction for each lane of d, x and y. It reports whether its results can be used, which
// for integers they always can.
type laneLoop func(d, x, y []uint32, imm uint32) bool

// laneLoops has the opcodes that compute from x and y, or from the pairs (x, w) and (y, z), but for those of
// gang_lanes.go.
var laneLoops = [opcodeCount]laneLoop{
	add:              addLanes,
	addImmediate:     addLanes,
	sub:              func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, minus) },
	subFrom:          func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, takenFrom) },
	mul:              func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, times) },
	and:              func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, bitsOfBoth) },
	andNot:           func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, bitsOfFirstOnly) },
	or:               func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, bitsOfEither) },
	xor:              func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, bitsOfOne) },
	shiftLeft:        func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, shiftedLeft) },
	shiftRight:       func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, shiftedRight) },
	shiftRightSigned: func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, shiftedWithSign) },
	equal:            func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, isEqual) },
	notEqual:         func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, isNotEqual) },
	lessUnsigned:     func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, isLessUnsigned) },
	lessSigned:       func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, isLessSigned) },
	minimum:          func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, lesser) },
	maximum:          func(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, greater) },
	move64:           addLanes,

	minMaxFloat: minimumLanes, minMaxFloats: minimumLanes,
	divFloat:     quotientLanes,
	compareFloat: comparisonLanes,
}

func addLanes(d, x, y []uint32, imm uint32) bool { return integers(d, x, y, imm, plus) }

func quotientLanes(d, x, y []uint32, _ uint32) bool { return floats(d, x, y, hostQuotient) }

func minimumLanes(d, x, y []uint32, flip uint32) bool {
	return floats(d, x, y, func(x, y uint32) (uint32, bool) { return hostMinimum(x, y, flip) })
}

func comparisonLanes(d, x, y []uint32, ordering uint32) bool {
	return floats(d, x, y, func(x, y uint32) (uint32, bool) { return hostComparison(flushed(x), flushed(y), ordering) })
}

// The compiler inlines these two, and the function that they are given, into each loop. Cutting x and y to the length of
// d saves the bounds checks.

func integers(d, x, y []uint32, imm uint32, f func(x, y uint32) uint32) bool {
	x = x[:len(d)]
	y = y[:len(d)]
	for i := range d {
		d[i] = f(x[i], y[i]+imm)
	}
	return true
}

func floats(d, x, y []uint32, f func(x, y uint32) (uint32, bool)) bool {
	x = x[:len(d)]
	y = y[:len(d)]
	for i := range d {
		value, ok := f(x[i], y[i])
		if !ok {
			return false
		}
		d[i] = value
	}
	return true
}
