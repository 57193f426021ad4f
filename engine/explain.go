package engine

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/tileasm"
)

// WriteProgram prints the lowered programs, and then every vertex and copy that their steps stand for.
func (e *Executable) WriteProgram(w io.Writer) error {
	out := bufio.NewWriter(w)
	for name, steps := range byName(e.programs) {
		fmt.Fprintf(out, "program %s\n", name)
		WriteSteps(out, describeSteps(steps), "  ")
		fmt.Fprintln(out)
	}
	for name, set := range byName(e.computeSets) {
		fmt.Fprintf(out, "compute set %s\n", name)
		writeMoves(out, "before", set.before)
		for _, v := range set.vertices {
			fmt.Fprintf(out, "  tile %d: %s, state at %#x\n", v.tile, &v, v.state)
		}
		writeMoves(out, "after", set.after)
		fmt.Fprintln(out)
	}
	return out.Flush()
}

// WriteSteps prints steps, one a line.
func WriteSteps(w io.Writer, steps []StepInfo, indent string) {
	for _, s := range steps {
		switch s.Kind {
		case repeatStep:
			fmt.Fprintf(w, "%srepeat %d\n", indent, s.Times)
			WriteSteps(w, s.Body, indent+"  ")
		case ComputeStep:
			fmt.Fprintf(w, "%s%s %s\n", indent, s.Kind, s.Name)
		default:
			fmt.Fprintf(w, "%s%s %s (%d bytes)\n", indent, s.Kind, s.Name, s.Bytes)
		}
	}
}

func writeMoves(w io.Writer, when string, moves exchange) {
	for _, m := range moves {
		if !m.costFree {
			fmt.Fprintf(w, "  %s: copy %d bytes from tile %d at %#x to tile %d at %#x\n",
				when, m.bytes, m.from.tile, m.from.address, m.to.tile, m.to.address)
		}
	}
}

func (v *vertex) String() string {
	fields := make([]string, len(v.Fields))
	for i, field := range v.Fields {
		switch {
		case field.Value != nil:
			fields[i] = fmt.Sprintf("%s %v", field.Value.Type, field.Value)
		case field.Count != "":
			fields[i] = "count " + field.Count
		case field.In != "":
			fields[i] = "in " + v.operands[i].String()
		case field.Out != "":
			fields[i] = "out " + v.operands[i].String()
		default:
			fields[i] = "inout " + v.operands[i].String()
		}
	}
	return v.Name + "(" + strings.Join(fields, ", ") + ")"
}

// WriteMemoryMap prints the address and size of everything in tile memory.
func (e *Executable) WriteMemoryMap(w io.Writer) error {
	out := bufio.NewWriter(w)
	list := func(all []Allocation) {
		for _, a := range all {
			fmt.Fprintf(out, "  %#x %8d  %s\n", a.Address, a.Bytes, a.What)
		}
	}
	fmt.Fprintln(out, "every tile")
	list(e.commonAllocations())
	for tile, all := range e.tileAllocations(Range{0, e.Tiles()}) {
		if len(all) > 0 {
			fmt.Fprintf(out, "tile %d: %d of %d bytes\n", tile, e.memory[tile].Total(), e.target.MemoryBytes)
			list(all)
		}
	}
	return out.Flush()
}

// WriteCode prints the linked instructions with their addresses, by which a worker's PC can be looked up.
func (e *Executable) WriteCode(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i := range e.code.Code {
		in := &e.code.Code[i]
		if i == 0 || in.Function != e.code.Code[i-1].Function {
			fmt.Fprintf(out, "%s:\n", driver.Printable(in.Function))
		}
		fmt.Fprintf(out, "  %#x  %s\n", in.Address, formatWithSource(in))
	}
	return out.Flush()
}

// formatWithSource returns an instruction, and its source line as a comment.
func formatWithSource(in *tileasm.Placed) string {
	return fmt.Sprintf("%-44s # %s", FormatInstruction(in), driver.Printable(in.Source()))
}

// FormatInstruction returns an instruction as printable text, with a brace if it opens or closes a bundle.
func FormatInstruction(in *tileasm.Placed) string {
	text := driver.Printable(strings.Join(strings.Fields(in.Text), " "))
	switch in.Position {
	case tileasm.First:
		return "{ " + text
	case tileasm.Second:
		return "  " + text + " }"
	}
	return "  " + text
}
