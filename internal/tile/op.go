package tile

// op is an instruction as runFast wants it. Where an operand may be a register or a number, it is their sum: the
// register is $mzero, or the number 0.
type op struct {
	code    opcode
	d, e    uint8 // the result or the value that is stored, and its second register
	x, y, z uint8 // the sources; for arithmetic on pairs, they are x and w, and y and z
	w       uint8 // for a load or store, the register that it steps
	shift   uint8 // an access is 1<<shift bytes
	steps   bool
	imm     uint32

	index int32 // in Program.ops
	// The issues of all the ops before this one, without and with its own. With them, straight-line code need not
	// keep the time.
	before, after int32

	next     *op // skipping those that do nothing
	target   *op // of a branch
	function function
}

// function is what an instruction makes of its two sources, each of up to 64 bits. It may raise flags in u.
type function func(u *floatUnit, x, y uint64) uint64

type opcode uint8

const (
	slow opcode = iota // always left to the step's action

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
	below
	less
	minimum
	maximum
	moveIf
	move64
	growStack

	// The loads and then the stores stand together. From load32 on, each is followed by its form with a step.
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
	extremeFloats // the lesser of each lane, or the greater if imm flips the signs; for one lane too
)
