package tile

import "unsafe"

// These are the loops in which a gang spends its time. Go does not unroll loops, so they take four lanes in each step.

// blockLanes is the most lanes that a loop takes in one step. A gang's width is a multiple of it.
const blockLanes = 8

// lanes holds a register's value on each tile.
type lanes struct {
	values   [MaxGang]uint32
	filled   bool // all values are the same
	ordinary bool // each is known to be zero or a normal float
}

func (l *lanes) fill(value uint32) {
	for i := range l.values {
		l.values[i] = value
	}
	l.filled = true
	l.ordinary = false
}

// These return the first lanes in steps of four words, four floats, or four pairs of words.

func (l *lanes) words(width int) [][4]uint32 {
	return (*[MaxGang / 4][4]uint32)(unsafe.Pointer(&l.values))[:width/4]
}

func (l *lanes) floats(width int) [][4]float32 {
	return (*[MaxGang / 4][4]float32)(unsafe.Pointer(&l.values))[:width/4]
}

func (l *lanes) pairs(width int) [][4]uint64 {
	return (*[MaxGang / 8][4]uint64)(unsafe.Pointer(&l.values))[:width/8]
}

// add, subtract and multiply compute all lanes on the host, and then apply the tests of hostSum and hostProduct to them.
// That is faster than a test in each step, which would move each result out of the host's floating-point unit.

func (l *lanes) add(first, second *lanes, width int) bool {
	d := l.floats(width)
	x := first.floats(width)
	y := second.floats(width)
	for i := range d {
		d[i][0] = x[i][0] + y[i][0]
		d[i][1] = x[i][1] + y[i][1]
		d[i][2] = x[i][2] + y[i][2]
		d[i][3] = x[i][3] + y[i][3]
	}
	return l.areZeroOr(largeExponents, width)
}

func (l *lanes) subtract(first, second *lanes, width int) bool {
	d := l.floats(width)
	x := first.floats(width)
	y := second.floats(width)
	for i := range d {
		d[i][0] = x[i][0] - y[i][0]
		d[i][1] = x[i][1] - y[i][1]
		d[i][2] = x[i][2] - y[i][2]
		d[i][3] = x[i][3] - y[i][3]
	}
	return l.areZeroOr(largeExponents, width)
}

func (l *lanes) multiply(first, second *lanes, width int) bool {
	d := l.floats(width)
	x := first.floats(width)
	y := second.floats(width)
	for i := range d {
		d[i][0] = x[i][0] * y[i][0]
		d[i][1] = x[i][1] * y[i][1]
		d[i][2] = x[i][2] * y[i][2]
		d[i][3] = x[i][3] * y[i][3]
	}
	return first.areOrdinary(width) && second.areOrdinary(width) && l.areOrdinary(width)
}

func (l *lanes) areOrdinary(width int) bool { return l.ordinary || l.areZeroOr(normalExponents, width) }

// areZeroOr reports whether each lane is zero or has an exponent in a mask, as hasExponentIn tests it.
func (l *lanes) areZeroOr(exponents uint32, width int) bool {
	if !l.areModerate(width) {
		for _, value := range l.values[:width] {
			if !hasExponentIn(exponents, value) && !isZero(value) {
				return false
			}
		}
	}
	l.ordinary = true
	return true
}

// areModerate is a quick test for the usual case, in which the exponent of each lane is from -63 to 64. Adding 64 to such
// an exponent sets its top bit.
func (l *lanes) areModerate(width int) bool {
	const (
		offset  = 64 * exponentOne * everyFloat
		topBits = 128 * exponentOne * everyFloat
	)
	all := uint64(topBits)
	pairs := l.pairs(width)
	for i := range pairs {
		all &= (pairs[i][0] + offset) & (pairs[i][1] + offset) & (pairs[i][2] + offset) & (pairs[i][3] + offset)
	}
	return all == topBits
}

func (l *lanes) choose(condition, taken, kept *lanes, width int) {
	for i := range l.values[:width] {
		l.values[i] = chosen(condition.values[i], taken.values[i], kept.values[i])
	}
}

// memories holds a pointer into the memory of each lane. Its loads and stores use the same offset from all of them.
type memories [MaxGang / 4][4]unsafe.Pointer

func (m *memories) all() *[MaxGang]unsafe.Pointer {
	return (*[MaxGang]unsafe.Pointer)(unsafe.Pointer(m))
}

func wordAt(memory unsafe.Pointer, offset uint32) *uint32 {
	return (*uint32)(unsafe.Add(memory, offset))
}

func (m *memories) loadWords(l *lanes, width int, offset uint32) {
	words := l.words(width)
	for i := range words {
		d := &words[i]
		memory := &m[i]
		d[0] = *wordAt(memory[0], offset)
		d[1] = *wordAt(memory[1], offset)
		d[2] = *wordAt(memory[2], offset)
		d[3] = *wordAt(memory[3], offset)
	}
}

func (m *memories) storeWords(l *lanes, width int, offset uint32) {
	words := l.words(width)
	for i := range words {
		d := &words[i]
		memory := &m[i]
		*wordAt(memory[0], offset) = d[0]
		*wordAt(memory[1], offset) = d[1]
		*wordAt(memory[2], offset) = d[2]
		*wordAt(memory[3], offset) = d[3]
	}
}

func (m *memories) loadPairs(low, high *lanes, width int, offset uint32) {
	for i, memory := range m.all()[:width] {
		pair := (*[2]uint32)(unsafe.Add(memory, offset))
		low.values[i] = pair[0]
		high.values[i] = pair[1]
	}
}

func (m *memories) storePairs(low, high *lanes, width int, offset uint32) {
	for i, memory := range m.all()[:width] {
		pair := (*[2]uint32)(unsafe.Add(memory, offset))
		pair[0] = low.values[i]
		pair[1] = high.values[i]
	}
}
