package tileasm

import (
	"fmt"
	"sort"
)

const (
	// DefaultStackBytes is a stack that is ample for ordinary codelets.
	DefaultStackBytes = 1024
	// MaxStackBytes is the largest stack that a compiled prologue can check against.
	MaxStackBytes = 65528
	// ScratchBytes is how much memory a worker needs above the top of its stack, where hand-written code keeps
	// values.
	ScratchBytes = 48
)

// Program is linked code and data, the same on every tile that loads it. The code is at Base and the data follows
// it. Instructions have real addresses and sizes, but are not encoded as machine code. We do not implement the
// encoding, because it cannot be checked without a card.
type Program struct {
	Target     Target
	StackBytes uint32 // of each worker

	Base        uint32
	CodeBytes   uint32
	DataAddress uint32
	Data        []byte // what memory holds from DataAddress when the program is loaded

	Entries map[string]uint32 // the address of each vertex, by the name given to Link
	Code    []Placed          // by address
	Parts   []Part            // by address
}

// Part is one section of a listing, or one runtime routine, in tile memory.
type Part struct {
	Name    string
	File    string // empty for a routine
	Address uint32
	Bytes   uint32
	Code    bool
}

// Placed is an instruction at its address, with every operand a register or a number. A runtime routine is a single
// Placed of class Native, with no File.
type Placed struct {
	Instruction
	Address  uint32
	Function string // its symbol, so mangled
	File     string // the Name of its listing

	// Unrunnable says why the instruction cannot run. Link accepted it because it found no path to it, so only a
	// computed jump can reach it.
	Unrunnable error
}

// Source says where the instruction comes from, as "loop.S:12" or "loop.S:12 (loop.cpp:4:7)".
func (p *Placed) Source() string {
	switch {
	case p.File == "":
		return "the runtime routine " + p.Function
	case p.Loc != nil:
		return fmt.Sprintf("%s:%d (%v)", p.File, p.Line, p.Loc)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// End is the first address past the program. It is a multiple of 8.
func (p *Program) End() uint32 { return alignUp(p.DataAddress+uint32(len(p.Data)), 8) }

// Size is how much tile memory the program takes, without the workers' stacks.
func (p *Program) Size() uint32 { return p.End() - p.Base }

// Index returns the position in Code of the instruction at an address.
func (p *Program) Index(address uint32) (int, bool) {
	i := sort.Search(len(p.Code), func(i int) bool { return p.Code[i].Address >= address })
	return i, i < len(p.Code) && p.Code[i].Address == address
}

func alignUp(n, alignment uint32) uint32 { return (n + alignment - 1) &^ (alignment - 1) }
