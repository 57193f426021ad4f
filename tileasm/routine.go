package tileasm

import (
	"iter"
	"maps"
	"strings"
	"sync"
)

const (
	// StackOverflow is where a compiled prologue branches when its frame does not fit.
	StackOverflow = "_stackoverflow"
	// stackLimit is the symbol that the prologue compares with.
	stackLimit = "__worker_stack_max_growth_plus_one"
	// routineBytes is the room given to each routine. Their real sizes are not known.
	routineBytes = 8
)

type routineRow struct {
	issues int
	names  string
}

// routineRows are the routines that compiled code calls but no listing defines, with the issues that a call takes
// from entry to return. Only the figure for 32-bit division has a source; the others are estimates.
var routineRows = []routineRow{
	{1, StackOverflow + " abort __assert_fail __cxa_pure_virtual"},
	{10, "__st8 __st16 __st16f"},
	{20, "__st16_misaligned __st16f_misaligned __st32_align2 __st32f_align2"},
	{40, "__st32_align1 __st32f_align1"},
	{270, "__divsi3 __udivsi3 __modsi3 __umodsi3"},
	{10, "memset memcpy memmove memcmp"}, // and more for each word

	{12, "__ashldi3 __lshrdi3 __ashrdi3"},
	{30, "__muldi3"},
	{1000, "__divdi3 __udivdi3 __moddi3 __umoddi3"},
	{40, "__floatdisf __floatundisf __fixsfdi __fixunssfdi"},

	{30, "__extendsfdf2 __truncdfsf2 __floatsidf __floatunsidf __floatdidf __floatundidf"},
	{30, "__fixdfsi __fixunsdfsi __fixdfdi __fixunsdfdi"},
	{30, "__eqdf2 __nedf2 __ltdf2 __ledf2 __gtdf2 __gedf2 __unorddf2"},
	{150, "__adddf3 __subdf3 __muldf3"},
	{500, "__divdf3"},

	{20, "fmaf ldexpf scalbnf lroundf lrintf"},
	{100, "__powisf2"},
	{20, "frexpf modff"},
	{200, "sincosf"},

	{10, "strlen puts putchar"}, // and more for each character
	{100, "printf"},             // the same
}

// mathRows are the functions of math.h. Each has the name of the double version and the cost of the float version.
var mathRows = []routineRow{
	{10, "fabs copysign fmin fmax floor ceil trunc round rint nearbyint sqrt rsqrt exp exp2 log log2 tanh sigmoid fdim"},
	{100, "sin cos tan asin acos atan atan2 sinh cosh asinh acosh atanh"},
	{100, "pow fmod remainder cbrt hypot expm1 log1p log10 exp10 erf erfc tgamma lgamma"},
}

// doubleSlowdown is how much longer a function takes on a double, which the tile does in software.
const doubleSlowdown = 20

var routines = sync.OnceValue(func() map[string]*Op {
	ops := make(map[string]*Op)
	for _, row := range routineRows {
		for name := range strings.FieldsSeq(row.names) {
			op := &Op{Name: name, Class: Native, Issues: row.issues, Lanes: 1}
			if size, isStore := strings.CutPrefix(name, "__st"); isStore {
				op.AccessBits, _ = leadingNumber(size)
			}
			ops[name] = op
		}
	}
	for _, row := range mathRows {
		for function := range strings.FieldsSeq(row.names) {
			add := func(name string, bits, lanes, issues int) {
				ops[name] = &Op{Name: name, Class: Native, Issues: issues, Lanes: lanes, FloatBits: bits, Operation: function}
			}
			add(function, 64, 1, doubleSlowdown*row.issues)
			add(function+"f", 32, 1, row.issues)
			add("float2_"+function, 32, 2, 2*row.issues)
			add("half_"+function, 16, 1, row.issues)
			add("half2_"+function, 16, 2, 2*row.issues)
			add("half4_"+function, 16, 4, 4*row.issues)
		}
	}
	return ops
})

// Routine returns the runtime routine of that name, or nil. Link supplies it unless a listing defines the name.
func Routine(name string) *Op { return routines()[name] }

// Routines returns every runtime routine, in no particular order.
func Routines() iter.Seq[*Op] { return maps.Values(routines()) }
