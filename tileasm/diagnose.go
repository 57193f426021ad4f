package tileasm

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"example.com/gctools/internal/userfile"
)

// Diagnostic is something in a listing that Link refuses, other than valid code that is not simulated.
type Diagnostic struct {
	*userfile.Error
	ListingLine int // differs from Line after a line marker; 0 if the diagnostic is not about an instruction

	// Invalid says that the assembler refuses it too. Otherwise it was not understood, or its result is not defined.
	Invalid bool
}

// Check yields what Link would refuse if a vertex could reach all of the listing. It leaves out instructions that are
// only not simulated, and whatever depends on other listings or on addresses.
func (l *Listing) Check() iter.Seq[Diagnostic] {
	return func(yield func(Diagnostic) bool) {
		// Without the text of its headers, any line of a listing may be misread.
		incomplete := slices.ContainsFunc(l.Problems, func(err error) bool {
			return errors.Is(err, ErrPreprocessor) || errors.Is(err, errInclude)
		})
		report := func(err error, listingLine int) bool {
			inFile, _ := errors.AsType[*userfile.Error](err)
			_, doubtful := errors.AsType[doubtfulError](err)
			return yield(Diagnostic{Error: inFile, ListingLine: listingLine, Invalid: !doubtful && !incomplete})
		}
		for _, problem := range l.Problems {
			if !report(problem, 0) {
				return
			}
		}
		if incomplete {
			return
		}
		for _, s := range l.sections {
			if err := s.checkData(); err != nil && !report(err, 0) {
				return
			}
			for in, err := range s.checkCode() {
				if !report(l.errorAt(in.Line, explain(in, err)), in.Line) {
					return
				}
			}
		}
	}
}

// explain puts the instruction before the reason why it is refused.
func explain(in *Instruction, reason error) error {
	if in.Op.Refusal == UnknownInstruction {
		return fmt.Errorf("%.40q is counted as one issue, but %w", in.Op.Name, reason)
	}
	return fmt.Errorf("%s: %w", quote(in.Text), reason)
}

// checkData returns the first error in the section's data.
func (s *section) checkData() error {
	if s.problem != nil {
		return s.problem
	}
	for _, f := range s.fixups {
		if n, ok := f.value.constant(); ok && !fits(n, f.bytes) {
			return s.listing.errorAt(f.line, rangeError(n, f.bytes))
		}
	}
	return nil
}

// checkCode yields each instruction that has an error.
func (s *section) checkCode() iter.Seq2[*Instruction, error] {
	return func(yield func(*Instruction, error) bool) {
		var operands []Operand // reused for each instruction
		i := 0
		for _, function := range s.functions {
			fragment := function.Name == "" // its alignment and its labels may be in the part that is missing
			for range function.Code {
				in := &s.code[i]
				operands = append(operands[:0], in.Operands...)
				err := s.checkUnlinked(i, operands)
				if err == nil && !fragment {
					err = checkLocalLabels(in)
				}
				if fragment && s.align < 8 && errors.Is(err, errMisalignedBody) {
					err = nil
				}
				if err != nil && !yield(in, err) {
					return
				}
				i++
			}
		}
	}
}

// checkUnlinked checks s.code[i] with the values that are known before linking. It overwrites operands, which are a
// copy of the instruction's.
func (s *section) checkUnlinked(i int, operands []Operand) error {
	in := &s.code[i]
	switch {
	case in.Op.Refusal == UnknownInstruction:
		return doubtfulError{errors.New(UnknownInstruction)}
	case in.Problem != nil:
		return in.unlessAllowed(operandRules, in.Problem)
	}
	for j, operand := range operands {
		if operand.expr == nil {
			continue
		}
		n, ok := operand.expr.constant()
		if !ok {
			continue
		}
		if !fits(n, 4) {
			return rangeError(n, 4)
		}
		operands[j] = Operand{Value: uint32(n)}
	}
	return s.validate(i, operands)
}

// checkLocalLabels refuses a reference to a missing label that no other listing could define.
func checkLocalLabels(in *Instruction) error {
	for _, operand := range in.Operands {
		if operand.expr == nil {
			continue
		}
		if label := operand.expr.undefinedLocalLabel(); label != nil {
			return doubtfulError{fmt.Errorf("the local label %s is not defined", quote(label.Name))}
		}
	}
	return nil
}
