// Package tileasm reads the assembly of an IPU tile, as popc -S prints it or as people write it, and links
// it into a program at real tile addresses.
//
// Parse accepts lines that it does not understand, so that any listing can be inspected. Link refuses an
// instruction that cannot run only if a vertex can reach it. Both report errors as *userfile.Error.
package tileasm

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
)

// EntryPrefix, followed by a vertex's name, is the symbol at which the vertex starts.
const EntryPrefix = "__runCodelet_"

// Listing is one parsed assembly file. Nothing changes it after Parse, so it may be shared and linked many times.
type Listing struct {
	Name      string
	Compiler  string      // from .ident; empty for hand-written code
	Functions []*Function // in the order of the file; every instruction belongs to one

	// Problems are the lines, other than instructions, that could not be understood, such as preprocessor lines. They
	// may change the meaning of other lines, so Link refuses a listing that has any.
	Problems []error

	sections []*section
	markers  []lineMarker // in order
	symbols  map[string]*Symbol
	// relaxed is set by .allow_optimizations, under which the assembler aligns the bodies of rpt itself.
	relaxed bool
	// format1 is set by ParseFormat1.
	format1 bool
}

// Vertices returns the names of the vertices that the listing defines, sorted.
func (l *Listing) Vertices() []string {
	var names []string
	for name, symbol := range l.symbols {
		if vertex, isEntry := strings.CutPrefix(name, EntryPrefix); isEntry && symbol.Defined() {
			names = append(names, vertex)
		}
	}
	slices.Sort(names)
	return names
}

// Function is a run of instructions from one function symbol to the next.
type Function struct {
	Name       string // as written, so mangled; empty for a fragment with no label
	Line       int
	Code       []Instruction
	Labels     []*Symbol // those within Code, in order
	FrameBytes int       // the size of its stack frame from .stack_sizes, or -1 if that is not given

	section *section
}

// Index returns the position in Code of the instruction at a label, if that lies in this function.
func (f *Function) Index(label *Symbol) (int, bool) {
	if label == nil || label.section != f.section {
		return 0, false
	}
	return instructionAt(f.Code, label.offset)
}

// Position says whether an instruction is alone or is half of a bundle.
type Position uint8

const (
	Alone  Position = iota
	First           // of a bundle; the next instruction is its partner
	Second          // of a bundle
)

// Instruction is one instruction of a listing.
type Instruction struct {
	Op       *Op // never nil; see Op.Refusal
	Operands []Operand
	Text     string // as written, after macro expansion
	Comment  string
	Line     int       // in the listing; for an instruction from a macro, where the macro is used
	Loc      *Location // in the input of the compiler or the preprocessor, or nil
	Position Position
	Problem  error // with an operand, or with the bundle

	Supervisor bool // it is marked as the supervisor's; code with no mark may be run by either
	Padding    bool // a nop that an alignment directive put here

	worker  bool  // it follows .worker
	long    bool  // an ldconst that takes two instructions
	allowed rules // that the listing has turned off here
	offset  uint32
}

// Bytes is the instruction's size in tile memory.
func (in *Instruction) Bytes() uint32 {
	if in.long {
		return 8
	}
	return 4
}

// Issues is how many of its worker's turns the instruction takes when it is not in a bundle.
func (in *Instruction) Issues() int {
	if in.long {
		return 2
	}
	return in.Op.Issues
}

// BundleIssues is how many turns a bundle takes: as many as its slower half.
func BundleIssues(first, second *Instruction) int { return max(first.Issues(), second.Issues()) }

// IsAux reports whether the instruction goes to the auxiliary pipeline, and not the main one.
func (in *Instruction) IsAux() bool {
	switch in.Op.Class {
	case Float, Convert:
		return true
	case Other, System:
		if i := slices.IndexFunc(in.Operands, Operand.IsRegister); i >= 0 {
			return in.Operands[i].Register.IsAux()
		}
		return in.Op.Name == "fnop"
	}
	return false
}

