package tile

import (
	"math/bits"
	"slices"

	"example.com/gctools/tileasm"
)

// Program is a linked program in the form that workers run. Nothing changes it, so any number of tiles may share it.
type Program struct {
	linked *tileasm.Program
	ops    []*op
	steps  []step  // for each op
	starts []int32 // the op at each word of code, or nowhere

	// Copies from linked, for runFast.
	base, stackBytes, maxRepeat uint32
}

// nowhere is the op at an address where no instruction starts.
const nowhere = 0

// step is what runFast does not need to know of an op.
type step struct {
	source  int    // the index in linked.Code
	act     action // does the op where runFast does not
	returns bool   // to the address in $lr, after act
	helper  bool   // the op is no instruction's own
}

// action carries out one instruction, or changes nothing and says why.
type action func(*worker) *exception

func (p *Program) find(address uint32) int {
	if word := bits.RotateLeft32(address-p.base, -2); int(word) < len(p.starts) {
		return int(p.starts[word])
	}
	return nowhere
}

// Prepare translates a program for the interpreter.
func Prepare(linked *tileasm.Program) *Program {
	p := &Program{
		linked: linked, starts: make([]int32, linked.CodeBytes/4),
		base: linked.Base, stackBytes: linked.StackBytes, maxRepeat: linked.Target.MaxRepeat,
	}
	p.addFault(0, raise(BadPC, "its entry point is no instruction"))

	sectionStarts := make(map[uint32]bool)
	for _, part := range linked.Parts {
		sectionStarts[part.Address] = true
	}
	code := linked.Code
	skips := make(map[int]int) // from each rpt to the op after its body
	repeat := 0
	repeatEnds := -1 // the op of the rpt whose body this is, and the last instruction of that body
	for i := 0; i < len(code); i++ {
		p.starts[(code[i].Address-p.base)/4] = int32(len(p.ops))
		i = p.addIssue(i)
		if last := len(p.ops) - 1; p.ops[last].code == repeatStart {
			repeat = last
			repeatEnds = i + 2*int(code[p.steps[last].source].Operands[1].Value+1)
		}
		if i == repeatEnds {
			p.add(op{code: repeatEnd, target: p.ops[repeat+1]}, step{source: i, helper: true}, 0)
			skips[repeat] = len(p.ops)
		}
		if next := code[i].Address + code[i].Bytes(); i+1 == len(code) || code[i+1].Address != next || sectionStarts[next] {
			p.addFault(i, raise(BadPC, "it ran past the end of its code; end a vertex with exitz $mzero"))
		}
	}
	for i := range len(p.ops) {
		p.resolveBranch(i)
	}
	for repeat, after := range skips {
		p.ops[repeat].target = p.ops[after]
	}
	var next *op // an add whose result is dropped is what nop and fnop have become
	for _, o := range slices.Backward(p.ops) {
		o.next = next
		if o.code != add || o.d != sink {
			next = o
		}
	}
	return p
}

func (p *Program) add(o op, s step, issues int) {
	o.index = int32(len(p.ops))
	if o.index > 0 {
		o.before = p.ops[o.index-1].after
	}
	o.after = o.before + int32(issues)
	p.ops = append(p.ops, &o)
	p.steps = append(p.steps, s)
}

func (p *Program) addFault(source int, stop *exception) {
	p.add(op{}, step{source: source, helper: true, act: func(*worker) *exception { return stop }}, 0)
}

// addIssue adds the instruction or bundle at linked.Code[first], and returns the index of its last instruction.
func (p *Program) addIssue(first int) (last int) {
	code := p.linked.Code
	order := []int{first}
	if code[first].Position == tileasm.First {
		order = bundleOrder(code, first)
	}
	last = slices.Max(order)
	issues := issuesAt(code, first)
	for _, i := range order {
		if err := code[i].Unrunnable; err != nil {
			p.addFault(i, raise(InvalidInstruction, "%v", err))
			return last
		}
	}
	for _, i := range order {
		o, s := p.translate(&code[i], code[last].Address+code[last].Bytes())
		s.source = i
		p.add(o, s, issues)
		issues = 0
	}
	return last
}

// bundleOrder puts the halves of a bundle in an order in which neither sees the other's result. There always is one:
// the auxiliary half never reads a main register, and no main instruction both reads and writes auxiliary ones.
func bundleOrder(code []tileasm.Placed, first int) []int {
	main := first
	aux := first + 1
	if code[main].IsAux() {
		main, aux = aux, main
	}
	written, _ := code[main].Writes()
	if code[main].Op.Class.IsControl() || slices.ContainsFunc(code[aux].Operands, written.Overlaps) {
		return []int{aux, main}
	}
	return []int{main, aux}
}

// resolveBranch turns the label of a branch, jump or call into an op.
func (p *Program) resolveBranch(i int) {
	if p.steps[i].helper {
		return
	}
	source := p.steps[i].source
	in := &p.linked.Code[source]
	if class := in.Op.Class; class != tileasm.Branch && class != tileasm.Jump && class != tileasm.Call {
		return
	}
	address := in.Operands[len(in.Operands)-1].Value
	target := p.find(address)
	// A branch that must fail gets a fault of its own, which can then name the branch's line.
	switch there := &p.linked.Code[p.steps[target].source]; {
	case target == nowhere:
		target = len(p.ops)
		p.addFault(source, badJump(address))
	case there.Function == tileasm.StackOverflow:
		target = len(p.ops)
		p.addFault(source, stackOverflow(p.stackBytes))
	}
	p.ops[i].target = p.ops[target]
}

func stackOverflow(stackBytes uint32) *exception {
	return raise(StackOverflow, "it needs more than its %d bytes of stack", stackBytes)
}
