package tileasm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// check applies the assembler's rules to code[0]. The slice continues to the end of the section.
func check(code []Placed, relaxed bool) error {
	in := &code[0]
	if in.Op.Class == Native {
		return nil
	}
	if err := checkOperands(&in.Instruction); err != nil {
		return err
	}
	if in.Position == First && code[1].Unrunnable == nil {
		if err := checkBundle(&in.Instruction, &code[1].Instruction, relaxed); err != nil {
			return err
		}
	}
	switch in.Op.Class {
	case Repeat:
		return checkRepeat(code, relaxed)
	case System:
		return checkCSR(&in.Instruction)
	}
	if in.Op.Name == "f32int" && in.Operands[2].Value > 4 {
		return errors.New("the rounding mode must be 0 to 4")
	}
	if in.Op.Operation == "gina" && in.Operands[2].Value > 1 {
		return errors.New("the flags must be 0 or 1, because the matrix unit is not simulated")
	}
	if in.Op.Operation == "aop" && in.Operands[2].Value != 0 {
		return errors.New("the flags must be 0, because the matrix unit is not simulated")
	}
	return nil
}

func checkOperands(in *Instruction) error {
	if !slices.ContainsFunc(in.Op.forms, func(f form) bool { return f.matches(in.Operands) }) {
		forms := make([]string, len(in.Op.forms))
		for i, f := range in.Op.forms {
			forms[i] = f.String()
		}
		return fmt.Errorf("%s takes %s", in.Op.Name, strings.Join(forms, " or "))
	}
	for _, operand := range in.Operands {
		if operand.Overlaps(Operand{Register: A0 + 8, Count: 6}) {
			return errors.New("there are no registers $a8 to $a13")
		}
	}
	result, stepped := in.Writes()
	if readOnly := (Operand{Register: WorkerBase, Count: 2}); result.Overlaps(readOnly) || stepped.Overlaps(readOnly) {
		return errors.New("$m12 and $m13 are read-only")
	}
	if result.Overlaps(stepped) && !result.Register.DropsWrites() {
		return fmt.Errorf("it would write %v twice", result.Register)
	}
	return nil
}

func checkBundle(main, aux *Instruction, relaxed bool) error {
	if relaxed && main.IsAux() {
		main, aux = aux, main
	}
	switch {
	case main.IsAux() || !aux.IsAux():
		return errors.New("a bundle holds a main instruction (integer, memory, branch) and then an auxiliary one " +
			"(floating point); nop and fnop fill a gap")
	case main.Op.Class == Exit:
		return errors.New("an exit cannot be in a bundle")
	case main.long || aux.long:
		return errors.New("this ldconst takes two instructions, so it cannot be in a bundle")
	}
	first, _ := main.Writes()
	second, _ := aux.Writes()
	if first.Overlaps(second) && !first.Register.DropsWrites() {
		return fmt.Errorf("both halves of the bundle write %v", max(first.Register, second.Register))
	}
	return nil
}

func checkRepeat(code []Placed, relaxed bool) error {
	start := 1
	if code[0].Position == First {
		start = 2
	}
	bundles := int(code[0].Operands[1].Value) + 1
	if len(code) < start+2*bundles {
		return fmt.Errorf("its body of %d bundles runs past the end of the section", bundles)
	}
	body := code[start : start+2*bundles]
	for i := range body {
		in := &body[i]
		switch {
		case in.Position == Alone || in.Address != code[0].Address+4*uint32(start+i):
			return fmt.Errorf("its body of %d bundles includes line %d, which is not a bundle", bundles, in.Line)
		case in.Op.Class.IsControl() || in.Op.Class == System:
			return fmt.Errorf("its body cannot hold %s, on line %d", in.Op.Name, in.Line)
		}
	}
	if body[0].Address%8 != 0 && !relaxed {
		return errors.New("its body is not aligned to 8 bytes; write .align 8 and then bundle the rpt with fnop")
	}
	return nil
}
