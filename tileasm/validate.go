package tileasm

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// rules is a set of the assembler's groups of rules. Each has a directive that turns it off.
type rules uint8

const (
	operandRules rules = 1 << iota
	bundleRules
	repeatRules
	modeRules
)

// doubtfulError marks code that the simulator refuses, although the assembler may accept it.
type doubtfulError struct{ error }

func (e doubtfulError) Unwrap() error { return e.error }

// validate applies the assembler's rules to the instruction s.code[i]. Link and Listing.Check both use it. operands
// are the instruction's own, evaluated as far as the caller can; any that is still an expression fits every range.
func (s *section) validate(i int, operands []Operand) error {
	in := &s.code[i]
	if err := in.unlessAllowed(operandRules, s.listing.checkOperands(in, operands)); err != nil {
		return err
	}
	if err := in.unlessAllowed(modeRules, checkMode(in)); err != nil {
		return err
	}
	if in.Position == First && s.code[i+1].isUnderstood() {
		if err := in.unlessAllowed(bundleRules, s.listing.checkBundle(in, &s.code[i+1])); err != nil {
			return err
		}
	}
	if in.Op.Class == Repeat && operands[1].expr == nil {
		if err := in.unlessAllowed(repeatRules, s.checkRepeat(i, int(operands[1].Value)+1)); err != nil {
			return err
		}
	}
	if in.Op.Class == System && !s.listing.format1 {
		if err := checkCSRSpace(in); err != nil {
			return err
		}
	}
	return checkDefined(in)
}

// unlessAllowed makes an error doubtful if the listing has turned off the rules that it comes from.
func (in *Instruction) unlessAllowed(broken rules, err error) error {
	if err != nil && in.allowed&broken != 0 {
		return doubtfulError{err}
	}
	return err
}

func (in *Instruction) isUnderstood() bool {
	return in.Problem == nil && in.Op.Refusal != UnknownInstruction
}

func (l *Listing) checkOperands(in *Instruction, operands []Operand) error {
	op := in.Op
	if len(op.forms) == 0 { // it is not simulated, and its operands are not known
		return nil
	}
	if !slices.ContainsFunc(op.forms, func(f form) bool { return f.matches(operands) }) {
		forms := make([]string, len(op.forms))
		for i, f := range op.forms {
			forms[i] = f.String()
		}
		return fmt.Errorf("%s takes %s", op.Name, strings.Join(forms, " or "))
	}
	hasOffset := op.AccessBits > 0 && len(operands) == 4 && !operands[2].IsStepped()
	switch {
	case op.Name == "sub" && int32(operands[2].Value) == math.MinInt16 && !l.format1:
		return errors.New("sub adds the negative of its last operand, so that must be from -32767 to 32767")
	case op.Name == "f32int" && operands[2].Value > 4:
		return errors.New("the rounding mode must be 0 to 4")
	case hasOffset && !in.Operands[3].isRegisterOrConstant() && !l.format1:
		return errors.New("the offset of a load or store must be a register or a constant, not an address or undefined name")
	case op.Refusal != "" || in.Supervisor:
		return nil
	}
	for destination := range in.Destinations() {
		if destination.Overlaps(Operand{Register: WorkerBase, Count: 2}) {
			return errors.New("$m12 and $m13 are read-only")
		}
	}
	return nil
}

// checkMode refuses the supervisor's instructions in a worker's code, and the other way round.
func checkMode(in *Instruction) error {
	if in.worker && !in.Supervisor && in.Op.IsSupervisorOnly() {
		return fmt.Errorf("only the supervisor has %s, and this code follows .worker", in.Op.Name)
	}
	if lacks := in.SupervisorLacks(); in.Supervisor && lacks != "" {
		return fmt.Errorf("the supervisor has no %s; put .worker before a worker's code", lacks)
	}
	return nil
}

// SupervisorLacks names what the instruction needs that only workers have, such as "bundles". It is empty if the
// supervisor can run the instruction.
func (in *Instruction) SupervisorLacks() string {
	isAux := func(operand Operand) bool { return operand.Register.IsAux() }
	switch {
	case in.Position != Alone:
		return "bundles"
	case in.Op.Class == Repeat, in.Op.Class == Exit:
		return in.Op.Name
	case in.IsAux(), slices.ContainsFunc(in.Operands, isAux):
		return "auxiliary registers"
	}
	return ""
}

