// Package inspect says what the compiler made of a codelet: its functions and loops, what each costs, and remarks on
// the optimisations that a listing shows to be applied or missed. It needs no device and runs nothing.
//
// Names and messages hold the listing's own text as it is. Whoever shows them must make them printable.
package inspect

import (
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/tileasm"
)

// Report is the analysis of one listing.
type Report struct {
	File      string      `json:"file"`
	Compiler  string      `json:"compiler,omitempty"`
	Functions []*Function `json:"functions"`
	// Errors are what the assembler would refuse.
	Errors []Error `json:"errors,omitempty"`
	// Warnings are what could not be read, and so may be missing from the figures, and code with no defined result.
	Warnings []string `json:"warnings,omitempty"`
}

// MaxDiagnostics is how many errors a Report holds, and how many warnings. Later ones are dropped.
const MaxDiagnostics = 1000

// Error is a line that cannot be assembled. Its Position is in the listing, or in the input of the preprocessor.
type Error struct {
	Message string `json:"message"`
	Position
	ListingLine int `json:"listing_line,omitempty"` // 0 if the line is not an instruction
}

// String is the error in the compiler's form.
func (e Error) String() string { return e.Position.String() + ": error: " + e.Message }

// Function is one function of a listing. Its Counts include each of its loops once.
type Function struct {
	Name       string `json:"name"` // demangled
	Symbol     string `json:"symbol"`
	Line       int    `json:"line"`
	Supervisor bool   `json:"supervisor,omitempty"`
	StackBytes int    `json:"stack_bytes"` // its own frame
	Counts
	Calls   []Call   `json:"calls"`
	Loops   []*Loop  `json:"loops"`   // each before those inside it
	Remarks []Remark `json:"remarks"` // on the code outside its loops
}

// Loop is a cycle in a function's control flow, or the body of a rpt. Its figures leave out the loops inside it.
type Loop struct {
	Label string   `json:"label,omitempty"` // of its first instruction
	Kind  LoopKind `json:"kind"`
	Depth int      `json:"depth"` // 1 for an outermost loop
	Inner bool     `json:"inner"` // it holds no other loop

	Line   int         `json:"line"`  // in the listing, of the instruction at which it is entered
	Lines  []LineRange `json:"lines"` // that hold its instructions, in order
	Source *Position   `json:"source,omitempty"`

	// One iteration takes from MinIssues to MaxIssues, as its branches go, without inner loops and called functions.
	MinIssues int `json:"min_issues_per_iteration"`
	MaxIssues int `json:"max_issues_per_iteration"`
	Counts
	Calls   []Call   `json:"calls"`
	Remarks []Remark `json:"remarks"`
}

// LoopKind is the instruction that repeats a loop.
type LoopKind string

const (
	RepeatLoop  LoopKind = "rpt"
	CountedLoop LoopKind = "brnzdec"
	BranchLoop  LoopKind = "branch"
)

// LineRange includes both its ends.
type LineRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// Counts counts instructions as they appear in the listing, not how often they run.
type Counts struct {
	Instructions int `json:"instructions"` // without nop and fnop
	Bundled      int `json:"bundled"`      // those that share their issue with another
	Lanes        int `json:"vector_width"` // of the widest arithmetic: 1 for scalar, and 0 where there is none

	// Loads and Stores count data accesses. They exclude the stack, and loads in a loop from an unchanging address.
	Loads  Widths `json:"loads"`
	Stores Widths `json:"stores"`

	StackAccesses int `json:"stack_accesses"`
	Spills        int `json:"spills"` // the stack accesses that the compiler marks as spills or reloads
}

// BundledShare is Bundled as a fraction of Instructions.
func (c Counts) BundledShare() float64 { return float64(c.Bundled) / float64(max(c.Instructions, 1)) }

// Widths count accesses by their size.
type Widths []Width

// Width is how many accesses there are of one size.
type Width struct {
	Bits  int `json:"bits"`
	Count int `json:"count"`
}

func (w Widths) with(bits, count int) Widths {
	i, found := slices.BinarySearchFunc(w, bits, func(w Width, bits int) int { return w.Bits - bits })
	if !found {
		w = slices.Insert(w, i, Width{Bits: bits})
	}
	w[i].Count += count
	return w
}

// String is like "2x32 1x64", or "-" for no accesses.
func (w Widths) String() string {
	if len(w) == 0 {
		return "-"
	}
	parts := make([]string, len(w))
	for i, width := range w {
		parts[i] = strconv.Itoa(width.Count) + "x" + strconv.Itoa(width.Bits)
	}
	return strings.Join(parts, " ")
}

// Call is a function that was not inlined, and the number of places that call it.
type Call struct {
	Name   string `json:"name"`             // demangled, or IndirectCall
	Symbol string `json:"symbol,omitempty"` // empty for an IndirectCall
	Count  int    `json:"count"`
}

// IndirectCall is the Name of a call through a pointer.
const IndirectCall = "(through a pointer)"

// Position is a place in the C++ source or in the listing.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Position) String() string {
	return p.File + ":" + strconv.Itoa(p.Line) + ":" + strconv.Itoa(p.Column)
}

func positionOf(loc *tileasm.Location) Position {
	return Position{loc.File, loc.Line, max(loc.Column, 1)}
}

// Family is a kind of optimisation.
type Family string

const (
	Vectorize Family = "vectorize"
	Memory    Family = "memory"
	Bundle    Family = "bundle"
	Looping   Family = "loop"
	Inline    Family = "inline"
	Spill     Family = "spill"
)

// Families returns them all, in the order in which remarks are made.
func Families() []Family { return []Family{Vectorize, Memory, Bundle, Looping, Inline, Spill} }

// Verdict says whether an optimisation was made.
type Verdict string

const (
	Applied Verdict = "applied"
	Missed  Verdict = "missed"
)

// Remark is one finding. Its Position is in the C++ source where the listing has .loc, and else in the listing.
type Remark struct {
	Family  Family  `json:"family"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`          // the evidence
	Advice  string  `json:"advice,omitempty"` // what to try, when Missed
	Position
	ListingLine int `json:"listing_line"`
}

// Text is the remark without its position.
func (r Remark) Text() string { return r.Finding() + " [" + string(r.Family) + "]" }

// Finding is the verdict, the evidence and any advice.
func (r Remark) Finding() string {
	if r.Advice == "" {
		return string(r.Verdict) + ": " + r.Message
	}
	return string(r.Verdict) + ": " + r.Message + "; " + r.Advice
}

// String is the remark in the compiler's form.
func (r Remark) String() string { return r.Position.String() + ": remark: " + r.Text() }
