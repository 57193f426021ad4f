package tileasm

import (
	"errors"
	"fmt"

	"example.com/gctools/internal/userfile"
)

// markReachable marks everything that a vertex can reach: what follows each instruction, and whatever its operands
// name. Code whose address is taken counts as reached, and so does everything that a needed section's data points
// to.
func (l *linker) markReachable(vertex string, entry *Symbol) error {
	pending := []*Symbol{entry}
	follow := func(e *expr) error {
		v := evaluator{resolve: l.resolve, address: func(label *Symbol) int64 {
			pending = append(pending, label)
			return int64(l.program.Base + label.offset)
		}}
		_, err := v.eval(e)
		return err
	}
	for len(pending) > 0 {
		label := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		s := label.section
		if l.needed[s] == nil {
			if s.problem != nil {
				return s.problem
			}
			l.needed[s] = &placement{reachedBy: make([]string, len(s.code))}
			for _, f := range s.fixups {
				if err := follow(f.value); err != nil {
					return s.listing.errorAt(f.line, err)
				}
			}
		}
		i, found := instructionAt(s.code, label.offset)
		for reachedBy := l.needed[s].reachedBy; found && reachedBy[i] == ""; i++ {
			reachedBy[i] = vertex
			in := &s.code[i]
			err := in.refusal()
			for _, operand := range in.Operands {
				if operand.expr != nil && err == nil {
					err = follow(operand.expr)
				}
			}
			if err != nil {
				return cannotRunError(s, i, vertex, err)
			}
			found = i+1 < len(s.code) && s.code[i+1].offset == in.offset+in.Bytes() && fallsThrough(s.code, i)
		}
	}
	return nil
}

// fallsThrough reports whether the instruction after code[i] can be the next to run.
func fallsThrough(code []Instruction, i int) bool {
	switch code[i].Position {
	case First:
		return true
	case Second:
		return !code[i-1].Ends() && !code[i].Ends()
	}
	return !code[i].Ends()
}

// Ends reports whether control never passes from the instruction to the one after it.
func (in *Instruction) Ends() bool {
	class := in.Op.Class
	return class == Jump || class == Indirect || class == Exit || in.Op.Name == "trap"
}

// refusal returns the reason why the instruction cannot run with any operand values, or nil.
func (in *Instruction) refusal() error {
	if in.Op.Refusal != "" {
		return errors.New(in.Op.Refusal)
	}
	return in.Problem
}

func cannotRunError(s *section, i int, vertex string, reason error) error {
	if inFile, ok := errors.AsType[*userfile.Error](reason); ok {
		return inFile
	}
	in := &s.code[i]
	return s.listing.errorAt(in.Line, fmt.Errorf("vertex %s cannot run %s: %w", quote(vertex), quote(in.Text), reason))
}
