package tileasm

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/gctools/internal/lazyregexp"
)

// Class is what kind of work an instruction does.
type Class uint8

const (
	Other     Class = iota // integer and bit operations, moves, and whatever is unknown
	Float                  // floating-point arithmetic and comparison
	Convert                // a change of number format
	Load                   // from memory
	Store                  // to memory
	LoadStore              // both in one instruction
	Branch                 // to a label, on a condition
	Jump                   // to a label
	Indirect               // to the address in a register: a return, a jump table or a call through a pointer
	Call                   // to a label, leaving the return address in a register
	Repeat                 // rpt
	Exit                   // ends the worker
	System                 // get, put and trap, and the instructions that only the supervisor has
	Native                 // a whole runtime routine that the simulator supplies
)

// IsControl reports whether the class can change which instruction comes next.
func (c Class) IsControl() bool { return c >= Branch && c <= Exit }

// Op is one row of the instruction table.
type Op struct {
	Name   string
	Class  Class
	Issues int // how many of its worker's turns it takes

	// These come from the name. f16v4add has 4 Lanes of 16 FloatBits and the Operation "add". ldz16step has 16
	// AccessBits. For ldd16a32 they are 32: the width of the data, and not of the delta.
	Lanes      int
	FloatBits  int
	Operation  string
	AccessBits int

	// Refusal says why the instruction cannot run. It is empty for those that can.
	Refusal string

	forms []form
}

// Results is how many of the instruction's operands, from the first, receive a result.
func (op *Op) Results() int {
	switch {
	case op.Name == "ld2x64pace":
		return 2
	case op.Name == "brnzdec", op.Name == "get", op.Class == Call:
		return 1
	case op.Class == Store, op.Class == System, op.Class == Native, op.Class.IsControl():
		return 0
	case op.Name == "nop", op.Name == "fnop":
		return 0
	case slices.Contains([]string{"mac", "cmac", "aop", "acc", "absacc", "sqacc"}, op.Operation):
		return 0 // the result goes to the accumulators
	}
	return 1
}

// IsSupervisorOnly reports whether the instruction starts workers, waits for them or loads their weights.
func (op *Op) IsSupervisorOnly() bool {
	return op.Name == "run" || op.Name == "runall" || op.Name == "sync" || strings.HasSuffix(op.Name, "putcs")
}

// A row gives the operands of some instructions. Semicolons separate forms, and bars the choices for one operand:
//
//	m mm        a main register or pair
//	a aa aq     an auxiliary register, pair or quad
//	m+ mm+      a main register or pair that the instruction steps: $m0+= and $m0:1+=
//	m++ m@ m>>  the other ways to step a main register, as they are written
//	aB aBL aBU  one float32, or one half, fed to every lane: $a0:B, $a0:BL and $a0:BU; aH is either half
//	uN sN       an unsigned or signed number of N bits
//	hi12        a 32-bit number whose low 20 bits are zero
type row struct {
	class  Class
	issues int
	names  string
	forms  string
}

