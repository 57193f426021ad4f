package tile

// op is an instruction, decoded for runFast. An operand that may be a register or a number is computed as the sum
// of both, with the unused part set to $mzero or 0.
type op struct {
	code    opcode // the case of runFast, which may also run the ops that follow
	kind    opcode // the case for this op alone
	d, e    uint8  // the result or the value that is stored, and its second register
	x, y, z uint8  // the sources; arithmetic on pairs reads the pairs (x, w) and (y, z)
	w       uint8  // for a load or store, the pointer that it may step
	imm     uint32 // the immediate operand

	// A load or store uses the address x + y + z*bytes + imm. It then sets stepped to w + strideRegister*bytes + stride.
	bytes, stepped, strideRegister uint8
	slot                           uint8 // the index of its window
	stride                         uint32

	index int32 // in Program.ops
	// issuesBefore is the total cost of all earlier ops, and issuesAfter includes this op too. The clock is computed
	// from them at jumps, so straight-line code does not have to update it.
	issuesBefore, issuesAfter int32

	next     *op // the op after those that code runs, skipping nops
	target   *op // of a branch
	function function
}

// function computes an instruction's result from two sources of up to 64 bits each. It may raise flags in u.
type function func(u *floatUnit, x, y uint64) uint64

type opcode uint16

const (
	slow opcode = iota // always run by runSlow

	add
	addImmediate
	sub
	subFrom
	mul
	and
	andNot
	or
	xor
	shiftLeft
	shiftRight
	shiftRightSigned
	equal
	notEqual
	lessUnsigned
	lessSigned
	minimum
	maximum
	moveIf
	move64
	growStack

	// The order matters: the loads come first, then the stores. From load32 on, each has three forms. The plain
	// form uses only x and imm, the stepping form only x and stride, and the indexed form can do everything.
	load8
	load8Signed
	load16
	load16Signed
	load16Twice
	load32
	load32Step
	load32Indexed
	load64
	load64Step
	load64Indexed
	store32
	store32Step
	store32Indexed
	store64
	store64Step
	store64Indexed

	branchZero
	branchNotZero
	branchNegative
	branchPositive
	branchDecrement
	jump
	jumpIndirect
	call
	repeatStart
	repeatEnd

	compute      // by the op's function
	compareFloat // imm is from orderings
	addFloat
	subFloat
	mulFloat
	divFloat
	addFloats
	subFloats
	mulFloats
	minMaxFloat // the minimum, or the maximum if imm flips the signs
	minMaxFloats

	takeTurn // lets the other workers of a MultiVertex catch up

	firstFused // this and the later opcodes run the fusedSequences
)

// These are added to the opcode of a load or store of 32 or 64 bits, to get its other forms.
const (
	stepForm    = load32Step - load32
	indexedForm = load32Indexed - load32
)

func (c opcode) isAccess() bool { return c >= load8 && c <= store64Indexed }
func (c opcode) mayJump() bool  { return c >= branchZero && c <= repeatEnd }
func (c opcode) isStore() bool  { return c >= store32 && c <= store64Indexed }
