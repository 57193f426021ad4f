package tile

import (
	"math"

	"example.com/gctools/tileasm"
)

// A tracker follows the values that nothing has defined, bit by bit, and the field that each pointer came from. It sees
// an op before it runs, and works out the shadows of its results. It is nil in a run that is not checked, and the
// methods that workers and routines call then do nothing.
//
// A worker watches exactly those registers whose shadow is not plain, so the other ops run without it.
type tracker struct {
	registers [contexts][registerCount]shadow // valid for the watched registers
	trackedMemory
}

func newTracker(vertices []Vertex) *tracker {
	return &tracker{trackedMemory: newTrackedMemory(vertices)}
}

var (
	linkRegister = setOf(uint8(tileasm.LinkRegister))

	// These are the registers that a launch leaves as they were.
	unsetInWorker = setOfRange(0, uint8(tileasm.WorkerBase)) | setOfRange(a0, 8) |
		setOf(scaleRegister) | setOfRange(firstAccumulator, accumulatorCount)
	unsetInSupervisor = setOfRange(1, uint8(tileasm.LinkRegister)-1) | setOfRange(uint8(tileasm.WorkerBase), 2) |
		setOf(weightPointer)
)

// reset makes a worker's registers and stack undefined, at the start of a vertex.
func (t *tracker) reset(w *worker) {
	if t == nil {
		return
	}
	t.registers[w.id] = *unsetRegisters()
	if w.id == supervisor {
		w.watched |= unsetInSupervisor
	} else {
		w.watched |= unsetInWorker
	}
	t.enterVertex(w)
}

// shadowOf returns the shadow of a register, which is plain if nothing tracks it.
func (w *worker) shadowOf(register uint8) shadow {
	if t := w.scheduler.tracker; t != nil && w.watched.has(register) {
		return t.registers[w.id][register]
	}
	return shadow{}
}

func (t *tracker) set(w *worker, register uint8, s shadow) {
	w.watched &^= 1 << register
	if s.undefined != 0 || s.base != 0 {
		t.registers[w.id][register] = s
		w.watched |= setOf(register)
	}
}

// undefinedAmong returns those of the registers that have undefined bits.
func (t *tracker) undefinedAmong(w *worker, registers registerSet) (undefined registerSet) {
	if t == nil {
		return 0
	}
	for register := range (registers & w.watched).all() {
		if t.registers[w.id][register].undefined != 0 {
			undefined |= 1 << register
		}
	}
	return undefined
}

// originsOf returns where the undefined bits of some registers came from, when the current instruction reads them.
func (t *tracker) originsOf(w *worker, registers registerSet) (all *origin) {
	for register := range t.undefinedAmong(w, registers).all() {
		all = all.with(t.registers[w.id][register].origins.readBy(w.currentInstruction()))
	}
	return all
}

func undefinedValue(from *origin, format string, args ...any) *exception {
	exc := raise(UndefinedValue, format, args...)
	exc.origins = from.sentences()
	return exc
}

// follow works out what an op is about to do to the shadows, or returns its fault.
func (t *tracker) follow(w *worker, o *op) *exception {
	detail := w.detail()
	if detail.returns && t.undefinedAmong(w, linkRegister) != 0 {
		return undefinedValue(t.originsOf(w, linkRegister), "it is the address that a routine returns to")
	}
	switch detail.effect {
	case computes:
		return t.followComputation(w, o, detail)
	case accesses:
		return t.followAccess(w, o)
	case exits: // a void function leaves its status undefined
		return nil
	}
	if undefined := t.undefinedAmong(w, detail.reads); undefined != 0 && !isDecided(w, o) {
		return undefinedValue(t.originsOf(w, undefined), "it %s", describeUse(w, o))
	}
	w.watched &^= detail.writes
	return nil
}

// isDecided reports whether an op is a branch that the defined bits of its register decide.
func isDecided(w *worker, o *op) bool {
	defined := ^w.shadowOf(o.x).undefined
	switch o.code {
	case branchZero, branchNotZero:
		return w.r[o.x]&defined != 0
	case branchNegative, branchPositive:
		return defined&signBit != 0
	}
	return false
}

func describeUse(w *worker, o *op) string {
	switch {
	case o.code == growStack:
		return "is used as the stack pointer"
	case o.code == repeatStart:
		return "is used as the count of a loop"
	case o.code.mayJump():
		return "decides a branch"
	}
	return "is given to " + w.tile.program.linked.Code[w.detail().source].Op.Name
}

func (t *tracker) followComputation(w *worker, o *op, detail *opDetail) *exception {
	undefined := t.undefinedAmong(w, detail.reads)
	if needed := undefined & detail.needs; needed != 0 {
		return undefinedValue(t.originsOf(w, needed), "it %s", describeUse(w, o))
	}
	low, high := t.resultBases(w, o, detail)
	if undefined != 0 {
		t.spreadUndefined(w, o, detail, undefined)
	} else {
		w.watched &^= detail.writes
	}
	if low|high != 0 {
		t.setBase(w, o.d, low)
		t.setBase(w, o.e, high)
	}
	return nil
}

func (t *tracker) setBase(w *worker, register uint8, base uint32) {
	s := w.shadowOf(register)
	s.base = base
	t.set(w, register, s)
}