var rows = []row{
	{Other, 1, "add cmpeq min max", "m m m|u16|s16"},
	{Other, 1, "sub", "m m m|s16; m u16|s16 m"},
	{Other, 1, "mul cmpslt", "m m m|s16"},
	{Other, 1, "cmpult", "m m m|u16"},
	{Other, 1, "cmpne xor xnor movnz", "m m m"},
	{Other, 1, "shl shr shrs", "m m m|u12"},
	{Other, 1, "and andc", "m m m|u12; a a a|u12|hi12"},
	{Other, 1, "or", "m m m|u12|hi12; a a a|u12|hi12"},
	{Other, 1, "not", "a a"},
	{Other, 1, "not64", "aa aa"},
	{Other, 1, "and64 andc64 or64 sort4x32lo sort4x32hi roll32", "aa aa aa"},
	{Other, 1, "clz cms popc abs bitrev8", "m m"},
	{Other, 1, "swap8 swap16 sort8", "m m; a a"},
	{Other, 1, "sort4x16lo", "m m m; a a|aBU a"},
	{Other, 1, "sort4x16hi", "m m m; a a|aBL a"},
	{Other, 1, "roll16 shuf8x8lo shuf8x8hi sort8x8lo sort8x8hi roll8l roll8r", "m m m; a a a"},
	{Other, 1, "mov", "m m|a; a a; aa aa"},
	{Other, 1, "setzi", "m|a u20"},
	{Other, 1, "ldconst", "m|a u32"},
	{Other, 1, "zero", "m|a|aa"},
	{Other, 1, "nop fnop", ""},

	{Load, 1, "ldz8 lds8 ldz16 lds16", "m m m m|u12"},
	{Load, 1, "ldb16", "a m m m|u12"},
	{Load, 1, "ld32", "m|a m m m|u12"},
	{Load, 1, "ld64", "aa m m m|u12"},
	{Load, 1, "ldz8step lds8step ldz16step lds16step", "m m m+ m|s8"},
	{Load, 1, "ldb16step", "a m m+ m|s8"},
	{Load, 1, "ld32step", "m|a m m+ m|s8"},
	{Load, 1, "ld64step", "aa m m+ m|s8"},
	{Store, 1, "st32", "m m m u12; a m m m|u12"},
	{Store, 1, "st64", "aa m m m|u12"},
	{Store, 1, "st32step", "m m m+ s8; a m m+ m|s8"},
	{Store, 1, "st64step", "aa m m+ m|s8"},
	{Store, 1, "stm32", "m m m"},
	{Store, 1, "stm32step", "m m+ m"},

	{Load, 1, "ld128", "aq m m m|u12"},
	{Load, 1, "ld128step", "aq m m+ m|s8"},
	{Load, 1, "ldd16b16 ldd16a32", "a m++ m m@"},
	{Load, 1, "ldd16a64", "aa m++ m m@"},

	// A pace instruction ends with its packed addresses, its strides, and two bits for each access that choose a stride.
	// The assembler drops any higher bits, and PopLibs has some.
	{Other, 1, "tapack", "mm m m m"},
	{Load, 1, "ld2x64pace", "aa aa mm+ m u8"},
	{LoadStore, 1, "ldst64pace", "aa aa mm+ m u8"},
	{LoadStore, 1, "ld2xst64pace", "aq aa mm+ m u8"},
	{Store, 1, "st64pace", "aa mm+ m u8"},

	{Branch, 1, "brz brnz brneg brpos brnzdec", "m u19"},
	{Jump, 1, "bri", "u19"},
	{Indirect, 1, "br", "m"},
	{Call, 1, "call", "m u20"},
	{Repeat, 1, "rpt", "m|u12 u8"},
	{Exit, 1, "exitz exitnz exitneg exitpos", "m"},
	{System, 1, "get", "m|a u8"},
	{System, 1, "put", "u8 m|a"},
	{System, 1, "trap", "u4"},
	{System, 1, "run runall", "m m u16"},
	{System, 1, "ld64putcs ld128putcs", "u6"},
	{System, 1, "sync", "u32"}, // the numbers of the zones are not public

	{Float, 1, "f32add f32sub f32mul f32min f32max f32absadd f32absmax", "a a a"},
	{Float, 1, "f32cmpeq f32cmpne f32cmplt f32cmple f32cmpgt f32cmpge", "a a a"},
	{Float, 1, "f32clamp", "a a aa"},
	{Float, 1, "f32int", "a a u4"},
	{Float, 3, "f32div", "a a a"},
	{Float, 3, "f32oox f32exp f32exp2", "a a"},
	{Float, 4, "f32oorx", "a a"},
	{Float, 5, "f32sqrt f32tanh f32sigm", "a a"},
	{Float, 6, "f32ln f32log2", "a a"},
	{Float, 1, "f32v2add f32v2sub f32v2mul", "aa aa|aB aa"},
	{Float, 1, "f32v2cmpeq f32v2cmpne f32v2cmplt f32v2cmple f32v2cmpgt f32v2cmpge", "aa aa|aB aa"},
	{Float, 1, "f32v2min f32v2max f32v2absadd f32v2absmax f32v2clamp", "aa aa aa"},
	{Float, 1, "f16v2add f16v2sub f16v2mul", "a a|aH a"},
	{Float, 1, "f16v2cmpeq f16v2cmpne f16v2cmplt f16v2cmple f16v2cmpgt f16v2cmpge", "a a|aH a"},
	{Float, 1, "f16v2min f16v2max f16v2absadd f16v2absmax f16v2clamp", "a a a"},
	{Float, 1, "f16v2tanh f16v2sum", "a a"},
	{Float, 2, "f16v2exp f16v2exp2 f16v2ln f16v2log2 f16v2sigm", "a a"},
	{Float, 1, "f16v4add f16v4sub f16v4mul", "aa aa|aH aa"},
	{Float, 1, "f16v4cmpeq f16v4cmpne f16v4cmplt f16v4cmple f16v4cmpgt f16v4cmpge", "aa aa|aH aa"},
	{Float, 1, "f16v4min f16v4max f16v4absadd f16v4absmax", "aa aa aa"},
	{Float, 1, "f16v4clamp", "aa aa a"},
	{Float, 1, "f16v4sum", "aa aa"},
	{Float, 1, "f32class f16v2class f16v2maxc", "a a"},
	{Float, 1, "f32v2class f16v4class f16v4maxc", "a aa"},

	{Float, 1, "f32mac f16v2cmac", "a a"},
	{Float, 1, "f32v2mac f16v4cmac", "aa aa"},
	{Float, 1, "f32v2aop", "aa aa u8"},
	{Float, 1, "f32v2axpy f16v4mix", "aa aa aa"},
	{Float, 1, "f16v4acc f16v4absacc f16v4gacc", "aa"},
	{Float, 1, "f32v4acc f32v4absacc f32v4sqacc f16v8acc f16v8absacc f16v8sqacc", "aq"},
	{Float, 1, "f16v2gina", "a a u12"},
	{Float, 1, "f32v2gina", "aa aa u12"},

	{Convert, 1, "f32toi32 f32toui32 f32fromi32 f32fromui32 f16tof32 f32tof16", "a a"},
	{Convert, 1, "f16v2tof32", "aa a"},
	{Convert, 1, "f32v2tof16", "a aa"},
	{Convert, 1, "f32v4tof16", "aa aq"},
}

