package tile

import (
	"math/bits"
	"slices"
	"sync"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// Program is a linked program in the form that workers run. Nothing changes it, so any number of tiles may share it.
type Program struct {
	linked  *tileasm.Program
	ops     []*op
	details []opDetail // for each op
	starts  []int32    // the op at each word of code, or nowhere

	code       [variants]func() threadedCode
	readsFlags bool // some instruction gets $FP_STS

	data ipuchip.Span // the program's constants and variables
	// Copies from linked, for runFast.
	base, stackBytes, maxRepeat uint32
}

// noInstruction is the index of the op that stands for every address at which no instruction starts.
const noInstruction = 0

// find returns the index of the op at an address, or noInstruction.
func (p *Program) find(address uint32) int {
	if word := bits.RotateLeft32(address-p.base, -2); int(word) < len(p.starts) {
		return int(p.starts[word])
	}
	return noInstruction
}

// Prepare translates a program for the interpreter.
func Prepare(linked *tileasm.Program) *Program {
	p := &Program{
		linked: linked, starts: make([]int32, linked.CodeBytes/4),
		base: linked.Base, stackBytes: linked.StackBytes, maxRepeat: linked.Target.MaxRepeat,
		data: ipuchip.Span{From: linked.DataAddress, To: linked.DataAddress + uint32(len(linked.Data))},
	}
	p.addFault(0, raise(BadPC, "there is no instruction at its entry point"))
	repeatExits := p.addCode()
	for i := range len(p.ops) {
		p.resolveBranch(i)
	}
	for repeat, exit := range repeatExits {
		p.ops[repeat].target = p.ops[exit]
	}
	p.assignSlots()
	for v := range variant(variants) {
		p.code[v] = sync.OnceValue(func() threadedCode { return p.thread(v) })
	}
	return p
}

// addCode adds the ops of all instructions. It returns a map from the op of each rpt to the op after its body.
func (p *Program) addCode() (repeatExits map[int]int) {
	sectionStarts := make(map[uint32]bool)
	for _, part := range p.linked.Parts {
		sectionStarts[part.Address] = true
	}
	code := p.linked.Code
	repeatExits = make(map[int]int)
	repeat := 0      // the op of the latest rpt
	repeatEnds := -1 // the last instruction of its body
	for i := 0; i < len(code); i++ {
		p.starts[(code[i].Address-p.base)/4] = int32(len(p.ops))
		i = p.addIssue(i)
		if last := len(p.ops) - 1; p.ops[last].code == repeatStart {
			repeat = last
			repeatEnds = i + 2*int(code[p.details[last].source].Operands[1].Value+1)
		}
		if i == repeatEnds {
			p.add(part{op{code: repeatEnd, target: p.ops[repeat+1]}, opDetail{source: i, helper: true}}, 0)
			repeatExits[repeat] = len(p.ops)
		}
		next := code[i].Address + code[i].Bytes()
		if i+1 == len(code) || code[i+1].Address != next || sectionStarts[next] {
			p.addFault(i, raise(BadPC, "it ran past the end of its code; end a vertex with exitz $mzero"))
		}
	}
	return repeatExits
}

// part is an op with its details, before it is added to the program.
type part struct {
	op
	opDetail
}

func (p *Program) add(added part, issues int) {
	o := added.op
	o.index = int32(len(p.ops))
	if o.index > 0 {
		o.issuesBefore = p.ops[o.index-1].issuesAfter
	}
	o.issuesAfter = o.issuesBefore + int32(issues)
	p.ops = append(p.ops, &o)
	p.details = append(p.details, added.opDetail)
}

func (p *Program) addFault(source int, exc *exception) {
	p.add(part{opDetail: opDetail{source: source, helper: true, act: func(*worker) *exception { return exc }}}, 0)
}

// addIssue adds the instruction or bundle at linked.Code[first], and returns the index of its last instruction.
func (p *Program) addIssue(first int) (last int) {
	code := p.linked.Code
	_, last = issueAround(code, first)
	var parts, aux []part
	for i := first; i <= last; i++ {
		if err := code[i].Unrunnable; err != nil {
			p.addFault(i, raise(InvalidInstruction, "%v", err))
			return last
		}
		translated := p.translate(&code[i], code[last].Address+code[last].Bytes())
		for n := range translated {
			translated[n].source = i
		}
		if first < last && code[i].IsAux() {
			aux = translated
		} else {
			parts = translated
		}
	}
	if aux != nil {
		parts = bundle(parts, aux[0])
	}
	issues := issuesAt(code, first)
	for n, next := range parts {
		next.continues = n > 0
		p.add(next, issues)
		issues = 0
	}
	return last
}

// bundle orders the halves of a bundle so that neither sees the other's result. Such an order always exists: the
// auxiliary half never reads a main register, and a main instruction stores auxiliary registers before it loads any.
func bundle(main []part, aux part) []part {
	switch {
	case aux.isNop():
		return main
	case main[0].isNop():
		return []part{aux}
	}
	place := slices.IndexFunc(main, func(p part) bool { return p.code.mayJump() || p.writes&aux.reads != 0 })
	if place < 0 {
		return append(main, aux)
	}
	return slices.Insert(main, place, aux)
}

// isNop reports whether the op is an addition that drops its result, as nop and fnop are.
func (p part) isNop() bool { return p.code == addImmediate && p.d == discard }

// resolveBranch turns the label of a branch, jump or call into an op.
func (p *Program) resolveBranch(i int) {
	if p.details[i].helper {
		return
	}
	source := p.details[i].source
	in := &p.linked.Code[source]
	if class := in.Op.Class; class != tileasm.Branch && class != tileasm.Jump && class != tileasm.Call {
		return
	}
	address := in.Operands[len(in.Operands)-1].Value
	target := p.find(address)
	// A branch to a bad target gets its own fault op, so that the fault names the branch's line.
	switch there := &p.linked.Code[p.details[target].source]; {
	case target == noInstruction:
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
