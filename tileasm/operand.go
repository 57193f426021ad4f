package tileasm

import (
	"fmt"
	"strconv"
	"strings"
)

// Register numbers both register files: $m0 to $m15, then $a0 to $a15.
type Register uint8

// The registers that have a role.
const (
	FramePointer Register = 9
	LinkRegister Register = 10
	StackPointer Register = 11
	WorkerBase   Register = 12 // the top of the worker's stack; read-only
	VertexBase   Register = 13 // the vertex state; read-only
	MZero        Register = 15
	A0           Register = 16
	AZeros       Register = A0 + 14 // the pair that reads as zero
	AZero        Register = A0 + 15
)

// IsAux reports whether r is in the auxiliary (floating-point) file.
func (r Register) IsAux() bool { return r >= A0 }

// missingRegisters are $a8 to $a13. Code may name them, but they hold nothing.
var missingRegisters = Operand{Register: A0 + 8, Count: 6}

// DropsWrites reports whether writes to r are ignored.
func (r Register) DropsWrites() bool { return r%A0 >= 14 || r >= missingRegisters.Register }

func (r Register) String() string {
	if r.IsAux() {
		return fmt.Sprintf("$a%d", uint8(r-A0))
	}
	return fmt.Sprintf("$m%d", uint8(r))
}

// Broadcast says which part of a register is fed to every lane of a vector instruction.
type Broadcast uint8

const (
	NoBroadcast    Broadcast = iota
	BroadcastWord            // $a0:B
	BroadcastLower           // $a0:BL
	BroadcastUpper           // $a0:BU
)

// Step says how an instruction changes a register that holds an address.
type Step uint8

const (
	NoStep        Step = iota
	StepByOperand      // $m0+=
	StepBySize         // $m0++
	StepByLoad         // $m0@
	StepByShift        // $m0>>
)

var steps = map[string]Step{"": NoStep, "+=": StepByOperand, "++": StepBySize, "@": StepByLoad, ">>": StepByShift}

// Operand is a register, a group of registers, or a number.
type Operand struct {
	Register  Register // the first of Count
	Count     uint8    // 1, 2 or 4 registers; 0 for a number
	Broadcast Broadcast
	Step      Step
	Value     uint32 // the number; in a Listing, only where it depends on no label (see Constant)
	expr      *expr  // the expression from which Link computes Value
}

// IsRegister reports whether the operand names registers.
func (o Operand) IsRegister() bool { return o.Count > 0 }

// IsStepped reports whether the operand has a mark such as +=.
func (o Operand) IsStepped() bool { return o.Step != NoStep }

// Is reports whether the operand is that one register.
func (o Operand) Is(r Register) bool { return o.Count == 1 && o.Register == r }

// Overlaps reports whether two operands have a register in common.
func (o Operand) Overlaps(other Operand) bool {
	return max(o.Register, other.Register) < min(o.Register+Register(o.Count), other.Register+Register(other.Count))
}

// Symbol returns the symbol that a listing's operand consists of, or nil.
func (o Operand) Symbol() *Symbol {
	if o.expr == nil {
		return nil
	}
	return o.expr.symbol
}

// Constant returns the operand's number if it is known before linking, such as the distance between two labels.
func (o Operand) Constant() (uint32, bool) {
	if o.expr == nil {
		return o.Value, !o.IsRegister()
	}
	n, ok := o.expr.constant()
	return uint32(n), ok
}

var namedOperands = map[string]Operand{
	"bp": {Register: 8, Count: 1}, "fp": {Register: FramePointer, Count: 1},
	"lr": {Register: LinkRegister, Count: 1}, "sp": {Register: StackPointer, Count: 1},
	"mworker_base": {Register: WorkerBase, Count: 1}, "mvertex_base": {Register: VertexBase, Count: 1},
	"mzero": {Register: MZero, Count: 1}, "azero": {Register: AZero, Count: 1},
	"azeros": {Register: AZeros, Count: 2}, "apzero": {Register: AZeros, Count: 2},
}

var broadcasts = map[string]Broadcast{"b": BroadcastWord, "bl": BroadcastLower, "bu": BroadcastUpper}

// parseRegister reads what follows a dollar sign.
func parseRegister(text string) (Operand, bool) {
	plain := strings.TrimRight(text, "+=@> \t")
	step, ok := steps[strings.Join(strings.Fields(text[len(plain):]), "")]
	if !ok {
		return Operand{}, false
	}
	name, suffix, hasSuffix := strings.Cut(strings.ToLower(plain), ":")
	name = strings.TrimSpace(name)
	suffix = strings.TrimSpace(suffix)
	operand, ok := numberedRegister(name)
	if !ok {
		operand, ok = namedOperands[name]
	}
	if !ok {
		operand, ok = csrOperand(name)
	}
	operand.Step = step
	if !ok || !hasSuffix {
		return operand, ok
	}
	if operand.Count != 1 {
		return operand, false
	}
	operand.Broadcast, ok = broadcasts[suffix]
	if ok {
		return operand, true
	}
	last, err := strconv.ParseUint(suffix, 10, 4)
	first := uint8(operand.Register % A0)
	operand.Count = uint8(last) - first + 1
	return operand, err == nil && (operand.Count == 2 || operand.Count == 4) && first%operand.Count == 0
}

// numberedRegister reads m3, a3, or the number of a pair or quad: ap3, aq1.
func numberedRegister(name string) (Operand, bool) {
	digits := strings.IndexAny(name, "0123456789")
	if digits < 0 {
		return Operand{}, false
	}
	file := A0
	count := uint8(1)
	switch name[:digits] {
	case "m":
		file = 0
	case "a":
	case "ap":
		count = 2
	case "aq":
		count = 4
	default:
		return Operand{}, false
	}
	n, err := strconv.ParseUint(name[digits:], 10, 4)
	first := uint8(n) * count
	if count == 2 {
		first = min(first, uint8(AZeros-A0)) // $ap7 to $ap15 are all the pair of zeros
	}
	return Operand{Register: file + Register(first), Count: count}, err == nil && first < 16
}