// aliases are other spellings of an instruction. Despite its name, movz also moves when its condition is not zero.
var aliases = map[string]string{
	"atom": "mov", "movz": "movnz", "uget": "get", "uput": "put",
	"adds": "add", "addz": "add", "subs": "sub", "subz": "sub", "cmpeqs": "cmpeq", "cmpeqz": "cmpeq",
	"mins": "min", "minz": "min", "maxs": "max", "maxz": "max",
}

// refusals name the families of real instructions that are not in the table.
var refusals = []struct {
	names  func() *regexp.Regexp
	reason string
}{
	{lazyregexp.New(`^(sans|delay.*|send.*)$`), "exchange code is not simulated; use a copy in the program"},
	{lazyregexp.New(`^strap$`), "the debugger's instructions are not simulated"},
	{lazyregexp.New(`^(f8|ldb8)|tof8$`), "8-bit floats are not simulated"},
	{lazyregexp.New(`^f\d.*(amp|slic|stacc)$`), MatrixUnit},
	{lazyregexp.New(`^urand|^f\d.*(grand|rmask|sufromui)$`), "the random number generator is not simulated"},
	{lazyregexp.New(`^(ld64a32|ldb16b16|ldd16v2a32|ld64a32pace|ld64b16pace)$`),
		"it is not simulated, because no public code shows exactly what it does"},
}

// These are the values of Op.Refusal that callers test for.
const (
	MatrixUnit         = "the matrix unit is not simulated"
	UnknownInstruction = "it is not a known instruction"
)

// table maps names to instructions. It is built on first use, so that it does not slow the start of other commands.
var table = sync.OnceValue(func() map[string]*Op {
	ops := make(map[string]*Op)
	for _, row := range rows {
		forms := parseForms(row.forms)
		for name := range strings.FieldsSeq(row.names) {
			op := describeMnemonic(name)
			op.Class = row.class
			op.Issues = row.issues
			op.forms = forms
			ops[name] = op
		}
	}
	return ops
})

// Ops returns every instruction that can run, in no particular order.
func Ops() iter.Seq[*Op] { return maps.Values(table()) }

// Wider returns the instruction that does the same arithmetic, or scalar conversion, to twice the lanes, or nil.
func (op *Op) Wider() *Op {
	if op.Class != Float && (op.Class != Convert || op.Lanes > 1) {
		return nil
	}
	if op.Lanes*op.FloatBits >= 64 { // the few wider forms take a quad, which no plain load fills
		return nil
	}
	return table()["f"+strconv.Itoa(op.FloatBits)+"v"+strconv.Itoa(2*op.Lanes)+op.Operation]
}

// lookupOp returns the table's row for a mnemonic. For any other mnemonic it returns an Op with a Refusal.
func lookupOp(name string) *Op {
	name = strings.ToLower(name)
	if op, ok := table()[cmp.Or(aliases[name], name)]; ok {
		return op
	}
	op := describeMnemonic(name)
	op.Refusal = UnknownInstruction
	for _, family := range refusals {
		if family.names().MatchString(name) {
			op.Refusal = family.reason
			break
		}
	}
	return op
}

// describeMnemonic infers what it can from the name, so that reports can include instructions that cannot run.
func describeMnemonic(name string) *Op {
	op := &Op{Name: name, Issues: 1, Lanes: 1}
	switch {
	case strings.HasPrefix(name, "f"):
		bits, rest := leadingNumber(name[1:])
		if bits != 8 && bits != 16 && bits != 32 {
			break
		}
		if lanes, tail := leadingNumber(strings.TrimPrefix(rest, "v")); lanes > 0 {
			op.Lanes = lanes
			rest = tail
		}
		op.Class = Float
		op.FloatBits = bits
		op.Operation = rest
		if strings.HasPrefix(rest, "to") || strings.HasPrefix(rest, "from") {
			op.Class = Convert
		}
	case strings.HasPrefix(name, "ld"), strings.HasPrefix(name, "st"):
		rest := strings.TrimPrefix(name[2:], "2x") // two accesses of the width that follows
		rest = strings.TrimPrefix(rest, "d16a")    // a delta, and then data of the width that follows
		op.AccessBits, _ = leadingNumber(strings.TrimLeft(rest, "zsbmdt"))
		switch {
		case op.AccessBits == 0:
		case name[0] == 's':
			op.Class = Store
		case strings.HasPrefix(rest, "st"):
			op.Class = LoadStore
		default:
			op.Class = Load
		}
	}
	return op
}

// leadingNumber returns the number that s starts with, or 0, and what follows it.
func leadingNumber(s string) (n int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	if small, err := strconv.ParseUint(s[:len(s)-len(rest)], 10, 8); err == nil {
		n = int(small)
	}
	return n, rest
}
