package tile

// op is an instruction, decoded for runFast. An operand that may be a register or a number is computed as the sum
// of both, with the unused part set to $mzero or 0.
type op struct {
	code    opcode
	d, e    uint8  // the result or the value that is stored, and its second register
	x, y, z uint8  // the sources; arithmetic on pairs reads the pairs (x, w) and (y, z)
	w       uint8  // for a load or store, the register that it steps
	shift   uint8  // an access is 1<<shift bytes
	steps   bool   // the load or store advances its pointer
	imm     uint32 // the immediate operand

	index int32 // in Program.ops
	// issuesBefore is the total cost of all earlier ops, and issuesAfter includes this op too. The clock is computed
	// from them at jumps, so straight-line code does not have to update it.
	issuesBefore, issuesAfter int32

	next     *op // the next op that is not a nop
	target   *op // of a branch
	function function
}

// function computes an instruction's result from two sources of up to 64 bits each. It may raise flags in u.
type function func(u *floatUnit, x, y uint64) uint64

type opcode uint8

const (
	slow opcode = iota // always run by runSlow

	add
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

	// The order matters: the loads come first, then the stores. From load32 on, each is followed by its stepping form.
	load8
	load8Signed
	load16
	load16Signed
	load16Twice
	load32
	load32Step
	load64
	load64Step
	store32
	store32Step
	store64
	store64Step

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
	minMaxFloats // the minimum of each lane, or the maximum if imm flips the signs; also used for one lane
)