// base returns the base of the sum of some registers.
func (t *tracker) base(w *worker, registers registerSet) (base uint32) {
	if t == nil {
		return 0
	}
	for register := range (registers & w.watched).all() {
		base = baseOfSum(base, t.registers[w.id][register].base)
	}
	return base
}

func baseOfSum(x, y uint32) uint32 {
	if x != 0 && y != 0 {
		return unknownBase
	}
	return x | y
}

// resultBases returns the bases of an op's two results. A wrong base could cause a false fault, so in doubt it is unknown.
func (t *tracker) resultBases(w *worker, o *op, detail *opDetail) (low, high uint32) {
	if o.code == slow || o.code.isComparison() || t.base(w, detail.reads) == 0 {
		return 0, 0
	}
	x := w.shadowOf(o.x).base
	y := w.shadowOf(o.y).base
	switch {
	case o.code == add || o.code == addImmediate:
		return baseOfSum(x, y), 0
	case o.code == move64 || detail.keepsPointers:
		return x, w.shadowOf(o.w).base
	case o.code == moveIf && w.r[o.x] != 0:
		return y, 0
	case o.code == moveIf:
		return w.shadowOf(o.d).base, 0
	case o.code == sub && x == y && isKnown(x):
		return 0, 0
	case y != 0: // only the first source of the ops below can be the pointer
	case o.code == shiftRight && o.imm >= addressBits: // the count of a short span
		return 0, 0
	case o.code == and && o.y == zero && o.imm < 16: // how far it is from being aligned
		return 0, 0
	case o.code == sub || o.code == shiftLeft: // a shift to the left and back takes the address out of a short span
		return x, 0
	case o.code == and || o.code == andNot || o.code == or || o.code == shiftRight:
		var result [1]uint32
		laneLoops[o.code](result[:], w.r[o.x:], w.r[o.y:], o.imm)
		if w.tile.contains(result[0]) {
			return x, 0
		}
	}
	return unknownBase, 0
}

// leftovers are what the undefined bits of a source are tried as. They include the extremes of integers, floats and
// halves, and a NaN.
var leftovers = [...]uint32{0, math.MaxUint32, 0x7bff7bff, 0xfbfffbff, 0x3f803c01, 0x55555555, 0xaaaaaaaa}

// spreadUndefined gives shadows to the results of an op that has undefined sources. Instead of a rule for each
// instruction, it tries the op on several leftovers: a bit of a result is undefined if they do not all agree on it.
func (t *tracker) spreadUndefined(w *worker, o *op, detail *opDetail, undefined registerSet) {
	varies := t.tryLeftovers(w, o, detail, undefined)
	var from [registerCount]*origin
	if hasSeveral := undefined&(undefined-1) != 0; hasSeveral {
		for source := range undefined.all() {
			alone := t.tryLeftovers(w, o, detail, 1<<source)
			for result := range detail.writes.all() {
				if alone[result] != 0 {
					varies[result] |= alone[result]
					from[result] = from[result].with(t.originsOf(w, 1<<source))
				}
			}
		}
	}
	// The leftovers try only a few of the 32 shift counts, and another count could change any bit.
	if o.code.isShift() && w.shadowOf(o.y).undefined != 0 && varies[o.d] != 0 {
		varies[o.d] = math.MaxUint32
	}
	for result := range detail.writes.all() {
		if varies[result] != 0 && from[result] == nil {
			from[result] = t.originsOf(w, undefined)
		}
	}
	for result := range detail.writes.all() {
		t.set(w, result, shadow{undefined: varies[result], origins: from[result]})
	}
}

// tryLeftovers returns the bits of an op's results that change with the undefined bits of some sources. It leaves the
// worker as it was.
func (t *tracker) tryLeftovers(w *worker, o *op, detail *opDetail, sources registerSet) (varies [registerCount]uint32) {
	registers := *w.saved()
	unit := w.floatUnit
	var ones, zeros [registerCount]uint32
	for trial := range len(leftovers) + 1 {
		next := trial // each source gets a different leftover, so that they do not cancel out
		for source := range sources.all() {
			leftover := leftovers[next%len(leftovers)]
			if trial == len(leftovers) {
				leftover = equalOperand(&registers, o, source)
			}
			mask := t.registers[w.id][source].undefined
			w.r[source] = registers[source]&^mask | leftover&mask
			next++
		}
		exc := detail.act(w)
		for result := range detail.writes.all() {
			if exc == nil {
				ones[result] |= w.r[result]
				zeros[result] |= ^w.r[result]
			}
			varies[result] = ones[result] & zeros[result]
			w.r[result] = registers[result]
		}
		w.floatUnit = unit
	}
	*w.saved() = registers
	return varies
}

// equalOperand returns the value that would make a source equal to the op's other operand.
func equalOperand(registers *[registerCount]uint32, o *op, source uint8) uint32 {
	switch {
	case source == o.x && o.code.isComparison():
		return registers[o.y] + o.imm
	case source == o.x:
		return registers[o.y]
	case source == o.y:
		return registers[o.x]
	case source == o.w:
		return registers[o.z]
	}
	return registers[o.w]
}
