package tile

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// FaultKind is why a worker stopped.
type FaultKind string

const (
	BadAddress         FaultKind = "invalid address"
	OutOfBounds        FaultKind = "out of bounds"
	LostUpdate         FaultKind = "lost update"
	UndefinedValue     FaultKind = "undefined value"
	BadPC              FaultKind = "invalid PC"
	BadOperand         FaultKind = "invalid operand"
	InvalidInstruction FaultKind = "invalid instruction"
	FloatException     FaultKind = "floating-point exception"
	Trap               FaultKind = "trap"
	StackOverflow      FaultKind = "stack overflow"
	CycleLimit         FaultKind = "cycle limit"
)

// Fault is the error for a vertex that could not continue.
type Fault struct {
	Kind   FaultKind
	Detail string
	// Origins has a sentence for each place that an undefined value came from.
	Origins []string

	Worker int    // or tileasm.Workers for the supervisor
	Vertex string // its Name

	PC uint32
	// At is the instruction at PC: its Source, Text and Function. For a fault within a runtime routine it is the
	// call. It is nil only when there is no instruction at the vertex's Entry.
	At *tileasm.Placed
	// Recent is the worker's last few instructions before that one, oldest first.
	Recent []*tileasm.Placed

	Registers Registers
	undefined registerSet
}

// RegisterTable returns the registers in several lines, and names those that are known to hold undefined bits.
func (f *Fault) RegisterTable() string {
	table := f.Registers.String()
	if f.Worker == supervisor {
		table = f.Registers.mainTable()
	}
	if f.undefined != 0 {
		table += "\nUndefined, in whole or in part:"
	}
	for register := range f.undefined.all() {
		table += " " + registerName(register)
	}
	return table
}

// Error returns one line, without the registers. Text from the user's files is quoted, except for file names.
func (f *Fault) Error() string {
	text := fmt.Sprintf("%s, vertex %q: %s: %s", ipuchip.WorkerName(f.Worker), f.Vertex, f.Kind, f.Detail)
	if f.At == nil {
		return text
	}
	instruction := strconv.Quote(strings.Join(strings.Fields(f.At.Text), " "))
	return fmt.Sprintf("%s, at %s: %s (pc %#x)", text, f.At.Source(), instruction, f.PC)
}

// Registers are a worker's two register files.
type Registers struct {
	M [16]uint32
	A [8]uint32
}

// String returns a table of several lines, without a final newline. It also shows $a0 to $a7 as floats.
func (r Registers) String() string { return r.mainTable() + "\n" + r.auxiliaryTable() }

func (r Registers) mainTable() string {
	var lines []string
	line := ""
	for i, value := range r.M[:tileasm.VertexBase+1] {
		line += fmt.Sprintf("%-4v 0x%08x  ", tileasm.Register(i), value)
		if i%4 == 3 || i == int(tileasm.VertexBase) {
			lines = append(lines, strings.TrimSpace(line))
			line = ""
		}
	}
	return strings.Join(lines, "\n")
}

func (r Registers) auxiliaryTable() string {
	var lines []string
	line := ""
	for i, value := range r.A {
		line += fmt.Sprintf("%-4v 0x%08x  %-17s", tileasm.A0+tileasm.Register(i), value,
			fmt.Sprintf("(%g)", math.Float32frombits(value)))
		if i%2 == 1 {
			lines = append(lines, strings.TrimSpace(line))
			line = ""
		}
	}
	return strings.Join(lines, "\n")
}

// exception is the cause of a Fault. worker.fault adds the location and the registers.
type exception struct {
	kind    FaultKind
	detail  string
	origins []string
}

func raise(kind FaultKind, format string, args ...any) *exception {
	return &exception{kind: kind, detail: fmt.Sprintf(format, args...)}
}
