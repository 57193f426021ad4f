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

// routineRows are what compiled code calls and no listing contains, with the issues that a call takes from entry to
// return. Only the figure for 32-bit division has a source; the others are estimates.
var routineRows = []struct {
	issues int
	names  string
}{
	{1, StackOverflow + " abort __assert_fail __cxa_pure_virtual"},
	{10, "__st8 __st16 __st16f"},
	{20, "__st32_align2"},
	{270, "__divsi3 __udivsi3 __modsi3 __umodsi3"},
	{10, "memset memcpy memmove memcmp"}, // and more for each word

	{12, "__ashldi3 __lshrdi3 __ashrdi3"},
	{30, "__muldi3"},
	{1000, "__divdi3 __udivdi3 __moddi3 __umoddi3"},
	{40, "__floatdisf __floatundisf __fixsfdi __fixunssfdi"},

	{10, "fabsf copysignf fminf fmaxf floorf ceilf truncf roundf rintf nearbyintf sqrtf expf exp2f logf log2f tanhf"},
	{100, "sinf cosf tanf asinf acosf atanf atan2f sinhf coshf asinhf acoshf atanhf"},
	{100, "powf fmodf remainderf cbrtf hypotf expm1f log1pf log10f erff erfcf"},

	{30, "__extendsfdf2 __truncdfsf2 __floatsidf __floatunsidf __floatdidf __floatundidf"},
	{30, "__fixdfsi __fixunsdfsi __fixdfdi __fixunsdfdi"},
	{30, "__eqdf2 __nedf2 __ltdf2 __ledf2 __gtdf2 __gedf2 __unorddf2"},
	{150, "__adddf3 __subdf3 __muldf3"},
	{500, "__divdf3"},
	{2000, "sqrt sin cos tan exp log pow"},
}

var routines = sync.OnceValue(func() map[string]*Op {
	ops := make(map[string]*Op)
	for _, row := range routineRows {
		for name := range strings.FieldsSeq(row.names) {
			ops[name] = &Op{Name: name, Class: Native, Issues: row.issues, Lanes: 1}
		}
	}
	return ops
})

// Routine returns the runtime routine of that name, or nil. Link supplies it unless a listing defines the name.
func Routine(name string) *Op { return routines()[name] }

// Routines returns every runtime routine, in no particular order.
func Routines() iter.Seq[*Op] { return maps.Values(routines()) }
