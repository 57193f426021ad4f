package tile

import "unsafe"

// op is an instruction, or a part of one, decoded for runFast. An operand that may be a register or a number is
// computed as the sum of both, with the unused part set to $mzero or 0.
type op struct {
	code    opcode
	d, e    uint8 // the result or the value that is stored, and its second register
	x, y, z uint8 // the sources; arithmetic on pairs reads the pairs (x, w) and (y, z)
	w       uint8 // for a load or store, the pointer that it may step

	// A load or store uses the address x + y + z*bytes + imm. It then sets stepped to w + strideRegister*bytes + stride.
	bytes, stepped, strideRegister uint8
	slot                           uint8 // the index of its window
	stride                         uint32

	imm   uint32 // the immediate operand
	index int32  // in Program.ops
	// issuesBefore is the total cost of all earlier ops, and issuesAfter includes this op too. The clock is computed
	// from them at jumps, so straight-line code does not have to update it.
	issuesBefore, issuesAfter int32

	target   *op // of a branch
	function function
	touches  registerSet // for a watch op, what the op after it reads and writes
}

// following returns the next op of threaded code.
func (o *op) following() *op { return (*op)(unsafe.Add(unsafe.Pointer(o), unsafe.Sizeof(*o))) }

// function computes an instruction's result from two sources of up to 64 bits each. It may raise flags in u.
type function func(u *floatUnit, x, y uint64) uint64

type opcode uint8

const (
	slow opcode = iota // always run by its action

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

	compute      // by the op's function
	compareFloat // imm is from orderings
	addFloat
	subFloat
	mulFloat
	divFloat
	minMaxFloat // the minimum, or the maximum if imm flips the signs
	addFloats
	subFloats
	mulFloats
	minMaxFloats

	wrongThread // is a fault; see misplaced
	takeTurn    // lets the other workers of a MultiVertex catch up
	watch       // stops runFast if the worker is watching something that the next op touches

	jump
	jumpIndirect
	call
	repeatStart
	branchNegative
	branchPositive
	// These come last, so that runFast's table of cases ends before them.
	branchZero
	branchNotZero
	branchDecrement
	repeatEnd

	opcodeCount
)

// These are added to the opcode of a load or store of 32 or 64 bits, to get its other forms.
const (
	stepForm    = load32Step - load32
	indexedForm = load32Indexed - load32
)

func (c opcode) isShift() bool      { return c >= shiftLeft && c <= shiftRightSigned }
func (c opcode) isComparison() bool { return c >= equal && c <= lessSigned }
func (c opcode) isAccess() bool     { return c >= load8 && c <= store64Indexed }
func (c opcode) isStore() bool      { return c >= store32 && c <= store64Indexed }
func (c opcode) mayJump() bool      { return c >= jump }

// opDetail holds the facts about an op that runFast does not need.
type opDetail struct {
	act action // runs the op when runFast cannot; every op that computes has one
	// reads and writes are the registers that it uses. For a routine that uses memory, reads leaves out the value that
	// it stores.
	reads, writes registerSet
	// needs are those of reads that decide whether it faults: the address and stride of a load or store, or a divisor.
	needs  registerSet
	effect effect

	source     int  // the index in linked.Code
	returns    bool // after act, execution continues at the address in $lr
	helper     bool // Prepare added the op, and no instruction corresponds to it
	continues  bool // it is in the same issue as the op before it
	storesPart bool // it is a routine that stores part of a word
	// keepsPointers means that its two results point into the same fields as its sources x and w.
	keepsPointers bool
}

// action runs one op. If it returns an exception, it has changed nothing.
type action func(*worker) *exception

// effect is the kind of work that an op does, which is all that a tracker or a gang needs to know about most ops.
type effect uint8

const (
	controls effect = iota // what it reads decides what the worker does next
	computes               // what it writes depends only on what it reads, and it does nothing else
	accesses               // it is a load or a store
	exits                  // what it reads is only the vertex's status
	usesTile               // it is a routine that uses memory, or it reads something else that belongs to one tile
)