// Destinations yields every operand that the instruction changes: its results, and the registers that it steps.
func (in *Instruction) Destinations() iter.Seq[Operand] {
	return func(yield func(Operand) bool) {
		results := in.Op.Results()
		for i, operand := range in.Operands {
			if (i < results || operand.IsStepped()) && !yield(operand) {
				return
			}
		}
	}
}

// Writes returns the first result and the first stepped register among the Destinations. Either may be the zero
// Operand. Only ld2x64pace and the delta loads have a destination besides these.
func (in *Instruction) Writes() (result, stepped Operand) {
	if i := slices.IndexFunc(in.Operands, Operand.IsStepped); i >= 0 {
		stepped = in.Operands[i]
	}
	if len(in.Operands) > 0 && in.Op.Results() > 0 {
		result = in.Operands[0]
	}
	return result, stepped
}

// Target returns the label that a branch, jump or call names, or nil.
func (in *Instruction) Target() *Symbol {
	if len(in.Operands) > 0 && in.Op.hasTarget() {
		return in.Operands[len(in.Operands)-1].Symbol()
	}
	return nil
}

// StackGrowth returns the bytes by which the instruction lowers the stack pointer, as a prologue does, or 0.
func (in *Instruction) StackGrowth() uint32 {
	operands := in.Operands
	if len(operands) != 3 || !operands[0].Is(StackPointer) || !operands[1].Is(StackPointer) && !operands[1].Is(WorkerBase) {
		return 0
	}
	n, ok := operands[2].Constant()
	if in.Op.Name == "add" {
		n = -n
	} else if in.Op.Name != "sub" {
		return 0
	}
	if !ok || int32(n) < 0 || n%4 != 0 { // hand-written code may use the register as a counter
		return 0
	}
	return n
}

// Location is a place in the source, from a .loc directive or from the preprocessor's line markers.
type Location struct {
	File         string
	Line, Column int
}

func (l Location) String() string { return fmt.Sprintf("%s:%d:%d", l.File, l.Line, l.Column) }

// Symbol is a label, a name given to a value, or a name that the listing uses and does not define.
type Symbol struct {
	Name string
	Line int // where it is defined

	listing *Listing
	section *section // of a label
	offset  uint32
	value   *expr // of a name from .set

	global, weak, function bool
}

// Defined reports whether the listing itself defines the symbol.
func (s *Symbol) Defined() bool { return s.section != nil || s.value != nil }

// Table yields the symbols in the words that follow a label, as those of a jump table do.
func (s *Symbol) Table() iter.Seq[*Symbol] {
	return func(yield func(*Symbol) bool) {
		if s.section == nil {
			return
		}
		fixups := s.section.fixups
		start := sort.Search(len(fixups), func(i int) bool { return fixups[i].offset >= s.offset })
		for i, f := range fixups[start:] {
			if f.offset != s.offset+4*uint32(i) || f.value.symbol == nil || i > 0 && f.labelled || !yield(f.value.symbol) {
				return
			}
		}
	}
}

// section is what Link places in memory or leaves out as a whole.
type section struct {
	name      string
	listing   *Listing
	align     uint32
	size      uint32
	code      []Instruction
	functions []*Function // in order; together they cover code
	data      []byte      // from offset 0; shorter than size when zeros or code follow
	fixups    []fixup
	labels    []*Symbol // by offset
	problem   error     // the first data directive that could not be understood
	ignored   bool      // debug information and the like
}

// fixup is a piece of data whose value depends on an address, so Link fills it in.
type fixup struct {
	offset   uint32
	bytes    int
	value    *expr
	line     int
	labelled bool // a label points at it
}

func instructionAt(code []Instruction, offset uint32) (int, bool) {
	i := sort.Search(len(code), func(i int) bool { return code[i].offset >= offset })
	return i, i < len(code) && code[i].offset == offset
}