func (o Operand) isRegisterOrConstant() bool {
	_, constant := o.Constant()
	return constant || o.IsRegister()
}

// checkCSRSpace refuses a control register's name from another space. It would silently select whichever register has
// its number in this one. The assembler only keeps the supervisor's names from workers.
func checkCSRSpace(in *Instruction) error {
	named, ok := namedCSR(in)
	switch {
	case !ok, named.space == in.csrSpace():
		return nil
	case named.space == weightCSRs:
		return doubtfulError{fmt.Errorf("$%s holds weights, and %s", named.name, MatrixUnit)}
	case named.space == supervisorCSRs:
		err := fmt.Errorf("$%s belongs to the supervisor, whose code follows .supervisor", named.name)
		return in.unlessAllowed(modeRules, err)
	case in.Supervisor:
		return doubtfulError{fmt.Errorf("$%s belongs to a worker, and this is supervisor code", named.name)}
	case named.space == mainCSRs:
		return doubtfulError{fmt.Errorf("$%s is reached through a main register, such as $m0", named.name)}
	}
	return doubtfulError{fmt.Errorf("$%s is reached through an auxiliary register, such as $a0", named.name)}
}

// checkDefined refuses code that assembles, but whose result no public source states.
func checkDefined(in *Instruction) error {
	if in.Op.Refusal != "" {
		return nil
	}
	earlier := make([]Operand, 0, 3)
	for destination := range in.Destinations() {
		// Two loads into $azeros are not harmless: they raise an exception.
		harmless := destination.Register.DropsWrites() && !destination.Register.IsAux()
		if slices.ContainsFunc(earlier, destination.Overlaps) && !harmless {
			return doubtfulError{fmt.Errorf("it would write %v twice", destination.Register)}
		}
		earlier = append(earlier, destination)
	}
	sources := in.Operands[in.Op.Results():]
	if slices.ContainsFunc(sources, missingRegisters.Overlaps) {
		return doubtfulError{errors.New("$a8 to $a13 hold no value to read")}
	}
	return nil
}

func (l *Listing) checkBundle(main, aux *Instruction) error {
	if l.relaxed && main.IsAux() {
		main, aux = aux, main
	}
	switch {
	case main.IsAux() || !aux.IsAux():
		return errors.New("a bundle holds a main instruction (integer, memory, branch) and then an auxiliary one " +
			"(floating point); nop and fnop fill a gap")
	case main.Op.Class == Exit:
		return errors.New("an exit cannot be in a bundle")
	case main.long || aux.long, (main.Op.Name == "ldconst" || aux.Op.Name == "ldconst") && !l.format1:
		return errors.New("ldconst is a macro, so it cannot be in a bundle; use setzi")
	}
	for first := range main.Destinations() {
		harmless := l.format1 && first.Register.DropsWrites()
		for second := range aux.Destinations() {
			if first.Overlaps(second) && !harmless {
				return fmt.Errorf("both halves of the bundle write %v", max(first.Register, second.Register))
			}
		}
	}
	return nil
}

// checkRepeat checks the body of the rpt at s.code[i].
func (s *section) checkRepeat(i, bundles int) error {
	code := s.code[i:]
	start := 1
	if code[0].Position == First {
		start = 2
	}
	if len(code) < start+2*bundles {
		return fmt.Errorf("its body of %d bundles runs past the end of the section", bundles)
	}
	body := code[start : start+2*bundles]
	for i := range body {
		in := &body[i]
		switch {
		case in.Position == Alone || in.offset != code[0].offset+4*uint32(start+i):
			return fmt.Errorf("its body of %d bundles includes %s, which is not a bundle", bundles, s.listing.describeLine(in.Line))
		case in.Op.Class.IsControl() || in.Op.Class == System:
			return fmt.Errorf("its body cannot hold %s, on %s", in.Op.Name, s.listing.describeLine(in.Line))
		}
	}
	if body[0].offset%8 != 0 && !s.listing.relaxed { // Link puts every section at a multiple of 8
		return errMisalignedBody
	}
	return nil
}

var errMisalignedBody = errors.New("its body is not aligned to 8 bytes; write .align 8 and then bundle the rpt with fnop")
